"""Reads the seeds and options of a batch's `reset`: one for all games, or one for each."""

from typing import Any, NamedTuple

import numpy as np

from ...formats.errors import InputError, brief
from ...game.arrays import Ints
from ...game.deals import Stream, draw_keys
from ...game.reset_options import ResetOptions, read_options
from ...game.setup import GameSetup

_OTHERS_OPTIONS = ("reset_mask", "minari_autoseed")  # Gymnasium's and Minari's


class Seeding(NamedTuple):
    """All that one seed fixes, in the games that it is for."""

    rows: Ints
    deals: Ints
    choices: Ints  # keys for replacing illegal actions
    opponent_seed: int


def read_seeds(seed: Any, games: int, rows: Ints, all_need_one: bool) -> list[Seeding]:
    """A seed of None leaves its games out, or with `all_need_one` takes the system's entropy.

    A seed for one game fixes it as it would fix a single environment.
    """
    if (seeds := _one_each(seed, games, "seed")) is None:
        is_seeded = len(rows) and (all_need_one or seed is not None)
        return [_seeding(seed, rows, rows)] if is_seeded else []
    seeded = (row for row in rows if all_need_one or seeds[row] is not None)
    return [_seeding(seeds[row], np.array([row]), np.array([0])) for row in seeded]


def read_openings(options: Any, games: int, setup: GameSetup) -> list[ResetOptions]:
    """An opening for every game, or none at all if nothing is fixed."""
    if (each := _one_each(options, games, "dict of options")) is not None:
        return [read_options(own, setup, _OTHERS_OPTIONS) for own in each] if any(each) else []
    opening = read_options(options, setup, _OTHERS_OPTIONS)
    return [opening] * games if set(options or ()) - set(_OTHERS_OPTIONS) else []


def read_reset_mask(options: Any, games: int) -> Ints | None:
    """The rows that Gymnasium's `reset_mask` option chooses; None without one."""
    if not isinstance(options, dict) or (mask := options.get("reset_mask")) is None:
        return None
    if np.shape(mask) != (games,) or not np.isin(mask, (False, True)).all():
        raise InputError(f"reset_mask must be {games} booleans, not {brief(mask)}")
    return np.flatnonzero(mask)


def _seeding(seed: int | None, rows: Ints, places: Ints) -> Seeding:
    """`places` says which of the seed's games each row gets."""
    count = int(places.max()) + 1
    deals, keys = draw_keys(seed, Stream.PLAY, count), draw_keys(seed, Stream.CHOICES, count + 1)
    return Seeding(rows, deals[places], keys[1:][places], int(keys[0] % 2**31))


def _one_each(given: Any, games: int, what: str) -> list[Any] | None:
    """A list, a range or an array as a list with an item for each game; else None."""
    items = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(items, list | tuple | range):
        return None
    if len(items) != games:
        raise InputError(f"give one {what}, or {games} of them, not {len(items)}")
    return list(items)
