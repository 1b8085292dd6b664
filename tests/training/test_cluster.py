"""These tests run a benchmark on a real Dask scheduler with two workers, all on 127.0.0.1."""

import glob
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

import pytest

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import LATEST, read_checkpoint
from echt_spitze.envs import InputError
from echt_spitze.training import benchmark
from echt_spitze.training.experiments.cluster import _unpack
from echt_spitze.training.runs import loop
from echt_spitze.training.runs.metrics import EVENTS
from helpers import TINY_BENCHMARK, csv_rows, wait_for, without_times

LOCAL_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
STALLING = """
import time
from echt_spitze.agents import load_agent
from echt_spitze.training.runs import loop

loop.SAVE_EVERY = 0

class Algorithm:
    def __init__(self, task):
        self.task, self.steps, self.resumed_at = task, 0, 0

    def learn(self, progress):
        if self.steps == 3 and not self.resumed_at:
            time.sleep(60)
        self.steps += 1
        return {"steps": 1, "resumed_at": self.resumed_at}

    def agent(self):
        return load_agent("greedy", self.task.sheet, self.task.players)

    def state_dict(self):
        return self.steps

    def load_state_dict(self, steps):
        self.steps = self.resumed_at = steps
"""


@pytest.fixture
def cluster(tmp_path):
    """Yield the scheduler's address, and a function that kills a worker in the middle of a run."""
    processes, contact = [], tmp_path / "scheduler.json"

    def dask(*arguments):
        line = [sys.executable, "-m", "dask", *arguments, *LOCAL_ONLY]
        processes.append(subprocess.Popen(line, cwd=tmp_path))

    def kill_a_busy_worker():
        runs = "*/*/*/*/run/config.yaml"  # Path.glob would raise if a folder vanished.
        found = wait_for(lambda: glob.glob(runs, root_dir=tmp_path))  # noqa: PTH207
        processes[1 if found[0].startswith("one") else 2].kill()

    try:
        dask("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for name in ("one", "two"):
            dask("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", name)
        wait_for(lambda: (tmp_path / "one").exists() and (tmp_path / "two").exists())
        yield address, kill_a_busy_worker
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(cluster, tmp_path, monkeypatch):
    address, kill_a_busy_worker = cluster
    # No worker can import a notebook's class, so it must be sent to them.
    monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
    exec("from echt_spitze.training import PPO\nclass Mine(PPO): pass", vars(notebook))
    plain, td = TINY_BENCHMARK["algorithms"]
    own = plain | {"overrides": plain["overrides"] | {"algorithm": notebook.Mine}}
    config = TINY_BENCHMARK | {"algorithms": [own, td], "seeds": 3}
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(benchmark, config, [f"scheduler={address}"], out=tmp_path / "far")
        kill_a_busy_worker()
        assert not running.done()
        far = running.result()
    near = benchmark(config, out=tmp_path / "near", progress=False)
    assert not far.failures
    assert without_times(far) == without_times(near)
    assert all(load_agent(far.folder / row["folder"]).weights for row in far.runs)


def test_saves_come_home_and_outlive_their_worker(cluster, tmp_path, monkeypatch):
    address, kill_a_busy_worker = cluster
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loop, "SAVE_EVERY", loop.SAVE_EVERY)  # The module below changes this.
    (tmp_path / "stalling.py").write_text(STALLING)
    code, far = ["stalling:Algorithm"], tmp_path / "far"
    config = TINY_BENCHMARK | {"algorithms": code, "seeds": 1, "steps": 5}
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(benchmark, config, [f"scheduler={address}"], out=far, code=code)
        home = wait_for(lambda: next(far.rglob(LATEST), None))
        wait_for(lambda: read_checkpoint(home).step >= 3)
        kill_a_busy_worker()
        assert not running.result().failures
    resumed_at = [row["resumed_at"] for row in csv_rows(home.with_name("metrics.csv"))]
    assert resumed_at == ["", "0.0", "0.0", "0.0", "3.0", "3.0"]


def test_a_bad_address_is_explained(tmp_path):
    with pytest.raises(InputError, match="must be like tcp://"):
        benchmark(TINY_BENCHMARK, ["scheduler=localhost"], out=tmp_path, progress=False)


def test_a_fetched_save_grows_the_file_that_tensorboard_has_open(tmp_path):
    _unpack({EVENTS: b"one"}, tmp_path)
    with (tmp_path / EVENTS).open("rb") as watching:
        _unpack({EVENTS: b"one two"}, tmp_path)
        assert watching.read() == b"one two"
    _unpack({EVENTS: b"other"}, tmp_path)
    assert (tmp_path / EVENTS).read_bytes() == b"other"
