"""Set the number of PyTorch's threads for a block of code."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

_for_playing = ContextVar("for_playing", default=1)
# For each Python thread inside a `torch_threads` block, this has the number that applies outside.
_outside: dict[int, int] = {}
_lock = threading.Lock()


@contextmanager
def playing(threads: int | None = None) -> Iterator[None]:
    """Give PyTorch `threads` threads for playing: by default an outer block's number, or one.

    PyTorch's threads spin while they wait for each other, which makes a match many times slower if
    another program is busy. Each change of the number takes time, so put a block around many moves.
    """
    wanted, torch = threads or _for_playing.get(), sys.modules.get("torch")
    token = _for_playing.set(wanted)
    try:
        is_set = torch is None or torch.get_num_threads() == wanted
        with nullcontext() if is_set else torch_threads(wanted):
            yield
    finally:
        _for_playing.reset(token)


@contextmanager
def torch_threads(threads: int | None = None) -> Iterator[None]:
    """Let PyTorch use `threads` threads in a block, and then restore the number that it had.

    Without `threads`, the block gets the number that applies outside all such blocks. This matters
    because the last bits of a sum depend on the number, and a new Python thread inherits whichever
    number was set last.
    """
    torch, me = sys.modules.get("torch"), threading.get_ident()
    if torch is None:
        yield
        return
    with _lock:
        before, is_outermost = torch.get_num_threads(), me not in _outside
        if is_outermost:
            before = _outside[me] = next(iter(_outside.values()), before)
        torch.set_num_threads(threads or before)
    try:
        yield
    finally:
        with _lock:
            torch.set_num_threads(before)
            if is_outermost:
                del _outside[me]
