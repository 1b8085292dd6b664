"""How many threads to use."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..game.threads import available_cores, thread_count

__all__ = ["available_cores", "thread_count", "torch_threads"]

_outside: dict[int, int] = {}  # for each thread in a `torch_threads` block: the count outside it
_lock = threading.Lock()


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
