"""Print the tables of docs/speed.md that need two cores. Run it on a quiet machine."""

import os
import statistics
import tempfile
from pathlib import Path

from commands import busy, first_start, seconds_to_win, steps_a_second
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


def quiet_and_busy(cache: Path) -> tuple[float, float]:
    quiet = steps_a_second(cache, "quick")
    with busy(processes=2):
        return quiet, steps_a_second(cache, "quick")


def main(cache: Path) -> None:
    learning, the_rest = first_start(cache)
    times = [seconds_to_win(cache, 0.8, seed) for seed in SEEDS]
    header("", "seconds")
    row("a first `train quick` and `eval`: learning", f"{learning:.0f}")
    row("the same: compiling, importing and evaluating", f"{the_rest:.0f}")
    median = statistics.median(times)
    row("learning until `quick` wins 80% against `greedy`, median of five seeds", f"{median:.0f}")
    print()

    header("steps a second", "measured", "baseline", "ratio")
    rounds = [quiet_and_busy(cache) for _ in range(3)]
    quick, loaded = map(statistics.median, zip(*rounds, strict=True))
    compare("`quick` beside two busy processes, against a quiet machine", loaded, quick)
    batches = {str(n): our_batch("level1", 2, 8192, threads=n) for n in (2, 1)}
    compare("`GameBatch` of 8,192 games on two threads, against one", *rates(batches).values())


with tempfile.TemporaryDirectory() as name:
    main(Path(name))
