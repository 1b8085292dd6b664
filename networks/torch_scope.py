"""Isolate building, training and playing from the caller's PyTorch settings.

Importing this module does not import PyTorch.
"""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

_seeding = threading.RLock()
_bookkeeping = threading.Lock()
_callers_dtype: dict[int, Any] = {}  # An entry for each thread that is inside a scope.


@contextmanager
def torch_scope(seed: int | None = None, device: str = "cpu") -> Iterator[None]:
    """Give a block PyTorch's usual global state, and restore the caller's state afterwards.

    Inside the block, new tensors are float32 and on the CPU, gradients are on, and autocast is
    off. If PyTorch has not been imported, nobody has changed its state and the scope does nothing.

    Args:
        seed: Seeds the global generators of PyTorch, NumPy and `random` for the block. All threads
            share those, so only one thread at a time can be inside a seeded block, and it must not
            wait for another thread that needs one.
        device: The device whose generator is seeded beside the CPU's.
    """
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    with ExitStack() as stack:
        stack.enter_context(_float32(torch))
        if torch.is_inference_mode_enabled():
            stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        for device_type in ("cpu", "cuda"):
            if torch.is_autocast_enabled(device_type):
                stack.enter_context(torch.autocast(device_type, enabled=False))
        if torch.get_default_device().type != "cpu":  # The context slows every operation down.
            stack.enter_context(torch.device("cpu"))
        if seed is not None:
            stack.enter_context(_seeded(torch, seed, device))
        yield


@contextmanager
def _float32(torch: Any) -> Iterator[None]:
    """Make float32 the default dtype. Threads share it, so the last one to leave restores it."""
    me = threading.get_ident()
    with _bookkeeping:
        before, is_outermost = torch.get_default_dtype(), me not in _callers_dtype
        if is_outermost:
            before = _callers_dtype[me] = next(iter(_callers_dtype.values()), before)
        torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        with _bookkeeping:
            if is_outermost:
                del _callers_dtype[me]
            if not (is_outermost and _callers_dtype):
                torch.set_default_dtype(before)


@contextmanager
def _seeded(torch: Any, seed: int, device: str) -> Iterator[None]:
    on = torch.device(device)
    gpus = [] if on.type == "cpu" else [on]
    with _seeding, torch.random.fork_rng(gpus, device_type=on.type):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            state = torch.Generator(gpu).manual_seed(seed).get_state()
            torch.get_device_module(gpu).set_rng_state(state, gpu)
        of_numpy, of_random = np.random.get_state(), random.getstate()
        np.random.seed(seed % 2**32)
        random.seed(seed)
        try:
            yield
        finally:
            np.random.set_state(of_numpy)
            random.setstate(of_random)
