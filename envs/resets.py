"""Readers of the arguments of `reset`, each of which is one value for all games or a list."""

from typing import Any, NamedTuple

import numpy as np

from ..formats.errors import InputError, brief
from ..game.arrays import Ints
from ..game.deals import Stream, check_seed, draw_keys
from ..game.reset_options import ResetOptions, read_options
from ..game.setup import GameSetup

_LIBRARIES_OPTIONS = ("reset_mask", "minari_autoseed")  # Gymnasium and Minari pass these.


class Seeding(NamedTuple):
    """One seed, and the games of a batch that start from it."""

    seed: int | None  # None stands for the system's entropy.
    rows: Ints  # The indices of the games in the batch.
    places: Ints  # Each row's index in the endless list of games that the seed gives.

    def keys(self, stream: Stream, first: int = 0) -> Ints:
        """Return a random integer for each row. The stream's `first` integers are skipped."""
        return draw_keys(self.seed, stream, int(self.places.max()) + 1, first)[self.places]


def read_seeds(seed: Any, games: int, rows: Ints, all_need_one: bool) -> list[Seeding]:
    """Check the `seed` of a reset of `rows`, and return a `Seeding` for each seed used.

    A game whose seed is None is left out, unless `all_need_one` is set. A game that has a seed of
    its own starts as a single environment would with that seed.
    """
    if (seeds := _one_each(seed, games, "seed")) is None:
        seedings = [Seeding(seed, rows, rows)] if len(rows) else []
    else:
        seedings = [Seeding(seeds[row], np.array([row]), np.array([0])) for row in rows]
    for seeding in seedings:
        if seeding.seed is not None:
            check_seed(seeding.seed)
    return [seeding for seeding in seedings if all_need_one or seeding.seed is not None]


def read_each_games_options(options: Any, games: int, setup: GameSetup) -> list[ResetOptions]:
    """Check the `options` of a reset, and return those of each game, or [] if nothing is fixed."""
    if (each := _one_each(options, games, "dict of options")) is not None:
        return [read_options(own, setup, _LIBRARIES_OPTIONS) for own in each] if any(each) else []
    shared = read_options(options, setup, _LIBRARIES_OPTIONS)
    return [shared] * games if set(options or ()) - set(_LIBRARIES_OPTIONS) else []


def read_reset_mask(options: Any, games: int) -> Ints | None:
    """Return the rows that Gymnasium's option `reset_mask` selects, or None if it is not given."""
    if not isinstance(options, dict) or (mask := options.get("reset_mask")) is None:
        return None
    if np.shape(mask) != (games,) or not np.isin(mask, (False, True)).all():
        raise InputError(f"reset_mask must be {games} booleans, not {brief(mask)}")
    return np.flatnonzero(mask)


def _one_each(given: Any, games: int, what: str) -> list[Any] | None:
    """Return a list, tuple, range or array as a list with an item for each game, or else None."""
    items = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(items, list | tuple | range):
        return None
    if len(items) != games:
        raise InputError(f"give one {what}, or {games} of them, not {len(items)}")
    return list(items)
