import os
import shlex
import sys

import pytest
from hypothesis import HealthCheck, settings

from echt_spitze.app.cli import main

os.environ.setdefault("OMP_NUM_THREADS", "1")  # tests run side by side

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 100)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Give a function that runs a command in an empty folder, and returns what came of it."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["echt-spitze", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def without_workers(monkeypatch):
    """Do the jobs of a benchmark or a search in this process, and draw no run's curve."""
    run = "echt_spitze.training.experiments.workers.Worker.run"
    monkeypatch.setattr(run, lambda _, job: job())
    monkeypatch.setattr("echt_spitze.training.runs.loop.curve_png", lambda *_: b"")
