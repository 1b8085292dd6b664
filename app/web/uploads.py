"""These functions read the sheets and records that the page sends, and explain a wrong file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...formats import documents
from ...formats.decoding import decode_text
from ...formats.errors import InputError
from ...game.records import Record, parse_record
from ...game.sheets.model import Sheet
from ...game.sheets.reading import parse_sheet

_RECORD, _SHEET = "game record", "sheet"
# Each kind of file has a key that gives it away, and a button that opens it. A record holds a whole
# sheet, so its key is looked for first.
_KINDS = {
    _RECORD: (rb'"(rolls|environment)"\s*:', "use Open at the top of the page"),
    _SHEET: (rb'\bfront"?\s*:', "use “Open a sheet file” on the start page"),
}


def uploaded_record(data: bytes, name: str) -> Record:
    """Read the bytes of the file `name` as a game record."""
    with _explaining(data, name, _RECORD):
        return parse_record(data, name)


def uploaded_sheet(data: bytes, name: str) -> Sheet:
    """Read the bytes of the file `name` as a sheet."""
    with _explaining(data, name, _SHEET):
        return parse_sheet(decode_text(data, name, documents.MAX_BYTES), name)


@contextmanager
def _explaining(data: bytes, name: str, wanted: str) -> Iterator[None]:
    """Add to an error what the file was taken for, or point to the button that would open it."""
    try:
        yield
    except InputError as error:
        text = data.replace(b"\0", b"")  # This makes the keys readable in UTF-16 too.
        kind = next((kind for kind, (key, _) in _KINDS.items() if re.search(key, text)), wanted)
        if kind != wanted:
            raise InputError(f"{name} is a {kind}, so {_KINDS[kind][1]}.") from None
        raise InputError(f"this file cannot be opened as a {wanted}. {error}") from None
