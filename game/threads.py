"""Threads for kernels, which release the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

MAX_THREADS = 256


@cache
def thread_pool(threads: int) -> ThreadPoolExecutor:
    """Threads that live on, so that they start at once and keep their caches."""
    return ThreadPoolExecutor(threads, thread_name_prefix="echt-spitze")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=thread_pool.cache_clear)  # a fork copies no threads


def in_parts(work: Callable[[slice], None], rows: int, threads: int) -> None:
    """Split `rows` evenly, and do the parts at once. The caller's thread takes the first."""
    size = -(-rows // threads)
    later = range(size, rows, size)
    others = [thread_pool(threads - 1).submit(work, slice(row, row + size)) for row in later]
    work(slice(size))
    for other in others:
        other.result()
