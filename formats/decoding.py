"""Read text in the encodings and with the line endings that editors save."""

import io
import json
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
    if len(data) > limit:
        raise InputError(f"{source}: larger than the limit of {limit // 1024} KiB")
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, line {line}: not UTF-8 or UTF-16 text; save the file as UTF-8"
        ) from None
