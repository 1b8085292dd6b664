"""Write sheets and pools to files."""

import io
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import LiteralScalarString

from ...formats.decoding import read_text
from ...formats.documents import MAX_BYTES
from ...formats.errors import InputError
from ...formats.paths import exists
from ...formats.writing import write_atomically
from .model import Sheet
from .pool import Pool
from .reading import parse_sheet


def sheet_yaml(sheet: Sheet) -> str:
    """Return the text of a sheet file, laid out as a person would type it."""
    data, width = sheet.as_data(), max(map(len, sheet.tokens.values()))
    for side in (data["front"], data["back"]):
        side["grid"] = _block([token.ljust(width) for token in row] for row in side["grid"])
        side |= {key: _on_one_line(CommentedSeq(side[key])) for key in side.keys() - {"grid"}}
    for shape in data["shapes"].values():
        shape["grid"] = _block(shape["grid"])
    data["icons"] = {key: _on_one_line(CommentedMap(icon)) for key, icon in data["icons"].items()}
    data["dice"] = _block(data["dice"])
    yaml, text = YAML(), io.StringIO()
    yaml.width = MAX_BYTES
    yaml.dump(data, text)
    return text.getvalue()


def save_sheet(sheet: Sheet, path: Path) -> None:
    """Write a sheet file. Refuse to replace a file that a person has written or edited."""
    if exists(path) and not _is_as_saved(path):
        raise InputError(f"{path}: it exists, and saving would lose what it holds; choose another")
    write_atomically(path, sheet_yaml(sheet))


def pool_json(pool: Pool) -> str:
    """Return the text of a pool file, whose name must end in `POOL_SUFFIX`."""
    return json.dumps({"format": 1, "sheets": pool.as_data()}, ensure_ascii=False)


def _is_as_saved(path: Path) -> bool:
    """Return True if the file is empty, or is exactly what `save_sheet` would write for it."""
    with suppress(InputError):
        text = read_text(path, MAX_BYTES)
        return not text or text == sheet_yaml(parse_sheet(text))
    return False


def _block(rows: Iterable[Iterable[str]]) -> LiteralScalarString:
    return LiteralScalarString("".join(" ".join(row).rstrip() + "\n" for row in rows))


def _on_one_line(collection: CommentedMap | CommentedSeq) -> CommentedMap | CommentedSeq:
    collection.fa.set_flow_style()
    return collection
