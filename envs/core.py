"""The core that all environments share.

Each environment is a thin class over an `EnvCore`. The core seeds and restarts the games, refuses
or replaces illegal actions, and builds `info`. It also turns the version that a user asked for into
the length of the observations, so that no environment has to ask which version it has.
"""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from ..formats.errors import InputError, one_of
from ..game.actions import ILLEGAL_MODES, as_action
from ..game.arrays import Bools, Ints
from ..game.deals import Stream
from ..game.games import Games
from ..game.observations.parts import SIZE
from ..game.observations.versions import observation_size
from ..game.reset_options import ResetOptions
from ..game.setup import GameSetup
from .resets import Seeding, read_each_games_options, read_seeds
from .spaces import MaskedSampling

MASK_ADVICE = (
    "Choose among the actions that the action mask allows. For a learner that cannot use masks, "
    'make the environment with illegal="replace", which plays a random legal action instead'
)


class EnvCore:
    """The games of one environment, which wait for the first `reset`.

    Attributes:
        size: The length of the observations that the environment returns.
        replaces: Whether an illegal action is replaced by a random legal one, or else refused.
        keys: The state of a random generator for each game, which draws its random actions.
    """

    def __init__(self, games: Games, version: int | None, illegal: str) -> None:
        self.games, self.setup, self.count = games, games.setup, len(games.rows)
        self.size = observation_size(self.setup, version)
        self.replaces = one_of("illegal", illegal, ILLEGAL_MODES) == "replace"
        self.keys: Ints = np.zeros(self.count, np.int64)
        self.is_started = False
        self._states_when_copied: bytes | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Mark a copy, so that it draws new dice if it is reset before its first move.

        Libraries such as SuperSuit build a vector of environments by copying one, and then reset
        all the copies without seeds. The copies would otherwise play the same dice for ever.
        """
        vars(self).update(state)
        self._states_when_copied = self.games.states.tobytes()

    def started(self) -> Games:
        """Return the games, or raise an error if `reset` has not been called yet."""
        if not self.is_started:
            raise InputError("call reset() before the first step")
        return self.games

    def reset(self, seed: Any, options: Any = None, rows: Ints | None = None) -> None:
        """Start new games in `rows`, which by default are all. Bad input changes no game.

        `seed` and `options` are each one value for all games, or a list with one for each game. A
        game without a seed carries on the sequence of dice that its last seed began.
        """
        rows = self.games.rows if rows is None else rows
        if not self.is_started and len(rows) < self.count:
            raise InputError("the first reset must start every game")
        fixed = [] if options is None else read_each_games_options(options, self.count, self.setup)
        all_need_seeds = not self.is_started or self._is_unplayed_copy()
        parts = [(rows, True)]  # Pairs of rows, and whether they advance to their next deals.
        if seed is not None or all_need_seeds:
            seedings = read_seeds(seed, self.count, rows, all_need_seeds)
            self._use_seeds(seedings)
            seeded = np.zeros(self.count, np.bool_)
            for seeding in seedings:
                seeded[seeding.rows] = True
            parts = [(rows[seeded[rows]], False), (rows[~seeded[rows]], True)]
        self.is_started, self._states_when_copied = True, None
        for part, advance in parts:
            if len(part):
                self._begin(part, [fixed[row] for row in part] if fixed else [], advance)

    def make_legal(self, rows: Ints, actions: Ints) -> Bools:
        """Raise an error for an illegal action, or replace it in place if the user asked for that.

        `actions` is an int64 array with one action for each of `rows`. The result says which of
        them were replaced.
        """
        if self.replaces:
            return self.games.replace_illegal(rows, actions, self.keys)
        self.games.check(rows, actions, MASK_ADVICE)
        return np.zeros(len(rows), np.bool_)

    def read_action(self, row: int, action: Any) -> Ints:
        """Return one game's action as an array for `make_legal`, or raise if it cannot be one."""
        number = as_action(action)
        if number is None or (number < 0 and not self.replaces):
            raise self.games.illegal(row, action, MASK_ADVICE)
        return np.array([number])

    def connect(self, space: gymnasium.Space, mask: Callable[[], Any]) -> None:
        """Make `space.sample()` keep to `mask()` from the first reset on.

        Nothing changes if illegal actions are replaced, since the learner then ignores masks.
        """
        if isinstance(space, MaskedSampling) and not self.replaces:
            space.current_mask = lambda: mask() if self.is_started else None

    def info(
        self, scores: Any, round_: Any, phase: Any, replaced: Any, sheet: Any
    ) -> dict[str, Any]:
        """Return an `info` dict. The values may be those of one game, or arrays for a batch."""
        info = {"scores": scores, "round": round_, "phase": phase, "replaced": replaced}
        if self.size == SIZE:  # Version 0 plays only one sheet, and its `info` does not name it.
            info["sheet"] = sheet
        return info

    def _is_unplayed_copy(self) -> bool:
        """Return whether this core was copied, and no game has moved or been reset since."""
        copied = self._states_when_copied
        return copied is not None and copied == self.games.states.tobytes()

    def _use_seeds(self, seedings: list[Seeding]) -> None:
        for seeding in seedings:
            self.games.deals[seeding.rows] = seeding.keys(Stream.PLAY)
            self._seed_keys(seeding)

    def _seed_keys(self, seeding: Seeding) -> None:
        self.keys[seeding.rows] = seeding.keys(Stream.CHOICES)

    def _begin(self, rows: Ints, options: Sequence[ResetOptions], advance: bool) -> None:
        self.games.begin(rows, options, advance)


def blank_games(setup: GameSetup, count: int) -> Games:
    """Return `count` games for an `EnvCore`, whose first `reset` will give them their seeds."""
    return Games(setup, np.zeros(count, np.int64))


class Environment:
    """The base of every environment, which keeps its `EnvCore` in `_core`."""

    _core: EnvCore

    def set_sheet_weights(self, weights: Any) -> None:
        """Set how likely each sheet of the pool is to be drawn by games that start from now on.

        Args:
            weights: One number for each sheet of the pool. The numbers must be finite and not
                negative, and at least one must be positive. They need not add up to 1.

        Example:
            ```python
            from echt_spitze.envs import GameBatch

            games = GameBatch(64, sheet="mini@0-3")
            games.set_sheet_weights([3, 1, 0, 0])
            games.reset(seed=0)
            assert games.sheet_index.max() <= 1
            ```
        """
        self._core.games.set_sheet_weights(weights)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect_spaces()

    def _connect_spaces(self) -> None:
        """Tell each action space where to get the action mask that its `sample()` keeps to."""
