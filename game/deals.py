"""Where a game's dice and sheet come from.

A *deal* is one integer. Its sheet is a hash of it, and its dice are a hash of it, the round and
the throw. So they don't depend on what was played, and two agents can be given the same deal.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from ..formats.errors import InputError, brief, whole_number
from .arrays import Floats, Ints
from .compiled import inline, kernel, mix
from .sheets.model import MAX_ROUNDS
from .state import DICE, FIRST_THROW, SECOND_THROW

MAX_SEED = 2**64 - 1
NO_SCRIPT = np.zeros((0, 2), np.int32)
_NEXT, _CHOICE, IMAGINED, _SHEET = -2, -3, -4, -5  # salts that no throw uses


class Stream(IntEnum):
    """What random numbers are for. With one seed, different streams share none."""

    PLAY = 0  # environments and `eval`
    CHOICES = 1  # random actions and seats
    TRAINING = 2
    CHECKS = 3  # choosing a run's best checkpoint
    FITTING = 4  # the coefficients of the luck adjustment
    BENCHMARK = 5


def check_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, MAX_SEED)


def draw_keys(seed: int | None, stream: Stream, count: int, first: int = 0) -> Ints:
    """Keys number `first` onward of a seed's stream: deals, or states for `next_choice`.

    Without a seed, the system's entropy is used.
    """
    entropy = None if seed is None else check_seed(seed)
    root = np.random.SeedSequence(entropy, spawn_key=(int(stream),)).generate_state(1, np.uint64)
    keys = np.empty(count, np.int64)
    _fill_keys(int(root[0]) >> 1, first, keys)
    return keys


@kernel
def _fill_keys(root: int, first: int, keys: Ints) -> None:
    for index in range(len(keys)):
        keys[index] = mix(root, first + index)


@inline
def next_deal(deal: int) -> int:
    return mix(deal, _NEXT)


@inline
def next_choice(keys: Ints, index: int, options: int) -> int:
    """Draw one of `options` numbers, and move that key on."""
    keys[index] = mix(keys[index], _CHOICE)
    return ((keys[index] >> 31) * options) >> 32


@inline
def dealt_faces(deal: int, round_: int, throw: int) -> int:
    """A face index for each slot, as digits in base 6."""
    return mix(deal, 2 * round_ + throw) % 6**DICE


@inline
def dealt_sheet(deal: int, odds: Floats) -> int:
    """A place in the pool, by a binary search of `odds`: the running total of the weights."""
    target, low, high = (mix(deal, _SHEET) >> 11) / 2**52 * odds[-1], 0, len(odds) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if target < odds[middle] else (middle + 1, high)
    return low


def rolls_of(deal: int, rounds: int, players: int) -> list[list[list[int]]]:
    """A deal's first rounds as a script, in the form that `compile_script` reads."""
    return [
        [
            [dealt_faces(deal, round_, throw) // 6**slot % 6 for slot in range(players + 2)]
            for throw in (FIRST_THROW, SECOND_THROW)
        ]
        for round_ in range(rounds)
    ]


def compile_script(rolls: Any, players: int) -> Ints:
    """Check scripted dice, and pack them as `dealt_faces` does: (rounds, 2)."""
    script = []
    for round_, throws in enumerate(_items(rolls, "rolls", None, "rounds")):
        for throw, faces in enumerate(_items(throws, f"rolls[{round_}]", 2, "throws")):
            name = f"rolls[{round_}][{throw}]"
            slots = enumerate(_items(faces, name, players + 2, "face indices, one for each die"))
            script.append(sum(whole_number(f"{name}[{s}]", f, 0, 5) * 6**s for s, f in slots))
    return np.array(script, np.int64).reshape(-1, 2)[:MAX_ROUNDS]


def _items(value: Any, name: str, length: int | None, of: str) -> Any:
    items = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(items, list | tuple) or length not in (None, len(items)):
        size = "" if length is None else f"{length} "
        raise InputError(f"{name} must be a list of {size}{of}, not {brief(items)}")
    return items
