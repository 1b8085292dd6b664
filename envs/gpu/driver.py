"""The only code that needs a real GPU. Tests on a CPU replace these functions."""

import gc
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor

Work = Callable[[], object]


def is_gpu(device: str) -> bool:
    return torch.device(device).type == "cuda"


def has_kernels() -> bool:
    """Return whether the extra `gpu` is installed."""
    return find_spec("numba_cuda") is not None


def has_bfloat16(device: str) -> bool:
    return torch.cuda.get_device_capability(device) >= (8, 0)


def current(device: torch.device | str) -> AbstractContextManager[Any]:
    """Make a GPU the one that streams, graphs and Numba use."""
    return torch.cuda.device(device) if torch.device(device).type == "cuda" else nullcontext()


def pinned(tensor: Tensor) -> Tensor:
    """Return a copy in host memory that the GPU can read while the CPU goes on."""
    return tensor.pin_memory()


def capture(works: Sequence[Work]) -> list[Work]:
    """Warm some functions up, record each as a CUDA graph, and return the graphs' replays.

    The graphs share their memory, so they must be replayed in the order of `works`.
    """
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for work in 2 * [*works]:
            work()
    torch.cuda.current_stream().wait_stream(side)
    graphs, memory = [torch.cuda.CUDAGraph() for _ in works], torch.cuda.graph_pool_handle()
    collects = gc.isenabled()
    gc.collect()
    gc.disable()  # Freeing an old graph during a capture would spoil that capture.
    try:
        for graph, work in zip(graphs, works, strict=True):
            with torch.cuda.graph(graph, memory, side):
                work()
    finally:
        if collects:
            gc.enable()
    return [graph.replay for graph in graphs]


def for_kernels(data: Tensor | np.ndarray, dtype: np.dtype | None = None) -> Any:
    """Return a kernel's argument: a tensor's memory, perhaps as records, or a copy of an array."""
    from numba import cuda

    if isinstance(data, np.ndarray):
        return cuda.to_device(data.copy())
    array = cuda.as_cuda_array(data, sync=False)
    return array if dtype is None else array.view(dtype)


def launch(kernel: Any, blocks: int, threads: int, *arguments: Any) -> None:
    """Run a Numba kernel on PyTorch's current stream."""
    from numba import cuda

    handle = torch.cuda.current_stream().cuda_stream
    stream = cuda.external_stream(handle) if handle else cuda.legacy_default_stream()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Grid size")  # Numba warns of any small batch.
        kernel[blocks, threads, stream](*arguments)
