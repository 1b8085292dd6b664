"""Reading a caller's actions, and drawing random ones."""

import operator
from typing import Any

import numpy as np

from ..formats.errors import InputError, brief
from .arrays import Ints
from .compiled import count, inline, kernel, nth
from .compiled_sheets import Rules, SheetRules
from .deals import next_choice
from .rules import legal_actions
from .setup import GameSetup
from .state import ACTIONS, NOTHING, State, States

ILLEGAL_MODES = ("raise", "replace")  # what an environment can do with an illegal action


def as_action(action: Any) -> int | None:
    """A Python or NumPy integer or 0-d array as an int (-1 if out of range); else None."""
    try:
        number = operator.index(action)
    except TypeError:
        return None
    if isinstance(action, bool):
        return None
    return number if 0 <= number < ACTIONS else NOTHING


def quoted_action(action: Any) -> str:
    """An action for a message, with the reason if it is no integer at all."""
    if as_action(action) is None and hasattr(action, "shape") and hasattr(action, "dtype"):
        kind = f"{action.dtype} of shape {tuple(action.shape)}"
    elif isinstance(action, list | tuple):
        kind = f"a {type(action).__name__}"
    else:
        return brief(action)
    return f"{brief(action)} ({kind}, where one integer is needed)"


def as_actions(actions: Any, games: int) -> Ints:
    """Check that `actions` is one integer a game, and return it as an int64 array."""
    try:
        array = np.asarray(actions)
    except ValueError:
        array = np.empty(0, object)
    if array.shape != (games,) or array.dtype.kind not in "iu":
        raise InputError(
            f"actions must be {games} integers, one a game, that the action mask allows; "
            f"this is {array.dtype} of shape {array.shape}"
        )
    return array.astype(np.int64)


def random_actions(setup: GameSetup, states: States, keys: Ints) -> Ints:
    """A legal action for each state. `keys` has a generator state for each, and is moved on."""
    actions = np.empty(len(states), np.int64)
    _random_actions(setup.sheet_rules, states, keys, actions)
    return actions


@inline
def random_action(rules: Rules, state: State, keys: Ints, index: int) -> int:
    first, bits = legal_actions(rules, state)
    return random_among(first, bits, keys, index)


@inline
def random_among(first: int, bits: int, keys: Ints, index: int) -> int:
    return first + nth(bits, next_choice(keys, index, count(bits)))


@kernel
def _random_actions(sheet_rules: SheetRules, states: States, keys: Ints, actions: Ints) -> None:
    for game in range(len(states)):
        actions[game] = random_action(sheet_rules[states[game].sheet], states[game], keys, game)
