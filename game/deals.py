"""Derive a game's dice and sheet from its *deal*, an integer seed.

The sheet is chosen by a hash of the deal, and each throw of the dice by a hash of the deal, the
round and the throw. The dice therefore do not depend on the moves, and two agents can be compared
on the same dice.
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
# Salts for the hash. They are negative, to differ from the salt of every throw.
_NEXT, _CHOICE, IMAGINED, _SHEET = -2, -3, -4, -5


class Stream(IntEnum):
    """The uses of random numbers, each with an independent stream for one seed."""

    PLAY = 0  # The games of the environments and `eval`.
    CHOICES = 1  # Random actions and random seats.
    TRAINING = 2
    CHECKS = 3  # The games that choose a run's best checkpoint.
    FITTING = 4  # The games that fit the coefficients of the luck adjustment.
    BENCHMARK = 5


def check_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, MAX_SEED)


def draw_keys(seed: int | None, stream: Stream, count: int, first: int = 0) -> Ints:
    """Return `count` random integers from one stream of a seed, starting at the index `first`.

    Each integer can serve as a game's seed (a deal), or as a generator state for `next_choice`. If
    `seed` is None, the operating system supplies one.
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
    """Return the deal of the game that follows `deal`."""
    return mix(deal, _NEXT)


@inline
def next_choice(keys: Ints, index: int, options: int) -> int:
    """Return a random integer below `options`, and advance the generator state `keys[index]`."""
    keys[index] = mix(keys[index], _CHOICE)
    return ((keys[index] >> 31) * options) >> 32


@inline
def dealt_faces(deal: int, round_: int, throw: int) -> int:
    """Return one throw of the dice as a number in base 6, with a face index for each die."""
    return mix(deal, 2 * round_ + throw) % 6**DICE


@inline
def dealt_sheet(deal: int, cumulative_weights: Floats) -> int:
    """Return the pool index of a deal's sheet, given the running total of the sheets' weights."""
    target = (mix(deal, _SHEET) >> 11) / 2**52 * cumulative_weights[-1]
    low, high = 0, len(cumulative_weights) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if target < cumulative_weights[middle] else (middle + 1, high)
    return low


def rolls_of(deal: int, rounds: int, players: int) -> list[list[list[int]]]:
    """Return the dice of a game's first rounds, in the form of the reset option `rolls`."""
    return [
        [
            [dealt_faces(deal, round_, throw) // 6**slot % 6 for slot in range(players + 2)]
            for throw in (FIRST_THROW, SECOND_THROW)
        ]
        for round_ in range(rounds)
    ]


def compile_script(rolls: Any, players: int) -> Ints:
    """Check the reset option `rolls`, and return it as an array of shape (rounds, 2).

    Each entry holds one throw, packed into a number in base 6 as `dealt_faces` packs it.
    """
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
