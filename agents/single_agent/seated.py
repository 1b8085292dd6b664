"""One seat against opponents, in a batch of games: what the Gymnasium and SB3 views share."""

from collections.abc import Collection
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import DTypeLike

from ...display.rendering import Renderer
from ...envs.spaces import binary_space, masked_observation_space, number_type
from ...formats.errors import InputError, one_of, whole_number
from ...formats.users_code import names_code
from ...game.actions import ILLEGAL_MODES, as_actions
from ...game.arrays import Bools, Floats, Ints, Numbers
from ...game.games import MAX_GAMES
from ...game.observations.parts import SIZES
from ...game.observations.versions import chosen_version
from ...game.reset_options import sheet_odds
from ...game.scoring import reward_code
from ...game.sheets.loading import SheetLike
from ...game.state import ACTIONS, OVER
from ...game.threads import MAX_THREADS
from ..base import Agent
from ..loading import AgentLike, load_agent, setup_for
from .arena import Arena
from .resets import Seeding, read_openings, read_seeds

Batch = dict[str, Any]  # each with the games as its first dimension


class SeatedGames:
    """docs/integrations.md describes the arguments. Games that end wait for `restart`."""

    # Defaults, for objects that were pickled before these were arguments.
    _dtype = _mask_dtype = np.dtype(np.int8)
    _limit: int | None = None
    _odds: Floats | None = None
    _scores_as_array = False
    _threads = 1

    def __init__(
        self,
        games: int,
        players: int | None = None,
        sheet: SheetLike | None = None,
        opponent: AgentLike = "greedy",
        seat: int | None = None,
        reward: str | None = None,
        illegal: str = "replace",
        mask_in_observation: bool = False,
        render_mode: str | None = None,
        code: Collection[str] = (),
        version: int | None = None,
        dtype: DTypeLike = np.int8,
        mask_dtype: DTypeLike = np.int8,
        scores_as_array: bool = False,
        max_episode_steps: int | None = None,
        threads: int = 1,
    ) -> None:
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.games = whole_number("the number of environments", games, 1, MAX_GAMES)
        self.setup = setup = setup_for([opponent], sheet, players)
        self.version = chosen_version(setup, version)
        self.replaces = one_of("illegal", illegal, ILLEGAL_MODES) == "replace"
        self.renderer = Renderer(setup, render_mode)
        self._seat = None if seat is None else whole_number("seat", seat, 0, setup.players - 1)
        self._reward = reward_code(reward, setup.players)
        self._with_mask, self._scores_as_array = mask_in_observation, scores_as_array
        self._dtype = number_type("dtype", dtype)
        self._mask_dtype = number_type("mask_dtype", mask_dtype)
        if max_episode_steps not in (None, -1):  # -1 is Gymnasium's other way to ask for no limit
            self._limit = whole_number("max_episode_steps", max_episode_steps, 1, 2**31)
            self._steps = np.zeros(self.games, np.int64)
        self._load = partial(load_agent, opponent, setup.source, setup.players, code=code)
        self._opponents = [self._load(0)] if setup.players > 1 else []  # for all, or one each
        self._made_from_seed = isinstance(opponent, str) and names_code(opponent)
        self._arena: Arena | None = None

    @classmethod
    def playing(cls, arena: Arena, version: int) -> "SeatedGames":
        """A view of a learner's own games, which are already under way."""
        setup = arena.setup
        games = cls(
            len(arena.rows),
            setup.players,
            setup.source,
            opponent="random",  # never used: the arena has its own
            illegal="raise",
            version=version,
        )
        games._arena = arena
        return games

    @property
    def arena(self) -> Arena:
        if self._arena is None:
            raise InputError("call reset() before the first step")
        return self._arena

    def spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """One game's observation space and action space."""
        size, actions = SIZES[self.version], gymnasium.spaces.Discrete(ACTIONS)
        if self._with_mask:
            return masked_observation_space(size, self._dtype, self._mask_dtype), actions
        return binary_space(size, self._dtype), actions

    def set_sheet_weights(self, weights: Any) -> None:
        self._odds = sheet_odds(self.setup, weights)
        if self._arena is not None:
            self._arena.games.odds = self._odds

    def reset(self, seed: Any, options: Any = None, rows: Ints | None = None) -> None:
        """Start all games, or only `rows`. `seed` and `options` are one for all, or one for each.

        A game without a seed takes its next deal. Bad input leaves all games as they were.
        """
        rows = np.arange(self.games) if rows is None else rows
        if self._arena is None and len(rows) < self.games:
            raise InputError("the first reset must start every game")
        openings = read_openings(options, self.games, self.setup)
        seedings = read_seeds(seed, self.games, rows, all_need_one=self._arena is None)
        self._seed_opponents(seedings)
        if self._arena is None:
            self._arena = Arena(self.setup, self.games, self._reward, [], None, seat=self._seat)
            self._arena.games.odds = sheet_odds(self.setup) if self._odds is None else self._odds
            self._choices = np.zeros(self.games, np.int64)  # keys for replacing illegal actions
        arena, seeded = self._arena, np.zeros(self.games, np.bool_)
        arena.opponents, arena.threads = self._opponents, self._threads
        for seeding in seedings:
            arena.games.deals[seeding.rows] = seeding.deals
            self._choices[seeding.rows], seeded[seeding.rows] = seeding.choices, True
        for part, advance in ((rows[seeded[rows]], False), (rows[~seeded[rows]], True)):
            if len(part):
                arena.restart(part, [openings[row] for row in part] if openings else [], advance)
        self._restart_clocks(rows)

    def restart(self, rows: Ints) -> None:
        """Start these games on their next deals."""
        self.arena.restart(rows)
        self._restart_clocks(rows)

    def play(self, actions: Any, rows: Ints | None = None) -> tuple[Floats, Bools, Bools]:
        """Move in all games, or only in `rows`, and let the opponents answer.

        Returns, for every game, the seat's reward, whether it ended, and whether its action was
        replaced.
        """
        arena = self.arena
        rows = arena.rows if rows is None else rows
        moves = as_actions(actions, self.games)[rows]
        rewards, (ended, replaced) = np.zeros(self.games), np.zeros((2, self.games), np.bool_)
        if self.replaces:
            replaced[rows] = arena.games.replace_illegal(rows, moves, self._choices)
        by_seat, ended[rows] = arena.play(rows, moves)
        rewards[rows] = by_seat[np.arange(len(rows)), arena.seats[rows]]
        if self._limit:
            self._steps[rows] += 1
        return rewards, ended, replaced

    def over(self) -> Bools:
        return self.arena.games.states["phase"] == OVER

    def truncated(self) -> Bools:
        """Which games have reached `max_episode_steps`."""
        return self._steps >= self._limit if self._limit else np.zeros(self.games, np.bool_)

    def look(self, replaced: Bools | None = None) -> tuple[Numbers | Batch, Batch]:
        """The seat's observation and `info` in every game, in new arrays."""
        states, (bits, masks) = self.arena.games.states, self.arena.observe(SIZES[self.version])
        observations = bits.astype(self._dtype, copy=False)
        info = {
            "scores": states["scores"][:, : self.setup.players].astype(np.int64),
            "round": states["round"].astype(np.int64),
            "phase": states["phase"].astype(np.int64),
            "replaced": np.zeros(self.games, np.int64) + (0 if replaced is None else replaced),
            "seat": self.arena.seats.copy(),
            "action_mask": masks,
        }
        if self.version:
            info["sheet"] = states["sheet"].copy()
        if self._with_mask:
            observed_masks = masks.astype(self._mask_dtype)
            return {"observation": observations, "action_mask": observed_masks}, info
        return observations, info

    def split_info(self, info: Batch) -> list[dict[str, Any]]:
        """An `info` for each game, with plain numbers and lists but for the mask."""
        arrays = ("action_mask", "scores") if self._scores_as_array else ("action_mask",)
        columns = [array if name in arrays else array.tolist() for name, array in info.items()]
        return [dict(zip(info, values, strict=True)) for values in zip(*columns, strict=True)]

    def render(self, row: int) -> Any:
        return self.renderer.render(self.arena.games.states[row])

    def svg(self, row: int = 0) -> str:
        """One game, or before a reset the blank sheet."""
        return self.renderer.svg(self._arena.games.states[row] if self._arena else None)

    def _restart_clocks(self, rows: Ints) -> None:
        if self._limit:
            self._steps[rows] = 0

    def _seed_opponents(self, seedings: list[Seeding]) -> None:
        """Games that share a seed share an opponent. All do, if it makes no random choices."""
        if not (self._opponents and seedings):
            return
        opponents = np.resize(np.array(self._opponents, object), self.games)
        for seeding in seedings:
            opponents[seeding.rows] = self._opponent_for(seeding.opponent_seed)
        self._opponents = list(opponents[:1] if (opponents == opponents[0]).all() else opponents)

    def _opponent_for(self, seed: int) -> Agent:
        return (self._load(seed) if self._made_from_seed else self._opponents[0]).seeded_copy(seed)


def one_game(observations: Numbers | Batch, row: int) -> Any:
    if isinstance(observations, dict):
        return {name: array[row] for name, array in observations.items()}
    return observations[row]
