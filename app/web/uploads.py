"""Read the sheets and records that the page sends, and explain a wrong file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...formats import documents
from ...formats.decoding import decode_text
from ...formats.errors import InputError
from ...game.records import Record, parse_record
from ...game.sheets.model import Sheet
from ...game.sheets.reading import parse_sheet

_RECORD, _SHEET, _POOL, _CHECKPOINT = "game record", "sheet", "pool of sheets", "checkpoint"
_WHAT_TO_DO = {
    _RECORD: "use Open at the top of the page",
    _SHEET: "use “Open a sheet file” on the start page",
    _POOL: "it cannot be played: a game needs one sheet",
    _CHECKPOINT: "give it to `echt-spitze play --agent` to play against it",
}
# Recognised by their first bytes, because they may be too large to arrive whole.
_STARTS = {
    _POOL: rb'\{\s*"format":\s*\d+,\s*"sheets":',
    _CHECKPOINT: rb'(?s).{8}\{"__metadata__":\{"echt_spitze"',
}
# What the JSON and YAML parsers add to our messages, up to any hint of ours.
_PARSERS_WORDS = re.compile(r"(?<=or damaged) \(.*|(?<=not valid YAML): .*?(?= \((line|remove) |$)")


def uploaded_record(data: bytes, name: str) -> Record:
    """Read the bytes of the file `name` as a game record."""
    with _explaining(data, name, _RECORD):
        return parse_record(data, name)


def uploaded_sheet(data: bytes, name: str) -> Sheet:
    """Read the bytes of the file `name` as a sheet."""
    with _explaining(data, name, _SHEET):
        return _parse_sheet(data, name)


def _parse_sheet(data: bytes, name: str) -> Sheet:
    return parse_sheet(decode_text(data, name, documents.MAX_BYTES), name)


@contextmanager
def _explaining(data: bytes, name: str, wanted: str) -> Iterator[None]:
    """Add to an error what the file was taken for, or say what it is instead."""
    try:
        yield
    except InputError as error:
        if kind := _kind_of(data):
            raise InputError(f"{name} is a {kind}, so {_WHAT_TO_DO[kind]}.") from None
        cause = _PARSERS_WORDS.sub("", str(error))
        raise InputError(f"This file cannot be opened as a {wanted}. {cause}") from None


def _kind_of(data: bytes) -> str | None:
    """Return which of our files this is. Many hold a sheet, so only a valid one is called that."""
    for kind, parse in ((_RECORD, parse_record), (_SHEET, _parse_sheet)):
        with suppress(InputError):
            parse(data, kind)
            return kind
    return next((kind for kind, start in _STARTS.items() if re.match(start, data)), None)
