"""Sheet files, as text."""

from pathlib import Path

from ...formats.documents import MAX_BYTES, parse_yaml
from ...formats.files import read_text
from ...formats.schema import validate
from .grids import protect_grids
from .model import Sheet


def parse_sheet(text: str, source: str = "sheet") -> Sheet:
    """Check the text of a sheet file. `source` names it in errors."""
    return validate(Sheet, parse_yaml(text, source, protect_grids))


def read_sheet(path: Path) -> Sheet:
    return parse_sheet(read_text(path, MAX_BYTES), str(path))
