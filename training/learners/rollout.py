"""What a learner played between two updates."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ...agents.solver.agent import OptimalAgent
from ...formats.errors import InputError, brief, whole_number
from ...game.arrays import Bits, Bools, Floats, Ints, Numbers
from ...game.games import dice_to_come
from ...game.observations.encoding import observe
from ...game.observations.parts import SIZES
from ...game.setup import GameSetup
from ...game.sheets.model import MAX_ROUNDS
from ...game.state import States

_OBSERVED = ("observations", "action_mask")
_NETWORKS_OWN = "the network trains on the positions that were played. Give yours to self.run"


class RolloutSource:
    """The setup of a learner's rollouts, and whether any has revealed hidden information."""

    def __init__(self, setup: GameSetup, version: int) -> None:
        self.setup, self.size, self.privileged = setup, SIZES[version], False


class Rollout:
    """The steps of one `collect`, as NumPy arrays of (steps, games, ...).

    When a game ends, a new one takes its column, except with `settings.group`. An array may be
    replaced only by one of its shape.

    Attributes:
        actions: The action taken.
        rewards: Every seat's reward up to the learner's next decision in that game, on a last axis
            of seats. Points are divided by 10, and a win is 1.
        ended: Whether the game ended before the learner's next decision.
        values: The network's value for the seat that moved.
        log_probs: The action's log-probability under the softmax of the network's logits.
        recorded: What `choose` recorded, by name.
        played: False where a step only pads a column after the end of its game.
        deals: A number that is equal for games with the same dice and sheet.
        opponents: The index of the game's opponent in the config's list.
    """

    states: States  # From before each action, with all secrets.
    actions: Ints
    rewards: Floats
    ended: Bools
    values: Floats
    log_probs: Floats
    played: Bools
    deals: Ints
    opponents: Ints
    advantages: Floats  # PPO adds these three.
    returns: Floats
    used: Bools
    recorded: dict[str, Numbers]
    _source: RolloutSource
    _inputs: Any  # The network's inputs in parts, if they were kept.
    _frozen: dict[str, str]  # Why each array may not be replaced.

    def __init__(
        self, source: RolloutSource, recorded: dict[str, Numbers], inputs: Any = (), **arrays: Any
    ) -> None:
        frozen = dict.fromkeys(("states", *_OBSERVED), _NETWORKS_OWN)
        vars(self).update(arrays, recorded=recorded, _source=source, _inputs=inputs, _frozen=frozen)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._frozen:
            raise InputError(f"rollout.{name} cannot be replaced: {self._frozen[name]}")
        if Rollout.__annotations__.get(name) in (Ints, Floats, Bools):
            like = vars(self).get(name, self.played if name == "used" else self.values)
            value = self.checked(value, f"rollout.{name}", like.shape).astype(
                like.dtype, copy=False
            )
        vars(self)[name] = value

    @cached_property
    def sheets(self) -> Ints:
        """The index of each step's sheet in the learner's pool."""
        return self.states["sheet"].astype(np.int64)

    @cached_property
    def seats(self) -> Ints:
        """The seat that made each move."""
        return self.states["seat"].astype(np.int64)

    @cached_property
    def observations(self) -> Bits:
        """What the mover saw, as int8 (steps, games, size)."""
        return self._observe()[0]

    @cached_property
    def action_mask(self) -> Bools:
        """The legal actions, as booleans (steps, games, 88)."""
        return self._observe()[1].view(np.bool_)

    @cached_property
    def all_observations(self) -> Bits:
        """What each seat saw, as int8 (steps, games, seats, size). Marks the run as privileged."""
        self._source.privileged = True
        seats = range(self._source.setup.players)
        return np.stack([self._observe(np.full(self.states.size, seat))[0] for seat in seats], 2)

    @cached_property
    def regrets(self) -> Floats:
        """The points that each move is expected to lose against the best move.

        It needs solo games on sheets that the solver takes, and marks the run as privileged.
        """
        solver, self._source.privileged = OptimalAgent(self._source.setup), True
        regrets = solver.shortfalls(self.states.ravel(), self.actions.ravel())
        return regrets.reshape(self.actions.shape) * self.played

    def future_dice(self, rounds: int) -> Ints:
        """Return the dice of each step's round and the next ones. Marks the run as privileged.

        Args:
            rounds: How many rounds, starting with the step's own.

        Returns:
            Faces as (steps, games, rounds, 2, dice), for a round's first throw and for what a
            re-roll would give. A face is its number, or 0 for the joker, plus 6 if it has an X.
        """
        rounds, self._source.privileged = whole_number("rounds", rounds, 1, MAX_ROUNDS), True
        dice = dice_to_come(self._source.setup, self.states.ravel(), self.deals.ravel(), rounds)
        return dice.reshape(*self.states.shape, *dice.shape[1:])

    def lambda_returns(self, values: Any, gamma: float, trace: float) -> tuple[Floats, Bools]:
        """Return each move's λ-return for the seat that moved, and where that is known.

        A seat can move several times running, so a move earns its seat's rewards up to that seat's
        next move. A seat's last move in a running game has no return yet, and gets its own value.

        Args:
            values: The estimates (steps, games) to bootstrap from, for the seat that moved.
            gamma: The discount for each of the seat's own moves.
            trace: λ. At 0 a return relies on the next value, and at 1 on the rewards alone.

        Returns:
            The returns and the booleans, both (steps, games).
        """
        values = self.checked(values, "the values", self.states.shape).astype(np.float32)
        steps, games, players = self.rewards.shape
        returns, known = np.empty_like(values), np.empty(values.shape, bool)
        to_come, is_known = np.zeros((games, players), np.float32), np.zeros((games, players), bool)
        for step in reversed(range(steps)):
            to_come[self.ended[step]], is_known[self.ended[step]] = 0, True
            to_come += self.rewards[step]
            mover, value = (np.arange(games), self.seats[step]), values[step]
            known[step] = is_known[mover] & self.played[step]
            returns[step] = np.where(known[step], to_come[mover], value)
            to_come[mover], is_known[mover] = (
                gamma * (value + trace * (returns[step] - value)),
                True,
            )
        return returns, known

    def freeze(self, *names: str, because: str) -> None:
        """Refuse later changes to arrays that have already been used.

        Args:
            *names: The arrays' names.
            because: The reason that the error gives.
        """
        for name in names:
            getattr(self, name).flags.writeable = False
            self._frozen[name] = because

    def checked(self, array: Any, name: str, shape: tuple[int, ...]) -> Numbers:
        """Return an array or a tensor as an array, or refuse it if it has another shape."""
        if (found := as_numpy(array)).shape != shape:
            given = f"the shape {found.shape}" if found.ndim else brief(array)
            raise InputError(f"{name} must have the shape {shape}, steps first, not {given}")
        return found

    def require_as_observed(self) -> None:
        """Refuse observations or masks that were changed in place, which would have no effect."""
        for index, name in enumerate(_OBSERVED):
            if name in vars(self) and not np.array_equal(vars(self)[name], self._observe()[index]):
                raise InputError(f"rollout.{name} was changed, but {_NETWORKS_OWN}")

    def _observe(self, seats: Ints | None = None) -> list[Bits]:
        arrays = observe(self._source.setup, self.states.ravel(), seats, self._source.size)
        return [array.reshape(*self.states.shape, -1) for array in arrays]


def as_numpy(array: Any) -> Any:
    return array.detach().cpu().numpy() if torch.is_tensor(array) else np.asarray(array)


def stack_steps(steps: Sequence[Sequence[Any]]) -> list[Any]:
    """Stack a list of steps, each a tuple of arrays, into one array per field.

    The arrays are joined as raw bytes, because NumPy is slow at copying states field by field.
    """
    return [
        np.stack([array.view(f"V{array.itemsize}") for array in column]).view(column[0].dtype)
        for column in zip(*steps, strict=True)
    ]
