"""A run folder: choosing it, locking it and creating it."""

import itertools
import json
import os
import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

import filelock
import llvmlite.binding
import torch

from ...agents.checkpoint import BEST, LATEST, read_checkpoint
from ...formats.errors import InputError
from ...formats.files import shell_command, user_path, write_atomically
from ..config import CONFIG
from .metrics import CSV

VERSIONS = "versions.json"
_CREATING = ".creating"  # marks a folder whose config is not written yet, so it may be reused
_PACKAGES = ("echt-spitze", "torch", "numpy", "numba", "gymnasium", "stable-baselines3")


def chosen(out: str | os.PathLike[str] | None, stem: str) -> Path:
    """The folder that the caller named, or else the first free `runs/stem-N`, which it creates."""
    if out is not None:
        return user_path(out)
    try:
        Path("runs").mkdir(exist_ok=True)
        for number in itertools.count(1):
            with suppress(FileExistsError):  # of two processes, only one can create it
                (folder := Path("runs", f"{stem}-{number}")).mkdir()
                break
    except OSError as error:
        raise InputError(f"runs: cannot write there: {error.strerror}") from None
    return folder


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


def require_nothing_learnt(folder: Path) -> None:
    """A run without its latest checkpoint may start again only if that overwrites no progress."""
    best, metrics = folder / BEST, folder / CSV
    logged = metrics.exists() and len(metrics.read_bytes().splitlines()) > 2  # the header, step 0
    if logged or (best.exists() and read_checkpoint(best).step > 0):
        start = [f"init={best}"] if best.exists() else []
        raise InputError(
            f"{folder}: {LATEST} is missing, and starting again here would overwrite the run's "
            f"results. Put it back, or start a new run with: "
            + shell_command("echt-spitze", "train", folder / CONFIG, *start)
        )


def resume_command(command: str, folder: Path, code: Iterable[str] = ()) -> str:
    allowed = [word for name in code for word in ("--code", name)]
    return shell_command("echt-spitze", command, "--resume", folder, *allowed)


def create(folder: Path, files: Mapping[str, bytes | str]) -> None:
    """Write a run's first files, in their order. The config must be the last."""
    write_atomically(folder / _CREATING, "")
    for name, content in files.items():
        write_atomically(folder / name, content)
    (folder / _CREATING).unlink()


def versions_json(device: str, threads: int) -> str:
    versions = {"format": 1, "python": platform.python_version(), "device": device}
    versions |= {"threads": threads} | {name: metadata.version(name) for name in _PACKAGES}
    versions |= {"system": platform.platform(), "cpu": llvmlite.binding.get_host_cpu_name()}
    if device.startswith("cuda"):
        versions["gpu"] = torch.cuda.get_device_name(device)
    return json.dumps(versions, indent=2) + "\n"
