"""Write files so that neither a failure nor a mistyped name destroys an old file."""

import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import InputError, is_users, warn
from .paths import exists, user_path

_REPLACE_TRIES = 30
_REWRITE = "close it there. If the work has ended by then, resuming it writes the file"


def output_path(
    name: str | os.PathLike[str],
    suffixes: Collection[str],
    is_ours: Callable[[bytes], bool] | None = None,
) -> Path:
    """Check a user's name for an output file. Call this before the slow work.

    A new file may have any name. An existing file may be replaced only if it is of the kind that
    will be written: it is empty, its name ends in one of `suffixes` (such as ".csv"), or `is_ours`
    returns True for its first 4 KiB. Symbolic links are followed, and their target is returned.
    """
    path = Path(os.path.realpath(user_path(name)))
    if exists(path) and not path.is_file():
        raise InputError(f"{name}: this is not a file")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"{name}: cannot write it: its folder is missing or read-only")
    if exists(path) and path.suffix.lower() not in suffixes:
        with reporting_failed_writes(name), path.open("rb") as file:
            start = file.read(4096)
        if start and not (is_ours and is_ours(start)):
            raise InputError(
                f"{name}: it exists and is not a {' or '.join(suffixes)} file, so it was left "
                "alone; choose another name"
            )
    return path


@contextmanager
def reporting_failed_writes(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn an `OSError` in the block, such as a full disk, into one line that names `path`."""
    try:
        yield
    except OSError as error:
        if is_users(error):
            raise
        raise InputError(f"{path}: cannot write it: {error.strerror or error}") from None


def write_atomically(path: Path, data: bytes | str, *, derived: bool = False) -> None:
    """Replace the content of `path` atomically, as `replacing` does."""
    with replacing(path, derived=derived) as file:
        file.write(data.encode() if isinstance(data, str) else data)


@contextmanager
def replacing(path: Path, *, derived: bool = False) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` when the block ends without an error.

    If anything fails, `path` keeps its old content and the temporary file is removed.

    Windows cannot replace a file that another program has open. That gives only a warning for a
    `derived` file, which resuming writes again. Any other file is retried for a few seconds.
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        with reporting_failed_writes(path):
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _replace(partial, path, derived)
    finally:
        with suppress(OSError):  # Already gone after a successful write.
            partial.unlink()


def _replace(partial: Path, path: Path, derived: bool) -> None:
    for tries_left in reversed(range(_REPLACE_TRIES)):
        try:
            partial.replace(path)
            return
        except PermissionError:
            if derived:
                warn(f"{path}: not updated while another program has it open; {_REWRITE}")
                return
            if not tries_left:
                raise
            time.sleep(0.1)
