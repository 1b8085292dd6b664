"""A worker makes each run from a template, which is a folder with a config and the files it names.

A template leaves the seed open, so all the seeds of a benchmark's entry or a trial share one.
"""

import shutil
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from ...agents.checkpoint import LATEST
from ...formats.code_hashes import module_hash
from ...formats.errors import InputError, is_users
from ...formats.shared_code import pack_code, unpack_code
from ..api import train
from ..config.files import StoredConfig
from ..config.model import CONFIG
from ..config.resolving import load_config
from ..results import TrainResult
from ..runs.first_files import config_and_copies
from ..runs.loop import Callback
from .identity import device_for
from .storage import write_files


@dataclass(frozen=True)
class WorkersCode:
    """Holds the user's code that a job needs, in a form that can be sent to a worker."""

    names: tuple[str, ...]
    packed: str  # This carries the classes that a worker cannot import, such as a notebook's.
    module_hashes: dict[str, str]

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        """Take a snapshot of the code with these names, as it is now."""
        names = tuple(names)
        modules = {name.partition(":")[0] for name in names}
        return cls(names, pack_code(names), {module: module_hash(module) for module in modules})

    def install(self) -> None:
        """Make the code available in this process, and refuse a module that is not the same."""
        for module, expected in self.module_hashes.items():
            _require_same(module, expected)
        unpack_code(self.packed)


@cache
def _require_same(module: str, expected: str) -> None:
    """Refuse a module whose source does not have the expected hash.

    A process keeps a module once it has imported it, so a check that passed is not repeated.
    """
    if module_hash(module) != expected:
        raise InputError(
            f"the module {module} was edited after the work started, or this worker cannot find "
            "the same copy of it"
        )


class Failure(NamedTuple):
    """Says in one line why a job failed. The traceback is None if that line is enough."""

    error: str
    trace: str | None = None

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Describe an exception in text that is short enough to store and can be encoded."""
        line, trace = str(error), ""
        if not isinstance(error, InputError) or is_users(error):
            line = f"{type(error).__name__}: {error}"
            trace = "".join(traceback.format_exception(error))
        line, trace = (text.encode(errors="replace").decode() for text in (line, trace))
        return cls(" ".join(line.split())[:500], trace[-9000:] or None)


def train_from_template(
    template: Path,
    folder: Path,
    overrides: dict[str, Any],
    code: WorkersCode,
    callback: Callback | None = None,
) -> TrainResult:
    """Make a run in `folder` from the template's config and `overrides`, or resume that run."""
    code.install()
    options: dict[str, Any] = {"code": code.names, "progress": False, "callback": callback}
    if not (folder / CONFIG).exists():
        config = StoredConfig(template / CONFIG)
        overrides = overrides | {"device": device_for(load_config(config, (), code.names))}
        if not (folder / LATEST).exists():
            # Nothing here can be resumed. At most, a start that failed has left some files.
            shutil.rmtree(folder, ignore_errors=True)
            return train(config, overrides, out=folder, **options)
        # The run has lost its config but not its checkpoint, so the config is written again.
        write_files(folder, config_and_copies(load_config(config, overrides, code.names)))
    return train(resume=folder, **options)
