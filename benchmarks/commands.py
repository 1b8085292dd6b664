"""Timing `echt-spitze train` in a process of its own, as today's code or an earlier release."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

_MAIN = """
from numba.core import event
from echt_spitze.app.cli import main

with event.install_timer("numba:compiler_lock", lambda seconds: print("\\n", seconds)):
    try:
        main()
    except SystemExit as stop:
        status = stop.code
raise SystemExit(status)
"""


class Release(NamedTuple):
    cache: Path  # of its compiled code
    path: Path | None = None  # from which to import it, if it is not the installed one


class Run(NamedTuple):
    process: subprocess.Popen[str]
    metrics: Path

    def rows(self) -> list[dict[str, str]]:
        lines = self.metrics.read_text().splitlines() if self.metrics.exists() else []
        return list(csv.DictReader(lines))

    def finish(self) -> str:
        output = self.process.communicate()[0]
        if self.process.returncode:
            raise RuntimeError(output)
        return output


@contextmanager
def training(release: Release, *arguments: str) -> Iterator[Run]:
    """It has the threads that a user gets by default."""
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    env |= {"NUMBA_CACHE_DIR": str(release.cache), "PYTHONPATH": str(release.path or "")}
    command = [sys.executable, "-c", _MAIN, "train", *arguments, "device=cpu", "--out", "run"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process,
    ):
        try:
            yield Run(process, Path(folder, "run", "metrics.csv"))
        finally:
            process.kill()


@contextmanager
def busy(processes: int) -> Iterator[None]:
    others = [
        subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(processes)
    ]
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def compiling_seconds(release: Release) -> float:
    """Call it first, while the release's cache is empty."""
    with training(release, "quick", "steps=1e4", "checks.games=20") as run:
        return float(run.finish().split()[-1])


def steps_a_second(release: Release, runs: int = 1) -> float:
    """Of `train quick`: the slowest of some runs that start together."""
    with ExitStack() as stack:
        arguments = "quick", "seconds=15", "checks.count=1", "checks.games=20"
        started = [stack.enter_context(training(release, *arguments)) for _ in range(runs)]
        for run in started:
            run.finish()
        last_rows = [run.rows()[-1] for run in started]
    return min(float(row["step"]) / float(row["seconds"]) for row in last_rows)


def seconds_to_win(release: Release, share: float, seed: int) -> float:
    """The time that `ppo` has learnt for when a check against `greedy` first reaches `share`."""
    with training(release, "ppo", f"seed={seed}", "checks.count=100", "checks.games=2000") as run:
        while run.process.poll() is None:
            time.sleep(1)
            for row in run.rows():
                if float(row.get("win_rate") or 0) >= share:
                    return float(row["seconds"])
        raise RuntimeError(f"it never won {share:.0%}:\n{run.finish()}")
