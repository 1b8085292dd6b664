"""Choose, lock and create a run's folder, without overwriting a user's results."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from ...agents.checkpoint import BEST, LATEST, read_checkpoint
from ...formats.advice import advice, shell_command
from ...formats.errors import InputError
from ...formats.paths import exists, user_path
from ...formats.writing import reporting_failed_writes, write_atomically
from ..config.model import CONFIG
from .metrics import CSV, CURVE, remove_events

VERSIONS = "versions.json"
_LOCK = ".lock"
_CREATING = ".creating"  # Marks a folder whose config is not written yet.


def chosen(out: str | os.PathLike[str] | None, stem: str) -> Path:
    """Return the folder that the caller named, or else create the first free `runs/stem-N`."""
    if out is not None:
        return user_path(out)
    with reporting_failed_writes("runs"):
        Path("runs").mkdir(exist_ok=True)
        for number in itertools.count(1):
            with suppress(FileExistsError):  # If two processes try, only one can create it.
                (folder := Path("runs", f"{stem}-{number}")).mkdir()
                break
    return folder


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of a folder. The system frees the lock if this process dies."""
    lock = filelock.FileLock(folder / _LOCK)
    with reporting_failed_writes(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise InputError(f"{folder}: another process is working in this folder") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def new_folder(out: str | os.PathLike[str] | None, stem: str) -> Iterator[Path]:
    """Choose a folder and lock it. On exit, remove it if it is new and still empty."""
    is_made_here = out is None or not exists(user_path(out))
    folder = chosen(out, stem)
    try:
        with locked(folder):
            yield folder
    finally:
        # The lock is taken again, because another process may be about to write here.
        with suppress(OSError, InputError):
            if is_made_here and _is_empty(folder):
                with locked(folder):
                    (folder / _LOCK).unlink()
                folder.rmdir()


def require_unused(folder: Path, what_else: str) -> None:
    """Refuse a folder that holds anything but the first files of a start that was cut short.

    `what_else` is the command or call that opens a run already there.
    """
    if exists(folder / CONFIG):
        raise InputError(f"{folder}: it already holds a run. Choose another, or use {what_else}")
    _require_no_checkpoints(folder)
    if exists(folder) and not exists(folder / _CREATING) and not _is_empty(folder):
        raise InputError(f"{folder}: it exists and is not an empty folder; choose another")


def require_run(folder: Path) -> None:
    """Refuse to resume in a folder that has no config."""
    if not (exists(folder / CONFIG) and (folder / CONFIG).is_file()):
        _require_no_checkpoints(folder)
        raise InputError(f"{folder}: there is no run to resume here (it has no {CONFIG})")


def _require_no_checkpoints(folder: Path) -> None:
    if exists(folder / LATEST) or exists(folder / BEST):
        raise InputError(
            f"{folder}: it holds a run's checkpoints, but it has no {CONFIG}. Put that file back "
            "to resume the run, or give this folder as the `init` of a run in another folder"
        )


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and all(file.name == _LOCK for file in folder.iterdir())


def require_nothing_learnt(folder: Path) -> None:
    """Let a run without its latest checkpoint start again only if no progress is overwritten."""
    best, metrics, config = folder / BEST, folder / CSV, folder / CONFIG
    # The first two lines of the metrics are the header and the row of step 0.
    has_logged = metrics.exists() and len(metrics.read_bytes().splitlines()) > 2
    if has_logged or (best.exists() and read_checkpoint(best).step > 0):
        start = [f"init={best}"] if best.exists() else []
        new_run = advice(
            shell=shell_command("echt-spitze", "train", config, *start),
            python=f"train({str(config)!r}, {start})",
        )
        raise InputError(
            f"{folder}: {LATEST} is missing, and starting again here would overwrite the run's "
            f"results. Put it back, or start a new run with: {new_run}"
        )


def create(folder: Path, files: Mapping[str, bytes | str]) -> None:
    """Write a run's first files in their order, or none of them if a write fails.

    The config must come last, because it marks the folder as a run that can be resumed.
    """
    with reporting_failed_writes(folder):
        (folder / _CREATING).touch()
    try:
        for name, content in files.items():
            write_atomically(folder / name, content)
    except InputError:
        _remove(folder, [*files, _CREATING])
        raise
    (folder / _CREATING).unlink()


def discard(folder: Path, first_files: Iterable[str]) -> None:
    """Remove the files of a run that failed before its first step, so that it can start again."""
    remove_events(folder)
    _remove(folder, [CURVE, CSV, BEST, LATEST, *first_files])


def _remove(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        with suppress(OSError):
            (folder / name).unlink()
