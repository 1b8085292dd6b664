"""Delay Ctrl-C and SIGTERM until the work can be saved."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Stopped(KeyboardInterrupt):
    """Raised once stopped work is saved. Its message says how to resume."""

    def __init__(self, message: str, signal_number: int = signal.SIGINT) -> None:
        super().__init__(message)
        self.signal_number = signal_number


class _Holder:
    """A handler that records signals, and interrupts the program at the third."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self.interrupt = signal.getsignal(signal.SIGINT)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self.received.append(number)
        if len(self.received) > 2:  # `make` and `timeout` can deliver one request twice.
            if callable(self.interrupt):
                self.interrupt(signal.SIGINT, frame)
            raise KeyboardInterrupt


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Collect Ctrl-C and SIGTERM in a list instead of acting on them."""
    holder = _Holder()
    in_main_thread = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {number: signal.signal(number, holder) for number in numbers}
    try:
        yield holder.received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)


def _around_fork(mask: int, in_child: bool = False) -> None:
    """Let SIGTERM end a forked child, since that is how a user's process pool ends its workers.

    SIGTERM is blocked during the fork. Otherwise, one that arrived before the child had reset its
    handler would be lost.
    """
    if isinstance(signal.getsignal(signal.SIGTERM), _Holder):
        if in_child:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(mask, [signal.SIGTERM])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _around_fork(signal.SIG_BLOCK),
        after_in_parent=lambda: _around_fork(signal.SIG_UNBLOCK),
        after_in_child=lambda: _around_fork(signal.SIG_UNBLOCK, in_child=True),
    )
