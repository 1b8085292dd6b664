"""Timing several things fairly against each other."""

import statistics
import time
from collections.abc import Callable

Stepper = Callable[[], int]  # works for a moment, and returns how much it did


def rates(steppers: dict[str, Stepper], turns: int = 7, seconds: float = 0.4) -> dict[str, float]:
    """The median rate of each stepper. They take turns, so that all meet the same machine."""
    samples: dict[str, list[float]] = {name: [] for name in steppers}
    for step in steppers.values():
        step()  # compiles
    for _ in range(turns):
        for name, step in steppers.items():
            done, started = 0, time.perf_counter()
            while (spent := time.perf_counter() - started) < seconds:
                done += step()
            samples[name].append(done / spent)
    return {name: statistics.median(values) for name, values in samples.items()}
