"""Replay work as a CUDA graph, after checking that the replay does what the work does.

A graph replays its kernels and no Python. It reads and writes the tensors that it was recorded
with, and every Python number in it keeps the value that it had then.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from ...formats.errors import InputError
from . import driver
from .driver import Work

MAX_GRAPHS = 4  # Each keeps its memory. Work in further shapes or modes is not recorded.
_TOLERANCE = 0.02  # A GPU adds in any order, and bfloat16 has three digits.


class Recorded:
    """A function from tensors to tensors, recorded once for each `key` and shape of arguments.

    Args:
        what: The work's name in errors.
        work: The function. Besides its arguments it may read tensors that stay in place.
        enabled: With False, calls go straight to `work`.
    """

    def __init__(self, what: str, work: Callable[..., Sequence[Tensor]], enabled: bool) -> None:
        self.what, self.work, self._room = what, work, MAX_GRAPHS * enabled
        self._graphs: dict[Hashable, tuple[list[Tensor], list[Tensor], Work]] = {}

    def __call__(
        self, *arguments: Tensor, key: Hashable = (), state: Sequence[Tensor] = ()
    ) -> list[Tensor]:
        """Return the work's results, as new tensors.

        `key` stands for the Python values that the work depends on, and `state` lists the tensors
        that it changes.
        """
        key = key, *(each.shape for each in arguments), *(each.data_ptr() for each in state)
        if key not in self._graphs:
            if len(self._graphs) >= self._room:
                return list(self.work(*arguments))
            self._graphs[key] = self._record([each.clone() for each in arguments], state)
        inputs, outputs, replay = self._graphs[key]
        copy_into(inputs, arguments)
        replay()
        return [each.clone() for each in outputs]

    def _record(self, inputs: list[Tensor], state: Sequence[Tensor]) -> Any:
        outputs: list[Tensor] = []

        def run() -> None:
            outputs[:] = self.work(*inputs)

        (replay,) = record(self.what, [run], lambda: outputs, [*inputs, *state])
        return inputs, outputs, replay


def record(
    what: str,
    works: Sequence[Work],
    results: Callable[[], Sequence[Tensor]],
    state: Sequence[Tensor],
) -> list[Work]:
    """Return a replay of each of `works`, or raise if the replays give other results.

    The tensors in `state` and the random generators are left as they were.
    """

    def trial(calls: Sequence[Work]) -> list[Tensor]:
        with _undone(state) as before:
            for call in calls:
                call()
            changes = (_change(now.detach(), old) for now, old in zip(state, before, strict=True))
            return [*(each.detach().clone() for each in results()), *changes]

    expected, advice = trial(works), "Turn CUDA graphs off with the key gpu.graphs=false"
    try:
        with _undone(state):
            replays = driver.capture(works)
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        raise InputError(f"{what} cannot be recorded: {error}. {advice}") from error
    if not all(map(_agree, trial(replays), expected)):
        raise InputError(f"{what} gives other results when it is recorded. {advice}")
    return replays


def copy_into(targets: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    if targets:
        with torch.no_grad():
            torch._foreach_copy_([*targets], [*sources])


@contextmanager
def _undone(state: Sequence[Tensor]) -> Iterator[list[Tensor]]:
    """Yield a copy of `state`, and put it and the random generators back afterwards."""
    before, device = [each.detach().clone() for each in state], state[0].device
    with torch.random.fork_rng([device] * (device.type == "cuda")):
        yield before
    copy_into([each.data for each in state], before)  # Autograd need not know of it.


def _change(now: Tensor, before: Tensor) -> Tensor:
    """Return a tensor's change, which for a weight is far smaller than the tolerance."""
    return now - before if now.is_floating_point() else now.clone()


def _agree(found: Tensor, expected: Tensor) -> bool:
    if not found.is_floating_point():  # Two actions may be tied but for rounding.
        return bool((found != expected).sum() <= _TOLERANCE * found.numel())
    # A masked logit would outweigh all others, and a NaN is reported elsewhere.
    found, expected = (each.where(each.abs() < 1e8, 0) for each in (found, expected))
    return bool((found - expected).norm() <= _TOLERANCE * expected.norm() + 1e-6)
