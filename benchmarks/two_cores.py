"""Print the tables of docs/speed.md that need two cores, or the first release to compare with.

Run it in a git checkout, on a quiet machine.
"""

import io
import os
import statistics
import subprocess
import tarfile
import tempfile
from pathlib import Path

from commands import Release, busy, compiling_seconds, seconds_to_win, steps_a_second
from environments import our_batch
from tables import header, row
from timing import rates

FIRST_RELEASE = "9e82b7e"
SEEDS = range(100, 105)  # no tuning uses them

if hasattr(os, "sched_setaffinity"):  # commands inherit it
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
else:
    print("This system cannot pin processes to two cores, so the busy rows say little.")


def compare(name: str, ours: float, other: float) -> None:
    row(name, f"{ours:,.0f}", f"{other:,.0f}", f"{ours / other:.2f}")


def checked_out(commit: str, folder: Path) -> Release:
    root = Path(__file__).parent.parent
    archive = subprocess.check_output(["git", "archive", commit], cwd=root)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / "echt_spitze", filter="data")
    return Release(folder / "cache", folder)


def main(today: Release, first: Release) -> None:
    header("", "now", "first release", "ratio")
    compiling = compiling_seconds(today), compiling_seconds(first)
    compare("seconds of compiling at the first start of `train quick`", *compiling)
    times = [[seconds_to_win(each, 0.8, seed) for each in (today, first)] for seed in SEEDS]
    means = map(statistics.mean, zip(*times, strict=True))
    compare("seconds for `ppo` to win 80% against `greedy`, mean of five seeds", *means)
    rounds = [quick_rates(today, first) for _ in range(3)]
    alone, old, paired, loaded = map(statistics.median, zip(*rounds, strict=True))
    compare("steps a second of `train quick`", alone, old)
    print()

    header("steps a second", "measured", "baseline", "ratio")
    compare("`train quick` beside two busy processes", loaded, alone)
    compare("`train quick` beside another", paired, alone)
    batches = {str(n): our_batch("level1", 2, 8192, threads=n) for n in (2, 1)}
    compare("`GameBatch` of 8,192 games on two threads", *rates(batches).values())


def quick_rates(today: Release, first: Release) -> list[float]:
    found = [steps_a_second(today), steps_a_second(first), steps_a_second(today, runs=2)]
    with busy(processes=2):
        return [*found, steps_a_second(today)]


with tempfile.TemporaryDirectory() as name:
    main(Release(Path(name, "cache")), checked_out(FIRST_RELEASE, Path(name, "first")))
