"""Play the games of a dataset, and describe it in Minari's metadata."""

import dataclasses
from collections.abc import Callable, Iterator
from importlib import metadata
from typing import Any

import gymnasium
import minari
import numpy as np
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from ...agents.base import Agent, RandomAgent
from ...agents.loading import (
    AGENT_NAMES,
    full_name,
    is_path,
    load_agent,
    setup_for,
    shipped_weights,
)
from ...agents.single_agent.seated import DEFAULT_OPPONENT, SeatedGames
from ...formats.errors import InputError, brief, warn, whole_number
from ...formats.names import shipped
from ...formats.paths import user_path
from ...formats.users_code import AllowedCode
from ...game.arrays import Ints
from ...game.deals import Stream, draw_keys
from ...game.observations.versions import chosen_version
from ...game.setup import GameSetup
from ...game.sheets.loading import SheetLike
from ...game.state import ACTIONS, States
from .episode_file import FILE_NAME, write_episodes
from .store import DATA, clear_abandoned, publishing, unused_folder

FORMAT = 2
MAX_GAMES = 1_000_000
BATCH = 500  # Games played together.
REFERENCE_GAMES = 500  # Games behind each of Minari's two reference scores.
INFOS = ("action_mask", "scores", "seat", "sheet")  # The stored keys of `info`.


def write_dataset(
    dataset_id: str,
    agent: str,
    opponent: str | None = None,
    *,
    sheet: SheetLike | None = None,
    players: int | None = None,
    games: int = 1000,
    epsilon: float = 0.0,
    reward: str | None = None,
    seed: int = 0,
    sample: bool = False,
    code: AllowedCode = (),
    on_batch: Callable[[int], None] = lambda games: None,
) -> minari.MinariDataset:
    """Play games of the Gymnasium environment, and store each as an episode of a new dataset.

    The arguments are the options of the command `dataset`. The dataset appears under its id only
    once it is complete. `on_batch` is called with the number of games in each batch that has been
    played, and once with 0 just before the first file is made.
    """
    folder = unused_folder(dataset_id)
    seeds = draw_keys(seed, Stream.TRAINING, whole_number("games", games, 1, MAX_GAMES))
    setup = setup_for([agent, opponent or DEFAULT_OPPONENT], sheet, players)
    if setup.players == 1 and opponent is not None:
        warn(f"a solo game has no opponent, so {opponent} is left out")
    loaded = load_agent(agent, setup.source, setup.players, seed, sample=sample, code=code)
    player = _Exploring(loaded, epsilon, seed)
    spec = _env_spec(setup, opponent or DEFAULT_OPPONENT, reward)

    def new_games(count: int, **changes: Any) -> SeatedGames:
        arguments: dict[str, Any] = spec.kwargs | {"sheet": setup.source, "code": code}
        return SeatedGames(count, **arguments | changes)

    def episodes() -> Iterator[EpisodeBuffer]:
        for start in range(0, games, BATCH):
            batch = seeds[start : start + BATCH]
            played = _play_episodes(new_games(len(batch), dtype=np.int8), player, batch)
            on_batch(len(batch))
            yield from played

    clear_abandoned()
    reference_games = new_games(REFERENCE_GAMES)
    about = _metadata(dataset_id, player, seed, reference_games)
    spaces = reference_games.observation_space(), gymnasium.spaces.Discrete(ACTIONS)
    on_batch(0)
    with publishing(dataset_id) as partial:
        storage = MinariStorage.new(partial / DATA, *spaces, spec)
        count, steps = write_episodes(partial / DATA / FILE_NAME, episodes())
        totals = {"total_episodes": count, "total_steps": steps, "dataset_size": storage.get_size()}
        storage.update_metadata(about | totals)
    return minari.MinariDataset(folder / DATA)


class _Exploring(Agent):
    """An agent that plays a random legal action with probability `epsilon`, and else as `agent`."""

    stateless = False

    def __init__(self, agent: Agent, epsilon: float, seed: int) -> None:
        if not 0 <= epsilon <= 1:
            raise InputError(f"epsilon must be a share from 0 to 1, not {brief(epsilon)}")
        super().__init__(agent.name, agent.setup)
        self.agent, self.epsilon = agent, epsilon
        own_seeds = draw_keys(seed, Stream.CHOICES, 2).tolist()
        self._rng = np.random.default_rng(own_seeds[0])
        self._random = RandomAgent(agent.setup, own_seeds[1])

    def choose(self, views: States) -> Ints:
        exploring = self._rng.random(len(views)) < self.epsilon
        return np.where(exploring, self._random.choose(views), self.agent.choose(views))


def _play_episodes(games: SeatedGames, player: Agent, seeds: Ints) -> list[EpisodeBuffer]:
    games.reset(seeds)
    looks, actions, rewards = [games.look()], [], []
    lengths = np.zeros(len(seeds), np.int64)
    while len(rows := games.games.running()):
        actions.append(np.zeros(len(seeds), np.int64))
        actions[-1][rows] = player.choose(games.games.views(rows))
        rewards.append(games.play(actions[-1], rows)[0])
        looks.append(games.look())
        lengths[rows] += 1

    # Arrays of (games, steps, ...), with the steps of the longest game.
    observations = np.stack([np.asarray(seen) for seen, _ in looks], axis=1)
    stored = (key for key in INFOS if key in looks[0][1])
    infos = {key: np.stack([info[key] for _, info in looks], axis=1) for key in stored}
    taken, earned = np.stack(actions, axis=1), np.stack(rewards, axis=1)
    return [
        EpisodeBuffer(
            seed=int(seeds[game]),
            observations=observations[game, : length + 1],
            actions=taken[game, :length],
            rewards=earned[game, :length],
            terminations=np.arange(length) == length - 1,
            truncations=np.zeros(length, np.bool_),
            infos={key: values[game, : length + 1] for key, values in infos.items()},
        )
        for game, length in enumerate(lengths)
    ]


def _mean_return(name: str, games: SeatedGames) -> float:
    """Return a shipped agent's mean return in these games.

    The seed is fixed, so that all datasets of one task get the same reference scores.
    """
    player, total = load_agent(shipped(name), games.setup.source, games.setup.players, 0), 0.0
    games.reset(seed=0)
    while len(rows := games.games.running()):
        total += games.play_rows(rows, player.choose(games.games.views(rows)))[0].sum()
    return float(total / games.count)


def _env_spec(setup: GameSetup, opponent: str, reward: str | None) -> EnvSpec:
    """Return all that `gymnasium.make` needs to build the dataset's environment again.

    It holds the content of a user's sheets and not their file names, so the files may go away.
    """
    spec = gymnasium.spec(f"EchtSpitze-v{chosen_version(setup, None)}")
    arguments = {
        "sheet": _with_shipped_names(setup.shipped_name or setup.source.as_data()),
        "players": setup.players,
        "reward": reward,
        "scores_as_array": True,
    }
    if setup.players > 1 and is_path(opponent):
        arguments["opponent"] = str(user_path(opponent).resolve())
    elif setup.players > 1:
        is_shipped = AGENT_NAMES.find(opponent)
        arguments["opponent"] = shipped(full_name(opponent)) if is_shipped else opponent
    return dataclasses.replace(spec, kwargs=spec.kwargs | arguments)


def _with_shipped_names(sheets: Any) -> Any:
    """Mark the names among stored sheets, so that no file of the same name can replace one."""
    if isinstance(sheets, list):
        return [_with_shipped_names(item) for item in sheets]
    return shipped(sheets) if isinstance(sheets, str) else sheets


def _metadata(dataset_id: str, player: _Exploring, seed: int, games: SeatedGames) -> dict[str, Any]:
    """Describe a dataset. Its reference scores are measured by playing `games`."""
    exploring = f", with {player.epsilon * 100:g}% random moves" if player.epsilon else ""
    expert = "best-v0" if shipped_weights("best-v0", games.setup) else "general-v0"
    return {
        "dataset_id": dataset_id,
        "minari_version": minari.__version__,
        "algorithm_name": player.name,
        "description": f"Echt Spitze on {player.setup}, played by {player.name}{exploring}.",
        "ref_min_score": _mean_return("random", games),
        "ref_max_score": _mean_return(expert, games),
        "num_episodes_average_score": games.count,
        "echt_spitze": {
            "format": FORMAT,
            "version": metadata.version("echt-spitze"),
            "epsilon": player.epsilon,
            "seed": seed,
            "expert": expert,
        },
    }
