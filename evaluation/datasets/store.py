"""Add a dataset to Minari's folder of datasets, atomically."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from minari.dataset.minari_dataset import parse_dataset_id
from minari.namespace import NAMESPACE_METADATA_FILENAME
from minari.storage import get_dataset_path

from ...formats.errors import InputError, brief
from ...formats.paths import exists
from ...formats.writing import reporting_failed_writes

DATA = "data"  # Minari takes every folder that has a subfolder of this name for a dataset.
_PARTIAL = ".partial-"  # Minari does not list folders whose names start with a dot.


def unused_folder(dataset_id: str) -> Path:
    """Check that a new dataset can have this id, and return the folder that it will have."""
    try:
        parse_dataset_id(dataset_id)
        is_id = "//" not in dataset_id
    except (ValueError, TypeError):  # Minari raises a TypeError if the version is missing.
        is_id = False
    if not is_id:
        raise InputError(
            f"{brief(dataset_id)} is not a dataset id: use letters, digits, - and _, and end it "
            "with a version, as in best-v0 or mini/best-v0. A namespace needs at least two letters"
        )
    if DATA in dataset_id.lower().split("/"):
        raise InputError(
            f"{brief(dataset_id)}: a namespace called '{DATA}' would stop Minari from listing your "
            "datasets; choose another name for it"
        )
    root = _root()
    for namespace in _namespaces(dataset_id):
        if exists(root / namespace / DATA):
            raise InputError(f"{brief(dataset_id)}: {namespace} is a dataset, and not a namespace")
    if exists(folder := root / dataset_id):
        raise InputError(f"{folder}: this dataset exists already; choose another id, or delete it")
    return folder


def clear_abandoned() -> None:
    """Delete the unfinished datasets of killed processes.

    A process still writing holds the lock file beside its folder, so its files are kept.
    """
    for scratch in {path.with_suffix("") for path in _root().glob(f"{_PARTIAL}*")}:
        with suppress(OSError), _owning(scratch):  # A lock that is held raises an OSError too.
            pass


@contextmanager
def publishing(dataset_id: str) -> Iterator[Path]:
    """Give the block a hidden folder to fill, and then move that folder to the dataset's place.

    If the block or a write fails, nothing is left behind, not even a new namespace.
    """
    root = _root()
    scratch = root / f"{_PARTIAL}{uuid.uuid4().hex}"
    with reporting_failed_writes(root / dataset_id), _owning(scratch):
        (scratch / dataset_id).mkdir(parents=True)
        for namespace in _namespaces(dataset_id):
            (scratch / namespace / NAMESPACE_METADATA_FILENAME).write_text("{}")
        yield scratch / dataset_id
        unused_folder(dataset_id)  # Another process may have taken the id in the meantime.
        new = next(
            path for path in [*_namespaces(dataset_id), Path(dataset_id)] if not exists(root / path)
        )
        (scratch / new).rename(root / new)


@contextmanager
def _owning(scratch: Path) -> Iterator[None]:
    """Hold the lock of a hidden folder during the block, and then delete folder and lock."""
    lock_file = scratch.with_suffix(".lock")
    lock = FileLock(lock_file, timeout=0)
    lock.acquire()
    try:
        yield
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()
        lock_file.unlink(missing_ok=True)


def _root() -> Path:
    """Return the folder of all datasets. Minari's storage goes wrong on a relative path."""
    return get_dataset_path().absolute()


def _namespaces(dataset_id: str) -> list[Path]:
    """Return the namespaces around a dataset, from the outermost to the innermost."""
    return list(Path(dataset_id).parents)[-2::-1]
