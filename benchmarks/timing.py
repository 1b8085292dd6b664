"""Time several pieces of work fairly against each other."""

import statistics
import time
from collections.abc import Callable

Stepper = Callable[[], int]  # Works for a moment, and returns the steps taken.


def rates(
    steppers: dict[str, Stepper],
    turns: int = 7,
    seconds: float = 0.4,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Return each stepper's median rate. They take turns, so that all meet the same load."""
    samples: dict[str, list[float]] = {name: [] for name in steppers}
    for step in steppers.values():
        step()  # The first call compiles, so it is not timed.
    for _ in range(turns):
        for name, step in steppers.items():
            done, started = 0, clock()
            while (spent := clock() - started) < seconds:
                done += step()
            samples[name].append(done / spent)
    return {name: statistics.median(values) for name, values in samples.items()}
