"""From a name or a file to a sheet."""

import os
from functools import cache
from pathlib import Path

from ...formats.documents import MAX_BYTES, parse_yaml
from ...formats.errors import InputError, brief, suggest
from ...formats.files import exists, read_text, user_path
from ...formats.schema import validate
from .grids import protect_grids
from .model import Sheet

SHIPPED = ("level1", "level2", "level3", "mini")

SheetLike = str | os.PathLike[str] | Sheet


def parse_sheet(text: str, source: str = "sheet") -> Sheet:
    """Check the text of a sheet file. `source` names it in errors."""
    return validate(Sheet, parse_yaml(text, source, protect_grids))


def load_sheet(sheet: SheetLike) -> Sheet:
    """Return the sheet with this shipped name or at this path."""
    if isinstance(sheet, Sheet):
        return sheet
    if not isinstance(sheet, str | os.PathLike):
        raise InputError(f"sheet must be a shipped name or a path, not {brief(sheet)}")
    if sheet in SHIPPED:
        return _shipped(str(sheet))
    if not exists(path := user_path(sheet)):
        raise InputError(f"{path}: no such sheet file or shipped sheet; {suggest(sheet, SHIPPED)}")
    return parse_sheet(read_text(path, MAX_BYTES), str(path))


@cache
def _shipped(name: str) -> Sheet:
    return load_sheet(Path(__file__).parent / f"{name}.yaml")
