"""Time whole commands, each in a process of its own."""

import csv
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

COMMAND = [sys.executable, "-m", "echt_spitze.app.cli"]


class Run(NamedTuple):
    process: subprocess.Popen[str]
    folder: Path

    def rows(self) -> list[dict[str, str]]:
        metrics = self.folder / "metrics.csv"
        lines = metrics.read_text().splitlines() if metrics.exists() else []
        return list(csv.DictReader(lines))

    def finish(self) -> str:
        output = self.process.communicate()[0]
        if self.process.returncode:
            raise RuntimeError(output)
        return output


def default_threads() -> dict[str, str]:
    """Return the environment variables that give a command its default threads."""
    return {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}


def _environment(cache: Path) -> dict[str, str]:
    return default_threads() | {"NUMBA_CACHE_DIR": str(cache)}


def cpu_seconds(command: list[str], turns: int = 3) -> float:
    """Return the median CPU time of a command. A first run, which may compile, is an outlier."""
    times = []
    for _ in range(turns):
        before = os.times()
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        now = os.times()
        spent = now.children_user + now.children_system
        times.append(spent - before.children_user - before.children_system)
    return statistics.median(times)


@contextmanager
def training(cache: Path, *arguments: str) -> Iterator[Run]:
    """Start a run that uses the default threads, and keeps its compiled code in `cache`."""
    command = [*COMMAND, "train", *arguments, "--out", "run"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command,
            cwd=folder,
            env=_environment(cache),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process,
    ):
        try:
            yield Run(process, Path(folder, "run"))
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


def first_start(cache: Path) -> tuple[float, float]:
    """Run `train quick` and `eval`, and return the seconds of learning and of everything else.

    The folder `cache` must be empty, so that the commands have to compile the game.
    """
    started = time.perf_counter()
    with training(cache, "quick") as run:
        run.finish()
        evaluation = [*COMMAND, "eval", str(run.folder), "greedy", "--games", "4000"]
        subprocess.run(evaluation, env=_environment(cache), check=True, stdout=sys.stderr)
        learning = float(run.rows()[-1]["seconds"])
    return learning, time.perf_counter() - started - learning


def steps_a_second(cache: Path, *arguments: str) -> float:
    """Return how many steps a second a short run of one config makes."""
    with training(cache, *arguments, "seconds=8", "checks.count=1", "checks.games=20") as run:
        run.finish()
        last = run.rows()[-1]
    return float(last["step"]) / float(last["seconds"])


def seconds_to_win(cache: Path, share: float, seed: int) -> float:
    """Return how long `quick` learns until it first wins `share` of its games against `greedy`.

    The result is infinite if the run ends before that.
    """
    with training(cache, "quick", f"seed={seed}", "checks.count=12", "checks.games=1000") as run:
        while True:
            has_ended = run.process.poll() is not None
            for row in run.rows():
                if float(row.get("win_rate") or 0) >= share:
                    return float(row["seconds"])
            if has_ended:
                run.finish()
                return math.inf
            time.sleep(0.2)
