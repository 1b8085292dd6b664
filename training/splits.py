"""Which sheets a run learns on and is checked on, with the test sheets kept out of both."""

import re

from ..envs.game.setting import Setting
from ..envs.sheets.families import TEST, VALID
from ..envs.sheets.loading import Sheets, load_sheets
from ..envs.sheets.model import Sheet
from ..envs.sheets.names import Generated
from ..envs.sheets.pool import Pool
from ..formats.documents import Document, Place
from ..formats.errors import InputError, warn
from .config import Config


def training_setting(config: Config, document: Document) -> Setting:
    env, place = config.env, ("env", "sheet")
    setting = _setting(env.sheet, env.players, env.version, document, place)
    if has_test_sheets(setting.source):
        cause = "this trains on test sheets, so results on them say nothing of unseen ones"
        warn(document.message(place, cause))
    return setting


def checks_setting(config: Config, training: Setting, document: Document) -> Setting:
    """By default the family's validation sheets for a range, and otherwise the training sheets."""
    sheet, place = config.checks.sheet, ("checks", "sheet")
    if sheet is None:
        return _default_checks(training)
    setting = _setting(sheet, training.players, 1, document, place)
    if has_test_sheets(setting.source):
        cause = "the checks choose the best checkpoint, so they may not use test sheets; use @valid"
        raise document.error(place, cause)
    if training.version == 0 and setting != training:
        raise document.error(place, "to play other sheets, a run needs env.version: 1")
    return setting if training.version else training


def has_test_sheets(sheets: Sheets) -> bool:
    return any(map(_is_test, Pool.of(sheets).parts))


def _is_test(part: Sheet | Generated) -> bool:
    """A test sheet that was saved as a file is known by its name."""
    if isinstance(part, Generated):
        return part.split == TEST
    return re.search(r"@test\d+$", part.name) is not None


def _default_checks(training: Setting) -> Setting:
    first, *others = parts = Pool.of(training.source).parts
    allowed = [part for part in parts if not _is_test(part)]
    if isinstance(first, Generated) and (not allowed or (first.is_pool and not others)):
        return Setting(load_sheets(f"{first.family}@{VALID}", files=False), training.players)
    return Setting(Pool(allowed), training.players) if 0 < len(allowed) < len(parts) else training


def _setting(
    sheet: object, players: int, version: int | None, document: Document, place: Place
) -> Setting:
    try:
        return Setting(sheet, players, version)  # type: ignore[arg-type]
    except InputError as error:
        raise document.error(place, str(error)) from None
