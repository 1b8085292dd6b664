"""Count the steps and the seconds that a run spends on learning."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

from ...agents.contracts import OVERRUN
from ..config.model import Config


def _cpu_time() -> float:
    """Return the CPU time of this process's threads, and of its ended child processes."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


class Stopwatch(event.Listener):
    """The time since construction, less the time that Numba spends compiling."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock, self._started = clock, clock()
        self._depth, self._paused_at = 0, 0.0  # The compiler takes its lock recursively.

    def on_start(self, _: object) -> None:
        if not self._depth:
            self._paused_at = self._clock()
        self._depth += 1

    def on_end(self, _: object) -> None:
        if self._depth == 1:
            self._started += self._clock() - self._paused_at
        self._depth = max(self._depth - 1, 0)

    @property
    def seconds(self) -> float:
        return (self._paused_at if self._depth else self._clock()) - self._started


class Budget:
    """How much of a run is done, and whether a call of `learn` should stop early.

    Only plain data, so that an algorithm can copy or pickle the `Task` that refers to it.
    """

    def __init__(self, config: Config) -> None:
        self.steps, self.seconds = config.steps, config.seconds
        self.signals: list[int] = []  # The stop signals that have arrived.
        self._clock = _cpu_time if config.clock == "cpu" else time.perf_counter
        self._before, self._stopwatch = (0, 0.0), Stopwatch(self._clock)

    def progress(self, steps: float, seconds: float) -> float:
        """Return the share of the budget, from 0 to 1, that these steps and seconds use."""
        return min(seconds / self.seconds if self.seconds else steps / self.steps, 1.0)

    @contextmanager
    def spending(self, steps: int, seconds: float) -> Iterator[Stopwatch]:
        """Time one call of `learn`, in a run that has already spent these steps and seconds."""
        self._before, self._stopwatch = (steps, seconds), Stopwatch(self._clock)
        with event.install_listener("numba:compiler_lock", self._stopwatch):
            yield self._stopwatch

    def fit(self, steps: int) -> int:
        """Return how many of `steps` the current call of `learn` should take."""
        before = self._before[0]
        overruns = before and not self.seconds and before + steps > self.steps * (1 + OVERRUN)
        return self.steps - before if overruns else steps

    def should_stop(self, steps: int = 0) -> bool:
        """Return whether the current call of `learn`, which has taken `steps`, should return."""
        steps_before, seconds_before = self._before
        spent = self.progress(steps_before + steps, seconds_before + self._stopwatch.seconds)
        return spent >= 1 or bool(self.signals)
