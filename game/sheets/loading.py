"""From whatever a user gives as `sheet` to a `Sheet` or a `Pool`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...formats.documents import Document
from ...formats.errors import InputError, brief, suggest
from ...formats.files import exists, read_text, user_path
from ...formats.json_documents import parse_json
from ...formats.schema import Format, Model, validate
from .model import Sheet
from .names import SHIPPED, Generated, parse_name, shipped_sheet
from .pool import MAX_SHEETS, Pool
from .reading import read_sheet

POOL_SUFFIX = ".pool.json"  # of the file in which a run folder keeps its pool

SheetLike = str | os.PathLike[str] | Mapping[str, Any] | Sheet | Sequence[Any]
Sheets = Sheet | Pool


class _PoolFile(Model):
    format: Format
    sheets: str | list[Any]


def load_sheets(sheet: SheetLike, files: bool = True) -> Sheets:
    """A name, a path or a dict gives one sheet. A range, a split or a list gives a pool.

    Without `files`, no name is taken for a path: that is for names that we stored ourselves.
    """
    if not isinstance(sheet, list | tuple):
        found = _load_item(sheet, "sheet", files)
        if isinstance(found, Generated):
            return Pool([found]) if found.is_pool else found.sheet(0)
        return found
    if len(sheet) > MAX_SHEETS:
        raise InputError(f"a pool needs 1 to {MAX_SHEETS:,} sheets, not {len(sheet):,}")
    items = (_load_item(item, f"sheet[{index}]", files) for index, item in enumerate(sheet))
    return Pool([p for item in items for p in (item.parts if isinstance(item, Pool) else [item])])


def load_sheet(sheet: SheetLike) -> Sheet:
    """Like `load_sheets`, where only one sheet will do."""
    found = load_sheets(sheet)
    if isinstance(found, Pool):
        example = f", such as {found[0].name}" if isinstance(found.parts[0], Generated) else ""
        raise InputError(f"{brief(found.name)} is a pool, and this needs one sheet{example}")
    return found


def sheet_dict(sheet: SheetLike) -> dict[str, Any]:
    """One sheet as a new dict with a sheet file's keys. It can be changed, and given as `sheet`."""
    return load_sheet(sheet).as_data()


def _load_item(item: Any, source: str, files: bool) -> Sheets | Generated:
    if isinstance(item, Sheet | Pool):
        return item
    if isinstance(item, Mapping):
        return validate(Sheet, Document(dict(item), source))
    if not isinstance(item, str | os.PathLike):
        raise InputError(f"{source} must be a name, a path or a dict, not {brief(item)}")
    if item in SHIPPED:
        return shipped_sheet(str(item))
    if exists(path := user_path(item)) and files:
        return _read_pool(path) if path.name.endswith(POOL_SUFFIX) else read_sheet(path)
    if isinstance(item, str) and "@" in item and len(path.parts) == 1:
        return parse_name(item)
    raise InputError(f"{path}: no such sheet file or shipped sheet; {suggest(item, SHIPPED)}")


def _read_pool(path: Path) -> Sheets:
    document = parse_json(read_text(path, 2048 * MAX_SHEETS), str(path), 1000 * MAX_SHEETS)
    stored = validate(_PoolFile, document)
    try:
        return load_sheets(stored.sheets, files=False)
    except InputError as error:
        raise document.error(("sheets",), str(error)) from None
