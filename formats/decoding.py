"""This module reads text in the encodings and with the line endings that editors save."""

import json
import re
from pathlib import Path

from .errors import InputError
from .paths import exists


def read_text(path: Path, limit: int) -> str:
    """Return the text of a file, which may have at most `limit` bytes."""
    try:
        if exists(path) and not path.is_file():
            raise InputError(f"{path}: this is not a file")
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    return decode_text(data, str(path), limit)


def decode_text(data: bytes, source: str, limit: int) -> str:
    """Decode UTF-8, UTF-16 or UTF-32, and make every line end a plain newline."""
    encoding = json.detect_encoding(data)
    if encoding == "utf-8" and _is_binary(data):
        raise InputError(f"{source}: this is not a text file")
    if len(data) > limit:
        raise InputError(f"{source}: larger than the limit of {limit // 1024} KiB")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, line {line}: not UTF-8 or UTF-16 text; save the file as UTF-8"
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_binary(data: bytes) -> bool:
    """Return whether `data` has control characters and also bytes that UTF-8 cannot have."""
    has_controls = re.search(rb"[\0-\x08\x0e-\x1f]", data) is not None
    return has_controls and "\ufffd" in data.decode(errors="replace")
