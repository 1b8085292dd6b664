"""The file of `eval --csv`: one row a game."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..formats.errors import InputError
from ..formats.files import csv_text, exists, user_path, write_atomically
from ..game.arrays import Numbers

_CHUNK = 10_000  # rows held as dicts at once


def checked_path(name: str | os.PathLike[str]) -> Path:
    """Refuse a place that cannot take the file before the games are played, not after."""
    path = Path(os.path.realpath(user_path(name)))
    if exists(path) and not path.is_file():
        raise InputError(f"{name}: this is not a file")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"{name}: cannot write it: its folder is missing or read-only")
    return path


def write_games(
    path: Path, about: dict[str, Any], sheets: Iterable[str], metrics: dict[str, Numbers]
) -> None:
    """Write `about` with each deal's sheet, and then each of `metrics`: (deals, seats)."""
    rows, parts = _rows(about, sheets, metrics), list[bytes]()
    while chunk := list(islice(rows, _CHUNK)):
        text = csv_text(chunk)
        parts.append((text.partition("\n")[2] if parts else text).encode())
    write_atomically(path, b"".join(parts))


def _rows(
    about: dict[str, Any], sheets: Iterable[str], metrics: dict[str, Numbers]
) -> Iterator[dict[str, Any]]:
    for deal, sheet in enumerate(sheets):
        for seat in range(about["players"]):
            own = {name: values[deal, seat].item() for name, values in metrics.items()}
            yield {"format": 1} | about | {"sheet": sheet, "deal": deal, "seat": seat} | own
