"""Errors, warnings and Ctrl-C on the command line."""

import io
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import typer

from ..formats.advice import called_from_shell
from ..formats.errors import InputError, InputWarning, is_users

_SHOW_CURSOR = b"\x1b[?25h"  # A progress bar hides the cursor.


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that bad input prints one line and exits with status 2.

    An error in the user's own code prints its traceback and exits with status 1.
    """

    @wraps(command)
    def run(**options: Any) -> None:
        try:
            with called_from_shell():
                command(**options)
        except Exception as error:
            if is_users(error):
                traceback.print_exc()
                raise typer.Exit(1) from None
            if _is_out_of_memory(error):
                usual = "close other programs, or ask for fewer games or a smaller network"
                advice = " ".join(getattr(error, "__notes__", [usual]))
                print(f"error: out of memory; {advice}", file=sys.stderr)
                raise typer.Exit(1) from None
            if isinstance(error, BrokenPipeError) or not isinstance(error, InputError | OSError):
                raise
            print(f"error: {error}", file=sys.stderr)
            raise typer.Exit(2) from None

    return run


@contextmanager
def terminal() -> Iterator[None]:
    """Within the block, print warnings as one line, and exit at once on Ctrl-C.

    Characters that the output's encoding lacks are printed as escapes.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    usual_show, usual_interrupt = warnings.showwarning, signal.getsignal(signal.SIGINT)

    def show(message: Warning | str, *where: Any, **more: Any) -> None:
        if isinstance(message, InputWarning):
            print(f"warning: {message}", file=sys.stderr)
        else:
            usual_show(message, *where, **more)

    warnings.showwarning = show
    if usual_interrupt is signal.default_int_handler:  # A background job ignores Ctrl-C instead.
        signal.signal(signal.SIGINT, _exit_at_once)
    try:
        yield
    finally:
        warnings.showwarning = usual_show
        signal.signal(signal.SIGINT, usual_interrupt)


def _exit_at_once(*_: Any) -> None:
    """End the process on Ctrl-C.

    Numba's compiler would swallow a `KeyboardInterrupt`, and a normal exit would wait for threads.
    Nothing is lost, because files are replaced in one step, and a training run holds the signal
    back until it has saved.
    """
    try:
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
        sys.stdout.flush()
    finally:
        os._exit(128 + signal.SIGINT)


def _is_out_of_memory(error: Exception) -> bool:
    """Return whether memory ran out. On a CPU, torch reports that as a plain `RuntimeError`."""
    gpu_error = getattr(sys.modules.get("torch"), "OutOfMemoryError", MemoryError)
    on_cpu = isinstance(error, RuntimeError) and "DefaultCPUAllocator" in str(error)
    return on_cpu or isinstance(error, (MemoryError, gpu_error))
