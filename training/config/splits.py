"""Choose a run's sheets for training and for evaluation, and keep test sheets out."""

import re
from collections import defaultdict
from functools import cache
from itertools import product

from ...agents.seen_sheets import seen_among
from ...formats.documents import Document, Place
from ...formats.errors import InputError, warn
from ...game.observations.versions import chosen_version
from ...game.setup import GameSetup
from ...game.sheets.families import FAMILIES, HELD_OUT, TEST, VALID, bubble_board
from ...game.sheets.loading import Sheets, load_sheets
from ...game.sheets.model import Sheet
from ...game.sheets.names import Generated, shipped_sheet
from ...game.sheets.pool import Pool
from .model import Config


def training_setup(config: Config, document: Document) -> GameSetup:
    """Return the sheets and the players that a run trains with. Test sheets give a warning."""
    env, place = config.env, ("env", "sheet")
    setup = _setup(env.sheet, env.players, env.version, document, place)
    if has_test_sheets(setup.source):
        cause = "this trains on test sheets, so results on them say nothing of unseen ones"
        warn(document.message(place, cause))
    return setup


def checks_setup(config: Config, training: GameSetup, document: Document) -> GameSetup:
    """Return the sheets and the players for the evaluations during a run.

    By default, a run on a range of generated sheets is evaluated on the validation sheets of that
    family, and any other run on its training sheets.
    """
    sheet, place = config.checks.sheet, ("checks", "sheet")
    if sheet is None:
        return _default_checks(training)
    setup = _setup(sheet, training.players, 1, document, place)
    if has_test_sheets(setup.source):
        cause = "the checks choose the best checkpoint, so they may not use test sheets; use @valid"
        raise document.error(place, cause)
    if chosen_version(training, config.env.version) == 0 and setup != training:
        raise document.error(place, "to play other sheets, a run needs env.version: 1")
    return setup if chosen_version(training, config.env.version) else training


def has_test_sheets(sheets: Sheets) -> bool:
    return any(map(_is_test, Pool.of(sheets).parts))


def _is_test(part: Sheet | Generated) -> bool:
    """Return whether a part of a pool has test sheets, judging a file by its name or rules."""
    if isinstance(part, Generated):
        return part.split == TEST
    if re.search(r"@test\d+$", part.name):
        return True
    alike = _test_sheets_by_layout().get((part.size, part.board("(")))
    return bool(alike and seen_among([load_sheets(alike, files=False)], part).any())


@cache
def _test_sheets_by_layout() -> dict[tuple[int, int], list[str]]:
    """Return the names of all test sheets by their size and bubbles, without generating them."""
    found = defaultdict(list)
    for family, number in product(FAMILIES, range(HELD_OUT)):
        size = shipped_sheet(family).size
        found[size, bubble_board(size, family, TEST, number)].append(f"{family}@{TEST}{number}")
    return found


def _default_checks(training: GameSetup) -> GameSetup:
    first, *others = parts = Pool.of(training.source).parts
    allowed = [part for part in parts if not _is_test(part)]
    if isinstance(first, Generated) and (not allowed or (first.is_pool and not others)):
        return GameSetup(load_sheets(f"{first.family}@{VALID}", files=False), training.players)
    return GameSetup(Pool(allowed), training.players) if 0 < len(allowed) < len(parts) else training


def _setup(
    sheet: object, players: int, version: int | None, document: Document, place: Place
) -> GameSetup:
    try:
        setup = GameSetup(sheet, players)  # type: ignore[arg-type]
        chosen_version(setup, version)
        return setup
    except InputError as error:
        raise document.error(place, str(error)) from None
