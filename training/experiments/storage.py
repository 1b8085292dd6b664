"""Read and write the files of a benchmark or a search, and set old ones aside."""

import itertools
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ...formats.advice import how_to_resume
from ...formats.decoding import read_text
from ...formats.errors import InputError
from ...formats.file_kinds import kind_of_path, misplaced
from ...formats.json_documents import parse_json
from ...formats.paths import exists
from ...formats.schema import M, Model, validate
from ...formats.writing import reporting_failed_writes, write_atomically
from ..runs.folder import require_unused

REPLACED = "replaced"  # The folder of the results that `rerun` has replaced.
SOURCE = "source"  # The folder with a copy of the user's code.
_UNFINISHED = ".planning"  # Marks a folder whose manifest is not written yet.
_MAX_BYTES, _MAX_VALUES = 8 << 20, 200_000


def read_json(path: Path, model: type[M], upgrade: Callable[[Any], Any] = dict) -> M:
    """Read a file as `model`, after `upgrade` has brought its data to the newest format."""
    document = parse_json(read_text(path, _MAX_BYTES), str(path), _MAX_VALUES)
    try:
        document.data = upgrade(document.data)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: it is damaged ({type(error).__name__}: {error})") from None
    return validate(model, document)


def require_room(folder: Path, manifest: str) -> None:
    """Refuse a non-empty folder unless it holds this kind of experiment, or the start of one."""
    if not (exists(folder / manifest) or exists(folder / _UNFINISHED)):
        require_unused(folder, how_to_resume("train", folder))


def begin_changes(folder: Path) -> None:
    """Mark a folder as ours, in case the process dies before it has written the manifest."""
    with reporting_failed_writes(folder):
        (folder / _UNFINISHED).touch()


def end_changes(folder: Path) -> None:
    (folder / _UNFINISHED).unlink(missing_ok=True)


def require_manifest(folder: Path, name: str, what: str) -> None:
    """Refuse a path that is not a folder with the file `name`. `what` is its kind in the error."""
    if not (exists(folder / name) and (folder / name).is_file()):
        kind = kind_of_path(folder)
        missing = f"{folder}: there is no {what} here (it has no {name})"
        raise misplaced(folder, kind) if kind else InputError(missing)


def write_json(path: Path, model: Model) -> None:
    write_files(path.parent, {path.name: json_text(model)})


def json_text(model: Model) -> str:
    return model.model_dump_json(indent=1) + "\n"


def write_files(folder: Path, files: Mapping[str, bytes | str]) -> None:
    """Write files in order, each atomically, and create missing folders."""
    for name, content in files.items():
        with reporting_failed_writes(folder / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)


def set_aside(folder: Path, paths: Iterable[Path]) -> None:
    """Move paths inside `folder` to a new `replaced/N` in their order, with a copy of the code."""
    homes = (folder / REPLACED / str(number) for number in itertools.count(1))
    home = next(each for each in homes if not each.exists())
    for path in filter(Path.exists, paths):
        (moved := home / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        path.rename(moved)
    if home.exists() and (folder / SOURCE).exists():
        shutil.copytree(folder / SOURCE, home / SOURCE)
