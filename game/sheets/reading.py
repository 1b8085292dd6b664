"""Read sheet files."""

from pathlib import Path

from ...formats.decoding import read_text
from ...formats.documents import MAX_BYTES, parse_yaml
from ...formats.file_kinds import SHEET, naming_other_kinds
from ...formats.schema import validate
from .model import Sheet
from .repairs import protect_grids


def parse_sheet(text: str, source: str = "sheet") -> Sheet:
    """Return the sheet that a file's text describes. Errors call the file `source`."""
    return validate(Sheet, parse_yaml(text, source, protect_grids))


def read_sheet(path: Path) -> Sheet:
    with naming_other_kinds(path, SHEET):
        return parse_sheet(read_text(path, MAX_BYTES), str(path))
