"""Word advice as a shell command or as Python, to suit the caller."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from .users_code import is_given_as_object

_in_shell = ContextVar("in_shell", default=False)


@contextmanager
def called_from_shell() -> Iterator[None]:
    """Make `advice` choose shell commands inside this block. Elsewhere it chooses Python."""
    token = _in_shell.set(True)
    try:
        yield
    finally:
        _in_shell.reset(token)


def advice(*, shell: str, python: str) -> str:
    """Return `shell` inside a command, and `python` inside a call from Python."""
    return shell if _in_shell.get() else python


def how_to_resume(command: str, folder: Path, code: Iterable[str] = ()) -> str:
    """Return the command or the Python call that resumes the work in `folder`.

    `command` is the name that the command and the function share, such as "train". `code` names
    the user's code that the work needs.
    """
    names = list(code)
    options = [word for name in names for word in ("--code", name)]
    not_yet_allowed = [name for name in names if not is_given_as_object(name)]
    keyword = f", code={not_yet_allowed}" if not_yet_allowed else ""
    return advice(
        shell=shell_command("echt-spitze", command, "--resume", folder, *options),
        python=f"{command}(resume={str(folder)!r}{keyword})",
    )


def shell_command(*words: str | Path) -> str:
    """Return a command that the user can paste. Both shells of Windows accept double quotes."""
    if sys.platform != "win32":
        return shlex.join(map(str, words))
    return " ".join(w if re.fullmatch(r"[\w=:./\\-]+", w) else f'"{w}"' for w in map(str, words))
