"""Turn whatever a user passes as `sheet` into a `Sheet` or a `Pool`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...formats.decoding import read_text
from ...formats.documents import Document
from ...formats.errors import InputError, brief, suggest
from ...formats.json_documents import parse_json
from ...formats.names import without_prefix
from ...formats.paths import exists, user_path
from ...formats.schema import Format, Model, validate
from .grids import is_list_like
from .model import Sheet
from .names import SHEET_NAMES, SHIPPED, Generated, parse_name, shipped_sheet
from .pool import MAX_SHEETS, Pool
from .reading import read_sheet

POOL_SUFFIX = ".pool.json"  # The suffix of the pool's file in a run folder.

SheetLike = str | os.PathLike[str] | Mapping[str, Any] | Sheet | Sequence[Any]
Sheets = Sheet | Pool


class _PoolFile(Model):
    format: Format
    sheets: str | list[Any]


def load_sheets(sheet: SheetLike, files: bool = True) -> Sheets:
    """Return a `Sheet` for a name, a path or a dict, and a `Pool` for a range, a split or a list.

    A name that could mean both a shipped sheet and an existing file is refused. Pass `files=False`
    for names that we supply or stored ourselves: they never refer to a file.
    """
    if not is_list_like(sheet) or isinstance(sheet, Pool):
        found = _load_item(sheet, "sheet", files)
        if isinstance(found, Generated):
            return Pool([found]) if found.is_pool else found.sheet(0)
        return found
    if len(sheet) > MAX_SHEETS:
        raise InputError(f"a pool needs 1 to {MAX_SHEETS:,} sheets, not {len(sheet):,}")
    items = (_load_item(item, f"sheet[{index}]", files) for index, item in enumerate(sheet))
    return Pool([p for item in items for p in (item.parts if isinstance(item, Pool) else [item])])


def load_sheet(sheet: SheetLike) -> Sheet:
    """Load one sheet as `load_sheets` does, and raise `InputError` if it is a pool."""
    found = load_sheets(sheet)
    if isinstance(found, Pool):
        example = f", such as {found[0].name}" if isinstance(found.parts[0], Generated) else ""
        raise InputError(f"{brief(found.name)} is a pool, and this needs one sheet{example}")
    return found


def sheet_dict(sheet: SheetLike) -> dict[str, Any]:
    """Return one sheet as a new dict, which you can edit and then pass as `sheet`.

    Args:
        sheet: The name of a shipped or generated sheet, the path of a file, or a dict.

    Returns:
        A dict with the keys of a sheet file.

    Raises:
        InputError: The sheet does not exist, is not valid, or is a pool.

    Example:
        ```python
        from echt_spitze.envs import echt_spitze_v1, sheet_dict

        sheet = sheet_dict("mini")
        sheet["star"] = 10
        env = echt_spitze_v1.env(sheet=sheet)
        ```
    """
    return load_sheet(sheet).as_data()


def _load_item(item: Any, source: str, files: bool) -> Sheets | Generated:
    if isinstance(item, Sheet | Pool):
        return item
    if isinstance(item, Mapping):
        return validate(Sheet, Document(dict(item), source))
    if not isinstance(item, str | os.PathLike):
        raise InputError(f"{source} must be a name, a path or a dict, not {brief(item)}")
    name, path = SHEET_NAMES.find(item) if files else without_prefix(str(item)), user_path(item)
    if name in SHIPPED:
        return shipped_sheet(name)
    if name is None and exists(path):
        return _read_pool(path) if path.name.endswith(POOL_SUFFIX) else read_sheet(path)
    if isinstance(item, str) and "@" in item and len(path.parts) == 1:
        return parse_name(name or item)
    raise InputError(f"{path}: no such sheet file or shipped sheet; {suggest(item, SHIPPED)}")


def _read_pool(path: Path) -> Sheets:
    document = parse_json(read_text(path, 2048 * MAX_SHEETS), str(path), 1000 * MAX_SHEETS)
    stored = validate(_PoolFile, document)
    try:
        return load_sheets(stored.sheets, files=False)
    except InputError as error:
        raise document.error(("sheets",), str(error)) from None
