"""Check the options of `reset`, and the weights of a pool's sheets."""

import warnings
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..formats.errors import InputError, brief, suggest, whole_number
from .arrays import Floats, Ints
from .compiled import kernel
from .deals import NO_SCRIPT, compile_script, dealt_sheet
from .setup import GameSetup
from .state import NOTHING


class ResetOptions(NamedTuple):
    """The dice and the sheet that a caller has fixed for one game. The rest are drawn at random."""

    script: Ints = NO_SCRIPT  # The first rounds' dice, from `deals.compile_script`.
    sheet: int = NOTHING  # The sheet's index in the pool.


def read_options(options: Any, setup: GameSetup, others: Collection[str] = ()) -> ResetOptions:
    """Check the `options` dict given to `reset`, and return what it fixes.

    Keys in `others` are ignored. Any other unknown key gives a warning
    and not an error, because libraries and wrappers pass options of their own.
    """
    if not isinstance(options := {} if options is None else options, Mapping):
        raise InputError(f"options must be a dict, not {brief(options)}")
    known = ["rolls", "sheet", *others]
    for key in (key for key in options if key not in known):
        message = f"the reset option {brief(key)} is unknown, and ignored; {suggest(key, known)}"
        warnings.warn(message, stacklevel=3)
    rolls, sheet, last = options.get("rolls"), options.get("sheet"), len(setup.sheet_rules) - 1
    return ResetOptions(
        NO_SCRIPT if rolls is None else compile_script(rolls, setup.players),
        NOTHING if sheet is None else whole_number("sheet, a place in the pool,", sheet, 0, last),
    )


def cumulative_weights(setup: GameSetup, weights: Any = None) -> Floats:
    """Return the running total of the weights of a pool's sheets, for `dealt_sheet`."""
    return checked_weights(weights, len(setup.sheet_rules), "sheet").cumsum()


def checked_weights(weights: Any, count: int, what: str) -> Floats:
    """Return `count` sampling weights, scaled so that the largest is 1. None makes them equal."""
    try:
        given = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"weights must be numbers, not {brief(weights)}") from None
    if given.shape != (count,):
        raise InputError(f"give {count:,} weights, one for each {what}, not shape {given.shape}")
    if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
        raise InputError("weights must be finite and not negative, and one must be above 0")
    return given / given.max()


def dealt_sheets(setup: GameSetup, deals: Ints) -> Ints:
    """Return the index of the sheet that each game's seed draws, if all are equally likely."""
    places = np.zeros(len(deals), np.int64)
    if len(setup.sheets) > 1:
        _deal_sheets(deals, cumulative_weights(setup), places)
    return places


@kernel
def _deal_sheets(deals: Ints, cumulative: Floats, places: Ints) -> None:
    for game, deal in enumerate(deals):
        places[game] = dealt_sheet(deal, cumulative)
