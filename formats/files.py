"""Reading text as people save it, and writing files so that a crash leaves the old one."""

import csv
import io
import json
import os
import re
import shlex
import sys
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .errors import InputError, warn

_REPLACE_TRIES = 30
_REWRITE = "close it there. If the work has ended by then, --resume writes it"


def user_path(name: str | os.PathLike[str]) -> Path:
    """A path as a user gave it, perhaps with `~`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on an unknown user)


def exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path's own raises on an overlong name)


def read_text(path: Path, limit: int) -> str:
    """Read a text file of at most `limit` bytes."""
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
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{source}, line {line}: not UTF-8 or UTF-16 text; save the file as UTF-8"
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes | str, *, derived: bool = False) -> None:
    """Replace `path` in one step. If anything fails, it keeps its old content.

    Windows cannot replace a file that another program has open. That is only a warning for a
    `derived` file, which resuming writes again. For any other, we wait a moment for the reader.
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        for tries_left in reversed(range(_REPLACE_TRIES)):
            try:
                partial.replace(path)
                return
            except PermissionError:
                if derived:
                    warn(f"{path}: not updated while another program has it open; {_REWRITE}")
                    return
                if not tries_left:
                    raise
                time.sleep(0.1)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def shell_command(*words: str | Path) -> str:
    """A command for the user to paste. Both of Windows' shells take double quotes."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    return " ".join(w if re.fullmatch(r"[\w=:./\\-]+", w) else f'"{w}"' for w in map(str, words))


def csv_text(rows: Iterable[Mapping[str, Any]]) -> str:
    """Rows as CSV, with a column for every key. No text is left that a spreadsheet would run."""
    safe = [{_as_text(key): _as_text(value) for key, value in row.items()} for row in rows]
    text = io.StringIO()
    columns = list({key: None for row in safe for key in row})
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(safe)
    return text.getvalue()


def _as_text(value: Any) -> Any:
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
