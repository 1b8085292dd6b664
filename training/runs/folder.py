"""A run folder: choosing it, locking it and creating it."""

import itertools
import json
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import filelock

from ...formats.errors import InputError
from ...formats.files import user_path, write_atomically
from ..config import CONFIG

_CREATING = ".creating"  # marks a folder whose config is not written yet, so it may be reused
_PACKAGES = ("echt-spitze", "torch", "numpy", "numba", "gymnasium", "stable-baselines3")


def chosen(out: str | os.PathLike[str] | None, stem: str) -> Path:
    """The folder that the caller named, or else the first free `runs/stem-N`."""
    if out is not None:
        return user_path(out)
    return next(path for n in itertools.count(1) if not (path := Path(f"runs/{stem}-{n}")).exists())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder against other processes. The system frees it if this one dies."""
    lock = filelock.FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"{folder}: another process is working in this folder") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot write there: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def require_unused(folder: Path, how_to_resume: str) -> None:
    """Refuse a folder that holds anything but the remains of a start that was cut short."""
    if (folder / CONFIG).exists():
        raise InputError(f"{folder}: it already holds a run. Choose another, or: {how_to_resume}")
    if not folder.exists() or (folder / _CREATING).exists():
        return
    if not folder.is_dir() or any(file.name != ".lock" for file in folder.iterdir()):
        raise InputError(f"{folder}: it exists and is not an empty folder; choose another")


def create(folder: Path, files: Mapping[str, bytes | str]) -> None:
    """Write a run's first files, in their order. The config must be the last."""
    write_atomically(folder / _CREATING, "")
    for name, content in files.items():
        write_atomically(folder / name, content)
    (folder / _CREATING).unlink()


def versions_json(device: str, threads: int) -> str:
    versions = {"format": 1, "python": platform.python_version(), "device": device}
    versions |= {"threads": threads} | {name: metadata.version(name) for name in _PACKAGES}
    return json.dumps(versions, indent=2) + "\n"
