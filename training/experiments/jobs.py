"""Jobs: the units of work that a worker runs, each ending in an outcome or a `Failure`."""

import re
import traceback
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from ...formats.errors import InputError, is_users
from ...formats.shared_code import CodeSnapshot, OtherCode

# The folders of an absolute path, which may have spaces only if it is in quotes.
_FOLDERS = re.compile(
    r"""(?<=["'])(?:[A-Za-z]:|~)?[\\/][^"'\n]*[\\/]"""
    r"""|(?<![^\s(=])(?:[A-Za-z]:)?[\\/](?:[^\s\\/]+[\\/]+)+"""
)


class Failure(NamedTuple):
    """Why a job failed.

    Attributes:
        error: The cause, in one line.
        trace: The traceback, or None if that line is enough.
        is_fatal: Whether every other job would fail too, so that the experiment must end.
    """

    error: str
    trace: str | None = None
    is_fatal: bool = False

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Describe an exception in text that is short enough to store and can be encoded."""
        line, trace = str(error), ""
        if not isinstance(error, InputError) or is_users(error):
            line = f"{type(error).__name__}: {error}"
            trace = "".join(traceback.format_exception(error))
        line, trace = (text.encode(errors="replace").decode() for text in (line, trace))
        return cls(" ".join(line.split())[:500], trace[-9000:] or None, type(error) is OtherCode)

    def as_stored(self) -> dict[str, Any]:
        """Return the fields of a failed job's record, without the folders of this machine."""
        error, trace = (_FOLDERS.sub(".../", text) for text in (self.error, self.trace or ""))
        return {"status": "failed", "error": error, "trace": trace or None}


@dataclass(frozen=True)
class Job(ABC):
    """All that a worker needs for one piece of work. It is sent as a pickle.

    A job continues from whatever its folder holds, so running it again resumes it.

    Attributes:
        template: The folder that it reads its config, sheets and checkpoints from.
        folder: The folder that it writes.
        code: The code that it runs.
    """

    template: Path
    folder: Path
    code: CodeSnapshot

    @property
    def device(self) -> str:
        """The PyTorch device that it trains on."""
        return "cpu"

    @abstractmethod
    def run(self) -> Any:
        """Do the work, and return its outcome."""

    def __call__(self) -> Any:
        """Return the job's outcome or its `Failure`. Ctrl-C and SIGTERM are raised."""
        try:
            self.code.install()
            return self.run()
        except Exception as error:
            return Failure.of(error)
