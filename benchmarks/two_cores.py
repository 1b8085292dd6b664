"""Print the tables of docs/speed.md that need two cores. Run it on a quiet machine."""

import os
import statistics
import tempfile
from pathlib import Path

from commands import busy, compiling_seconds, seconds_to_win, steps_a_second
from environments import our_batch
from tables import header, row
from timing import rates

SEEDS = range(100, 105)  # No tuning uses these seeds.

if hasattr(os, "sched_setaffinity"):  # The commands that this script starts inherit the two cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
else:
    print("This system cannot pin processes to two cores, so the busy rows say little.")


def compare(name: str, ours: float, other: float) -> None:
    row(name, f"{ours:,.0f}", f"{other:,.0f}", f"{ours / other:.2f}")


def quick_rates(cache: Path) -> list[float]:
    """Return the rate of `train quick` alone, beside a second run, and beside busy processes."""
    found = [steps_a_second(cache), steps_a_second(cache, runs=2)]
    with busy(processes=2):
        return [*found, steps_a_second(cache)]


def main(cache: Path) -> None:
    header("", "seconds")
    row("compiling at the first start of `train quick`", f"{compiling_seconds(cache):.0f}")
    mean = statistics.mean(seconds_to_win(cache, 0.8, seed) for seed in SEEDS)
    row("learning until `ppo` wins 80% against `greedy`, mean of five seeds", f"{mean:.0f}")
    print()

    header("steps a second", "measured", "baseline", "ratio")
    rounds = [quick_rates(cache) for _ in range(3)]
    alone, paired, loaded = map(statistics.median, zip(*rounds, strict=True))
    compare("`train quick` beside two busy processes", loaded, alone)
    compare("`train quick` beside another", paired, alone)
    batches = {str(n): our_batch("level1", 2, 8192, threads=n) for n in (2, 1)}
    compare("`GameBatch` of 8,192 games on two threads", *rates(batches).values())


with tempfile.TemporaryDirectory() as name:
    main(Path(name))
