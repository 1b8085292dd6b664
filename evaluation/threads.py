"""This module sets the number of PyTorch's threads for a block of code."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from ..agents.adapters import UserAgent
from ..agents.base import Agent

# For each Python thread inside a `torch_threads` block, this has the number that applies outside.
_outside: dict[int, int] = {}
_lock = threading.Lock()


def torch_threads_for(agents: Sequence[Agent], threads: int | None) -> AbstractContextManager[None]:
    """Return the `torch_threads` of a match. It has one thread unless a user's code plays.

    Our networks gain little from more threads. PyTorch's threads also spin while they wait for each
    other, which makes a match many times slower if another program is busy.
    """
    has_users_code = any(
        isinstance(agent, UserAgent) or (agent.weights and agent.weights.facts.is_users)
        for agent in agents
    )
    return torch_threads(threads if has_users_code else 1)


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
