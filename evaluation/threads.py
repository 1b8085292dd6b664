"""How many threads to use."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..formats.errors import whole_number
from ..game.threads import MAX_THREADS

_outside: dict[int, int] = {}  # for each thread in a `torch_threads` block: the count outside it
_lock = threading.Lock()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count(threads: int | None = None, most_cores: int = MAX_THREADS) -> int:
    """The count that was asked for, or else `OMP_NUM_THREADS`, or else one for each core."""
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # it may be a list
    if outermost.isdecimal() and int(outermost) > 0:
        return min(int(outermost), MAX_THREADS)
    return min(available_cores(), most_cores)


@contextmanager
def torch_threads(threads: int | None = None) -> Iterator[None]:
    """Set torch's threads for a block; without a count, to what they are outside all such blocks.

    Sums depend on the count in their last bits, and a new thread inherits whichever was set last.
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
