"""A run folder: creating it, locking it, and the files that make it self-contained."""

import io
import itertools
import json
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
from ruamel.yaml import YAML

from ...agents.checkpoint import read_checkpoint, write_checkpoint
from ...agents.loading import NEWEST, is_path
from ...envs.sheets.model import SHIPPED, load_sheet
from ...formats.errors import InputError
from ...formats.files import user_path, write_atomically
from ..config import SELF_PLAY, Config

CONFIG = "config.yaml"
_CREATING = ".creating"  # here until the config is, so that a start cut short can be made again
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


def create(folder: Path, config: Config, device: str, threads: int) -> None:
    """Write the resolved config, with a copy of each file that it names."""
    write_atomically(folder / _CREATING, "")
    data = config.model_dump(mode="json")
    data["env"]["reward"] = config.reward
    if config.env.sheet not in SHIPPED:
        sheet = load_sheet(config.env.sheet).model_dump(mode="json", exclude_none=True)
        write_atomically(folder / "sheet.yaml", json.dumps(sheet, ensure_ascii=False, indent=1))
        data["env"]["sheet"] = "sheet.yaml"
    data["init"] = config.init and _kept(config.init, folder, "init")
    data["opponent"] = _kept(config.opponent, folder, "opponent")
    data["checks"]["opponent"] = _kept(config.checks.opponent, folder, "check-opponent")
    versions = {"format": 1, "python": platform.python_version(), "device": device}
    versions |= {"threads": threads} | {name: metadata.version(name) for name in _PACKAGES}
    write_atomically(folder / "versions.json", json.dumps(versions, indent=2) + "\n")
    write_atomically(folder / CONFIG, to_yaml(data))
    (folder / _CREATING).unlink()


def to_yaml(data: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.dump(json.loads(json.dumps(data)), text)
    return text.getvalue()


def _kept(agent: str, folder: Path, stem: str) -> str:
    """A name for this agent that will always mean the same: its version, or a copy of it."""
    if agent in SELF_PLAY or not is_path(agent):
        return NEWEST.get(agent, agent)
    checkpoint = read_checkpoint(user_path(agent))
    write_checkpoint(folder / f"{stem}.safetensors", checkpoint)
    return f"{stem}.safetensors"
