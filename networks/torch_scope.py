"""Keeping PyTorch's global state apart from the caller's."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

_SEEDING = threading.RLock()


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed torch's global generators of the CPU and `device` for a block, then put them back.

    All threads share those generators, so only one at a time is in such a block.
    """
    on = torch.device(device)
    gpus = [] if on.type == "cpu" else [on]
    with _SEEDING, torch.random.fork_rng(gpus, device_type=on.type):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            state = torch.Generator(gpu).manual_seed(seed).get_state()
            torch.get_device_module(gpu).set_rng_state(state, gpu)
        yield
