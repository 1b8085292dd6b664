"""These functions read and write the files of a benchmark or a search, and set old ones aside."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ...formats.decoding import read_text
from ...formats.errors import InputError
from ...formats.json_documents import parse_json
from ...formats.schema import M, Model, validate
from ...formats.writing import reporting_failed_writes, write_atomically

REPLACED = "replaced"  # Results that `rerun` has replaced are kept in this folder.
_MAX_BYTES, _MAX_VALUES = 8 << 20, 200_000


def read_json(path: Path, model: type[M], upgrade: Callable[[Any], Any] = dict) -> M:
    """Read a file as `model`, after `upgrade` has brought its data to the newest format."""
    document = parse_json(read_text(path, _MAX_BYTES), str(path), _MAX_VALUES)
    try:
        document.data = upgrade(document.data)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: it is damaged ({type(error).__name__}: {error})") from None
    return validate(model, document)


def write_json(path: Path, model: Model) -> None:
    write_files(path.parent, {path.name: model.model_dump_json(indent=1) + "\n"})


def write_files(folder: Path, files: Mapping[str, bytes | str]) -> None:
    """Write files in their order, each in one step, and create the folder if it is missing."""
    with reporting_failed_writes(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_atomically(folder / name, content)


def set_aside(folder: Path, paths: Iterable[Path]) -> None:
    """Move files and folders from inside `folder` to a new folder `replaced/N`, in their order."""
    homes = (folder / REPLACED / str(number) for number in itertools.count(1))
    home = next(each for each in homes if not each.exists())
    for path in filter(Path.exists, paths):
        (moved := home / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        path.rename(moved)
