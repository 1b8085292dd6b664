"""Write the file of `eval --csv`, with one row for each game."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..formats.csv_files import csv_text
from ..formats.writing import output_path, replacing
from ..game.arrays import Numbers

_CHUNK = 10_000  # The most rows held in memory.


def checked_path(name: str | os.PathLike[str]) -> Path:
    """Check the output path before any game is played, and return it.

    An existing file is replaced only if its name ends in `.csv` or an earlier `eval` wrote it.
    """
    return output_path(name, [".csv"], lambda start: start.startswith(b"format,agent,"))


def write_games(
    path: Path, about: dict[str, Any], sheets: Iterable[str], metrics: dict[str, Numbers]
) -> None:
    """Write a row for each deal and seat, with the fields of `about`, the sheet and the metrics.

    `sheets` gives the name of each deal's sheet, and each array in `metrics` is (deals, seats).
    """
    rows = _rows(about, sheets, metrics)
    with replacing(path) as file:
        while chunk := list(islice(rows, _CHUNK)):
            text = csv_text(chunk)
            file.write((text.partition("\n")[2] if file.tell() else text).encode())


def _rows(
    about: dict[str, Any], sheets: Iterable[str], metrics: dict[str, Numbers]
) -> Iterator[dict[str, Any]]:
    for deal, sheet in enumerate(sheets):
        for seat in range(about["players"]):
            own = {name: values[deal, seat].item() for name, values in metrics.items()}
            yield {"format": 1} | about | {"sheet": sheet, "deal": deal, "seat": seat} | own
