"""Run compiled functions, which release the GIL, on several threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from ..formats.errors import whole_number

MAX_THREADS = 256


def available_cores() -> int:
    """Return how many cores this process may use, by its affinity and its container's quota."""
    from loky import cpu_count

    return int(cpu_count())


def thread_count(threads: int | None = None, most_cores: int = MAX_THREADS) -> int:
    """Return `threads` if given, or else `OMP_NUM_THREADS`, or else the cores up to a limit."""
    if threads is not None:
        return whole_number("threads", threads, 1, MAX_THREADS)
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # It may be a list.
    if outermost.isdecimal() and int(outermost) > 0:
        return min(int(outermost), MAX_THREADS)
    return min(available_cores(), most_cores)


@cache
def executor(threads: int, set_up: Callable[[], None] | None = None) -> ThreadPoolExecutor:
    """Return a shared executor. Its threads stay alive, so later work starts without delay.

    Each of its threads calls `set_up` before it does any work.
    """
    return ThreadPoolExecutor(threads, "echt-spitze", set_up)


if hasattr(os, "register_at_fork"):
    # A forked child inherits none of the threads, so it must make its own executors.
    os.register_at_fork(after_in_child=executor.cache_clear)


def in_parts(work: Callable[[slice], None], rows: int, threads: int) -> None:
    """Split `rows` rows into equal slices, and call `work` on all slices in parallel.

    The calling thread works on the first slice.
    """
    size = -(-rows // threads)
    later = range(size, rows, size)
    others = [executor(threads - 1).submit(work, slice(row, row + size)) for row in later]
    work(slice(size))
    for other in others:
        other.result()
