"""An agent's games as a Minari dataset, for offline learning. It needs the extra `minari`."""

import dataclasses
import tempfile
from collections.abc import Callable, Collection
from importlib import metadata
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from gymnasium.envs.registration import EnvSpec
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from ..agents.base import Agent, RandomAgent
from ..agents.loading import NEWEST, is_path, load_agent, setup_for
from ..agents.single_agent.seated import SeatedGames
from ..formats.errors import InputError, brief, warn, whole_number
from ..formats.files import user_path
from ..game.arrays import Ints
from ..game.deals import Stream, draw_keys
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..game.state import States

MAX_GAMES = 1_000_000
BATCH = 500  # games that are played, and then written, together
INFOS = ("action_mask", "scores", "seat", "sheet")  # the keys of `info` that are stored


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
    code: Collection[str] = (),
    on_batch: Callable[[int], None] = lambda games: None,
) -> minari.MinariDataset:
    """Each episode is one game of the Gymnasium view, which `reset(seed=...)` starts again.

    The dataset appears under its id only once it is whole. `on_batch` gets the number of games
    just played; no file is made before its first call.
    """
    folder = _unused_folder(dataset_id)
    seeds = draw_keys(seed, Stream.TRAINING, whole_number("games", games, 1, MAX_GAMES))
    setup = setup_for([agent, opponent or "greedy"], sheet, players)
    if setup.players == 1 and opponent is not None:
        warn(f"a solo game has no opponent, so {opponent} is left out")
    loaded = load_agent(agent, setup.source, setup.players, seed, sample=sample, code=code)
    player, spec = _Exploring(loaded, epsilon, seed), _spec(setup, opponent or "greedy", reward)
    arguments: dict[str, Any] = spec.kwargs | {"sheet": setup.source, "code": code}

    def play(batch: Ints) -> list[EpisodeBuffer]:
        episodes = _episodes(SeatedGames(len(batch), **arguments), player, batch)
        on_batch(len(batch))
        return episodes

    spaces, first = SeatedGames(1, **arguments).spaces(), play(seeds[:BATCH])
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=get_dataset_path()) as scratch:
        (partial := Path(scratch, "dataset")).mkdir()
        storage = MinariStorage.new(partial / "data", *spaces, spec)
        storage.update_metadata(_metadata(dataset_id, player, seed))
        storage.update_episodes(first)
        for start in range(BATCH, games, BATCH):
            storage.update_episodes(play(seeds[start : start + BATCH]))
        if (namespace := parse_dataset_id(dataset_id)[0]) not in (None, *list_local_namespaces()):
            create_namespace(namespace)
        partial.rename(_unused_folder(dataset_id))
    return minari.MinariDataset(folder / "data")


class _Exploring(Agent):
    """Plays as `agent` does, but with chance `epsilon` any legal action."""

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


def _episodes(games: SeatedGames, player: Agent, seeds: Ints) -> list[EpisodeBuffer]:
    games.reset(seeds)
    looks, actions, rewards = [games.look()], [], []
    lengths = np.zeros(len(seeds), np.int64)
    while len(rows := games.arena.games.running()):
        actions.append(np.zeros(len(seeds), np.int64))
        actions[-1][rows] = player.choose(games.arena.games.views(rows))
        rewards.append(games.play(actions[-1], rows)[0])
        looks.append(games.look())
        lengths[rows] += 1

    # Each of these is (games, steps, ...), and goes on beyond the end of all but the longest game.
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


def _unused_folder(dataset_id: str) -> Path:
    try:
        parse_dataset_id(dataset_id)
    except (ValueError, TypeError):  # the second is Minari's error for a missing version
        raise InputError(
            f"{brief(dataset_id)} is not a dataset id: use letters, digits, - and _, and end it "
            "with a version, as in best-v0 or mini/best-v0"
        ) from None
    if (folder := get_dataset_path(dataset_id)).exists():
        raise InputError(f"{folder}: this dataset exists already; choose another id, or delete it")
    return folder


def _spec(setup: GameSetup, opponent: str, reward: str | None) -> EnvSpec:
    """All that `gymnasium.make` needs, as JSON. It holds the sheets, not their files' names."""
    spec = gymnasium.spec(f"EchtSpitze-v{int(setup.is_pool)}")
    arguments = {
        "sheet": setup.shipped_name or setup.source.as_data(),
        "players": setup.players,
        "reward": reward,
        "scores_as_array": True,
    }
    if setup.players > 1:
        path = user_path(opponent).resolve() if is_path(opponent) else None
        arguments["opponent"] = str(path or NEWEST.get(opponent, opponent))
    return dataclasses.replace(spec, kwargs=spec.kwargs | arguments)


def _metadata(dataset_id: str, player: _Exploring, seed: int) -> dict[str, Any]:
    exploring = f", with {player.epsilon * 100:g}% random moves" if player.epsilon else ""
    return {
        "dataset_id": dataset_id,
        "minari_version": minari.__version__,
        "algorithm_name": player.name,
        "description": f"Echt Spitze on {player.setup}, played by {player.name}{exploring}.",
        "requirements": [f"echt-spitze>={metadata.version('echt-spitze')}"],
        "echt_spitze": {"format": 1, "epsilon": player.epsilon, "seed": seed},
    }
