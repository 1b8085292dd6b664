"""Read a caller's actions, explain illegal ones and draw random ones."""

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

ILLEGAL_MODES = ("raise", "replace")  # The values of the argument `illegal`.


def as_action(action: Any) -> int | None:
    """Convert a Python integer, a NumPy integer or a 0-d array of integers to an `int`.

    The result is `NOTHING` for an integer outside the action space, and None for a value that is
    not an integer.
    """
    try:
        number = operator.index(action)
    except TypeError:
        return None
    if isinstance(action, bool):
        return None
    return number if 0 <= number < ACTIONS else NOTHING


def as_actions(actions: Any, games: int) -> Ints:
    """Check that `actions` holds one integer for each game, and return a copy as int64."""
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


def quoted_action(action: Any) -> str:
    """Quote an action for an error message. An array or a list is described as such."""
    if as_action(action) is None and hasattr(action, "shape") and hasattr(action, "dtype"):
        kind = f"{action.dtype} of shape {tuple(action.shape)}"
    elif isinstance(action, list | tuple):
        kind = f"a {type(action).__name__}"
    else:
        return brief(action)
    return f"{brief(action)} ({kind}, where one integer is needed)"


def why_illegal(action: Any, player: str, legal: list[int], advice: str = "") -> str:
    """Return the message for an illegal action, listing the legal ones.

    The `advice` about masks is added only for an integer, as no mask helps with a wrong type.
    """
    message = (
        f"{quoted_action(action)} is not a legal action for {player}; the legal actions are {legal}"
    )
    return f"{message}. {advice}" if advice and as_action(action) is not None else message


def random_actions(setup: GameSetup, states: States, keys: Ints) -> Ints:
    """Return a random legal action for each state.

    `keys` holds the state of a random generator for each game, and is advanced in place.
    """
    actions = np.empty(len(states), np.int64)
    _random_actions(setup.sheet_rules, states, keys, actions)
    return actions


@inline
def random_action(rules: Rules, state: State, keys: Ints, index: int) -> int:
    """Draw one of the legal actions of `state` with the generator `keys[index]`."""
    first, bits = legal_actions(rules, state)
    return random_among(first, bits, keys, index)


@inline
def random_among(first: int, bits: int, keys: Ints, index: int) -> int:
    """Draw an action `first + k`, where `k` is the position of one of the set bits of `bits`."""
    return first + nth(bits, next_choice(keys, index, count(bits)))


@kernel
def _random_actions(sheet_rules: SheetRules, states: States, keys: Ints, actions: Ints) -> None:
    for game in range(len(states)):
        actions[game] = random_action(sheet_rules[states[game].sheet], states[game], keys, game)
