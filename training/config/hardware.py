"""This module chooses the device and the number of threads for a run."""

import torch

from ...formats.errors import InputError, brief
from ...game.threads import thread_count

MOST_CORES = 4  # By default a run uses no more cores, because our batches are too small for more.


def chosen_device(name: str) -> str:
    """Return the device that a config's `device` means, after checking that it works."""
    if name == "auto":  # Apple's MPS is never chosen, as it lacks operations that learners use.
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"device: cannot use {brief(name)}: {cause}") from None
    return name


def threads_for_playing(asked: int | None) -> int:
    """Return how many threads share a run's work. `asked` is the config's `threads`."""
    return thread_count(asked, MOST_CORES)


def threads_for_torch(asked: int | None, is_our_network: bool) -> int:
    """Return the number of PyTorch's threads.

    Our own networks get one, because our learners share out whole shards of a batch instead.
    """
    return 1 if is_our_network else thread_count(asked, MOST_CORES)
