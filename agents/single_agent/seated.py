"""The core that the Gymnasium and Stable-Baselines3 environments share."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import DTypeLike

from ...display.rendering import Renderer
from ...envs.core import EnvCore
from ...envs.resets import Seeding
from ...envs.spaces import binary_space, masked_observation_space, number_type
from ...formats.errors import InputError, whole_number
from ...formats.names import shipped
from ...formats.users_code import AllowedCode, names_code
from ...game.actions import as_action, as_actions
from ...game.arrays import Bits, Bools, Floats, Ints, Numbers
from ...game.compiled import kernel
from ...game.compiled_sheets import SheetRules
from ...game.deals import Stream, draw_keys
from ...game.games import MAX_GAMES, observe_game
from ...game.observations.encoding import action_masks
from ...game.observations.printed import printed
from ...game.reset_options import ResetOptions
from ...game.scoring import reward_code
from ...game.sheets.loading import SheetLike
from ...game.state import ACTIONS, OVER, States
from ...game.threads import MAX_THREADS
from ..base import Agent
from ..loading import AgentLike, load_agent, setup_for
from .arena import Arena

DEFAULT_OPPONENT = shipped("greedy")

Batch = dict[str, Any]  # Each value has one row for each game.


class SeatedGames(EnvCore):
    """A batch of games in which the user plays one seat. An ended game waits for `restart`.

    `SeatEnv` describes the arguments.
    """

    def __init__(
        self,
        games: int,
        players: int | None = None,
        sheet: SheetLike | None = None,
        opponent: AgentLike = DEFAULT_OPPONENT,
        seat: int | None = None,
        reward: str | None = None,
        illegal: str = "raise",
        mask_in_observation: bool = False,
        render_mode: str | None = None,
        code: AllowedCode = (),
        version: int | None = None,
        dtype: DTypeLike | None = None,
        mask_dtype: DTypeLike | None = None,
        scores_as_array: bool = False,
        max_episode_steps: int | None = None,
        threads: int = 1,
    ) -> None:
        count = whole_number("the number of environments", games, 1, MAX_GAMES)
        setup = setup_for([opponent], sheet, players)
        seat = None if seat is None else whole_number("seat", seat, 0, setup.players - 1)
        self.arena = Arena(setup, count, reward_code(reward, setup.players), [], None, seat=seat)
        self.arena.threads = whole_number("threads", threads, 1, MAX_THREADS)
        super().__init__(self.arena.games, version, illegal)
        self.renderer = Renderer(setup, render_mode)
        self._with_mask, self._scores_as_array = mask_in_observation, scores_as_array
        self._dtype = number_type("dtype", dtype, np.float32)
        self._mask_dtype = number_type("mask_dtype", mask_dtype, np.int8)
        self._steps, self._step_limit = np.zeros(count, np.int64), None
        if max_episode_steps not in (None, -1):  # Gymnasium also uses -1 to ask for no limit.
            self._step_limit = whole_number("max_episode_steps", max_episode_steps, 1, 2**31)
        self._load = partial(load_agent, opponent, setup.source, setup.players, code=code)
        self._made_from_seed = isinstance(opponent, str) and names_code(opponent)
        self.arena.opponents = [self._load(0)] if setup.players > 1 else []

    @classmethod
    def playing(cls, arena: Arena, version: int) -> "SeatedGames":
        """Wrap the games of one of our learners, which are already under way."""
        setup, unused = arena.setup, shipped("random")  # The arena has opponents of its own.
        games = cls(
            len(arena.rows), setup.players, setup.source, unused, version=version, dtype=np.int8
        )
        games.arena, games.games, games.is_started = arena, arena.games, True
        return games

    def observation_space(self) -> gymnasium.Space:
        if self._with_mask:
            return masked_observation_space(self.size, self._dtype, self._mask_dtype)
        return binary_space(self.size, self._dtype)

    def restart(self, rows: Ints) -> None:
        """Start a new game, with new dice, in each of `rows`."""
        self._begin(rows, (), advance=True)

    def play(self, actions: Any, rows: Ints | None = None) -> tuple[Floats, Bools, Bools]:
        """Call `play_rows` with an action and results for every game of the batch.

        If `rows` is given, the other games do not move, and their results are 0 or False.
        """
        games = self.started()
        moves = as_actions(actions, self.count)
        if rows is None or len(rows) == self.count:
            return self.play_rows(games.rows, moves)
        rewards, (ended, replaced) = np.zeros(self.count), np.zeros((2, self.count), np.bool_)
        rewards[rows], ended[rows], replaced[rows] = self.play_rows(rows, moves[rows])
        return rewards, ended, replaced

    def play_rows(self, rows: Ints, actions: Ints) -> tuple[Floats, Bools, Bools]:
        """Take an int64 action in each of `rows`, and let the opponents answer.

        Returns three arrays with an entry for each of `rows`: the user's reward, whether the game
        has ended, and whether the action was replaced.
        """
        replaced = self.make_legal(rows, actions)
        by_seat, ended = self.arena.play(rows, actions)
        if self._step_limit:
            self._steps[rows] += 1
        return by_seat[np.arange(len(rows)), self.arena.seats[rows]], ended, replaced

    def play_one(self, row: int, action: Any) -> tuple[float, bool, bool, bool]:
        """Take an action in one game, and let the opponents answer.

        Returns the user's reward, and whether the game has ended, the game has been truncated, and
        the action was replaced.
        """
        games, number = self.started(), as_action(action)
        played = None if number is None else self.arena.play_one(row, number)
        if played is None:
            if games.turn(row)[1] == OVER:
                raise InputError("the game is over; call reset()")
            moves = self.read_action(row, action)
            self.make_legal(np.array([row]), moves)
            return *self.play_one(row, moves[0])[:3], True
        if not self._step_limit:
            return *played, False, False
        self._steps[row] += 1
        return *played, bool(self._steps[row] >= self._step_limit), False

    def over(self) -> Bools:
        """Return whether each game has ended by its rules."""
        return self.started().states["phase"] == OVER

    def truncated(self) -> Bools:
        """Return whether each game has reached `max_episode_steps`."""
        limit = self._step_limit
        return self._steps >= limit if limit else np.zeros(self.count, np.bool_)

    def masks(self) -> Bits:
        """Return the user's action mask in every game."""
        return action_masks(self.setup, self.started().states, self.arena.movers())

    def observe_one(self, row: int) -> dict[str, Bits]:
        """Return the user's `observation` and `action_mask` in one game, both as int8."""
        return self.started().observe(row, self.arena.seats[row], self.size)

    def look(self, replaced: Bools | None = None) -> tuple[Numbers | Batch, Batch]:
        """Return the user's observations and `info` for all games, in new arrays."""
        observations, masks = self.observe()
        return observations, self.batch_info(masks, replaced)

    def observe(self, rows: Ints | None = None) -> tuple[Numbers | Batch, Bits]:
        """Return the user's observations and action masks in some games, by default in all."""
        rows, setup = self.games.rows if rows is None else rows, self.setup
        shown = np.empty((len(rows), self.size), "f4" if self._dtype == np.float32 else "i1")
        bits, masks = np.empty(self.size, np.int8), np.empty((len(rows), ACTIONS), np.int8)
        games = setup.sheet_rules, printed(setup, self.size), self.games.states, self.arena.movers()
        _observe_rows(*games, rows, bits, shown, masks)
        return self._as_shown(shown, masks), masks

    def batch_info(self, masks: Bits, replaced: Bools | None = None) -> Batch:
        """Return the `info` of all games, given their `masks`."""
        states = self.games.states
        info = self.info(
            states["scores"][:, : self.setup.players].astype(np.int64),
            states["round"].astype(np.int64),
            states["phase"].astype(np.int64),
            np.zeros(self.count, np.int64) if replaced is None else replaced.astype(np.int64),
            states["sheet"].copy(),
        )
        info["seat"], info["action_mask"] = self.arena.seats.copy(), masks
        return info

    def look_at_one(self, row: int, replaced: bool = False) -> tuple[Any, dict[str, Any]]:
        """Return one game's row of `look`, with plain Python values in `info` where they fit."""
        setup, states, seats = self.setup, self.games.states, self.arena.seats
        bits, mask = np.empty(self.size, np.int8), np.empty(ACTIONS, np.int8)
        seat, round_, phase, sheet, *scores = _look(
            setup.sheet_rules, printed(setup, self.size), states, seats, row, bits, mask
        )
        del scores[setup.players :]
        shown = np.array(scores, np.int64) if self._scores_as_array else scores
        info = self.info(shown, round_, phase, int(replaced), sheet)
        info["seat"], info["action_mask"] = seat, mask
        return self._as_shown(bits, mask), info

    def split_info(self, info: Batch) -> list[dict[str, Any]]:
        """Split the `info` of `look` into one for each game, in the form of `look_at_one`."""
        arrays = ("action_mask", "scores") if self._scores_as_array else ("action_mask",)
        blank = dict.fromkeys(info, 0) | {n: False for n in info if info[n].dtype == np.bool_}
        infos = [blank.copy() for _ in range(self.count)]
        for name, array in info.items():  # Twice as fast as a `dict(zip())` for each game.
            if array.ndim > 1 or np.count_nonzero(array):
                column = array if name in arrays else array.tolist()
                for own, value in zip(infos, column, strict=False):
                    own[name] = value
        return infos

    def render(self, row: int) -> Any:
        return self.renderer.render(self.started().states[row])

    def svg(self, row: int = 0) -> str:
        """Return a picture of one game, or of the blank sheet before the first reset."""
        return self.renderer.svg(self.games.states[row] if self.is_started else None)

    def _as_shown(self, bits: Numbers, masks: Bits) -> Numbers | Batch:
        observations = bits.astype(self._dtype, copy=False)
        if not self._with_mask:
            return observations
        return {"observation": observations, "action_mask": masks.astype(self._mask_dtype)}

    def _begin(self, rows: Ints, options: Sequence[ResetOptions], advance: bool) -> None:
        self.arena.restart(rows, options, advance)
        self._steps[rows] = 0

    def _use_seeds(self, seedings: list[Seeding]) -> None:
        """Seed the games as the parent class does, and make a seeded opponent for each seed.

        An opponent that makes no random choices is shared by all games.
        """
        if self.arena.opponents and seedings:
            opponents = np.resize(np.array(self.arena.opponents, object), self.count)
            for seeding in seedings:
                opponents[seeding.rows] = self._opponent_for(seeding)
            is_shared = (opponents == opponents[0]).all()
            self.arena.opponents = list(opponents[:1] if is_shared else opponents)
        super()._use_seeds(seedings)

    def _seed_keys(self, seeding: Seeding) -> None:
        """Seed the generators for replaced actions. The stream's first key seeds the opponent."""
        self.keys[seeding.rows] = seeding.keys(Stream.CHOICES, first=1)

    def _opponent_for(self, seeding: Seeding) -> Agent:
        seed = int(draw_keys(seeding.seed, Stream.CHOICES, 1)[0] % 2**31)
        opponent = self._load(seed) if self._made_from_seed else self.arena.opponents[0]
        return opponent.seeded_copy(seed)


@kernel
def _observe_rows(
    sheet_rules: SheetRules,
    blanks: Bits,
    states: States,
    seats: Ints,
    rows: Ints,
    bits: Bits,
    observations: Numbers,
    masks: Bits,
) -> None:
    """Write observations of any number type. Each passes through `bits`, which stays in cache."""
    for index, row in enumerate(rows):
        observe_game(sheet_rules, blanks, states, row, seats[row], bits, masks[index])
        observation = observations[index]
        for entry in range(len(bits)):
            observation[entry] = bits[entry]


@kernel
def _look(
    sheet_rules: SheetRules,
    blanks: Bits,
    states: States,
    seats: Ints,
    row: int,
    bits: Bits,
    mask: Bits,
) -> tuple[int, ...]:
    """Write one game's observation and mask; return its seat, round, phase, sheet and scores."""
    state, scores = states[row], states[row].scores
    observe_game(sheet_rules, blanks, states, row, seats[row], bits, mask)
    all_scores = scores[0], scores[1], scores[2], scores[3]
    return seats[row], state.round, state.phase, state.sheet, *all_scores


def one_game(observations: Numbers | Batch, row: int) -> Any:
    """Return one game's observation from a batch: an array or a dict of arrays."""
    if isinstance(observations, dict):
        return {name: array[row] for name, array in observations.items()}
    return observations[row]
