"""These functions time `echt-spitze train`, which they start in a process of its own."""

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
def training(cache: Path, *arguments: str) -> Iterator[Run]:
    """Start a run that uses the default threads, and keeps its compiled code in `cache`."""
    env = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    env |= {"NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-c", _MAIN, "train", *arguments, "--out", "run"]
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


def compiling_seconds(cache: Path) -> float:
    """Return how long `train quick` spends compiling. The folder `cache` must be empty."""
    with training(cache, "quick", "steps=1e4", "checks.games=20") as run:
        return float(run.finish().split()[-1])


def steps_a_second(cache: Path, runs: int = 1) -> float:
    """Start `runs` runs of `train quick` together, and return the rate of the slowest."""
    with ExitStack() as stack:
        arguments = "quick", "seconds=15", "checks.count=1", "checks.games=20"
        started = [stack.enter_context(training(cache, *arguments)) for _ in range(runs)]
        for run in started:
            run.finish()
        last_rows = [run.rows()[-1] for run in started]
    return min(float(row["step"]) / float(row["seconds"]) for row in last_rows)


def seconds_to_win(cache: Path, share: float, seed: int) -> float:
    """Return how long `ppo` learns until it first wins `share` of its games against `greedy`."""
    with training(cache, "ppo", f"seed={seed}", "checks.count=100", "checks.games=2000") as run:
        while run.process.poll() is None:
            time.sleep(1)
            for row in run.rows():
                if float(row.get("win_rate") or 0) >= share:
                    return float(row["seconds"])
        raise RuntimeError(f"it never won {share:.0%}:\n{run.finish()}")
