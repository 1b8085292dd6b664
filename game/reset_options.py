"""What a caller may say about how games start: the options of `reset`, and the sheets' weights."""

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
    """What a caller fixes of one game, in place of what its deal would give."""

    script: Ints = NO_SCRIPT  # the first rounds' dice, from `deals.compile_script`
    sheet: int = NOTHING


def read_options(options: Any, setup: GameSetup, others: Collection[str] = ()) -> ResetOptions:
    """Check the options of a `reset`. `others` are keys that the caller reads itself.

    An unknown key is only a warning, because libraries and wrappers pass their own.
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


def sheet_odds(setup: GameSetup, weights: Any = None) -> Floats:
    """The running total of the sheets' weights, as `deals.dealt_sheet` takes it. None is equal."""
    count = len(setup.sheet_rules)
    try:
        given = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"weights must be numbers, not {brief(weights)}") from None
    if given.shape != (count,):
        raise InputError(f"give {count:,} weights, one for each sheet, not shape {given.shape}")
    if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
        raise InputError("weights must be finite and not negative, and one must be above 0")
    return np.cumsum(given / given.max())


def dealt_sheets(setup: GameSetup, deals: Ints) -> Ints:
    """The place in the pool that each deal picks, when all sheets are equally likely."""
    places = np.zeros(len(deals), np.int64)
    if len(setup.sheets) > 1:
        _deal_sheets(deals, sheet_odds(setup), places)
    return places


@kernel
def _deal_sheets(deals: Ints, odds: Floats, places: Ints) -> None:
    for game, deal in enumerate(deals):
        places[game] = dealt_sheet(deal, odds)
