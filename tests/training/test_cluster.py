"""Experiments on a real Dask scheduler with two workers, all on 127.0.0.1."""

import glob
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

import pytest

from echt_spitze.agents import load_agent
from echt_spitze.envs import InputError
from echt_spitze.training import benchmark, tune
from helpers import TINY_BENCHMARK, wait_for, without_times

LOCAL_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """Yield the scheduler's address, and a function that kills a worker in the middle of a run."""
    processes, contact = [], tmp_path / "scheduler.json"

    def dask(*arguments):
        line = [sys.executable, "-m", "dask", *arguments, *LOCAL_ONLY]
        processes.append(subprocess.Popen(line, cwd=tmp_path))

    def kill_a_busy_worker():
        runs = "*/*/*/*/run/**/config.yaml"  # Path.glob would raise if a folder vanished.
        found = wait_for(lambda: glob.glob(runs, root_dir=tmp_path, recursive=True))  # noqa: PTH207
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


def test_a_search_on_a_cluster_equals_a_local_one(cluster, tmp_path, without_workers):
    address, kill_a_busy_worker = cluster
    fixed = {"env.sheet": "mini", "env.players": 1, "steps": 800, "checks.games": 8}
    fixed |= {"settings.games": 4, "settings.width": 8}
    search = {"settings.learning_rate": {"low": 1e-4, "high": 1e-1, "log": True}}
    config = {"config": "td", "overrides": fixed, "search": search, "trials": 5, "workers": 1}
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(tune, config, [f"scheduler={address}"], out=tmp_path / "far")
        kill_a_busy_worker()
        far = running.result()
    near = tune(config, out=tmp_path / "near", progress=False)
    assert [r | {"seconds": 0} for r in far.trials] == [r | {"seconds": 0} for r in near.trials]
    assert all(load_agent(far.folder / row["folder"] / "seed-0").weights for row in far.trials)


def test_a_bad_address_is_explained(tmp_path):
    with pytest.raises(InputError, match="must be like tcp://"):
        benchmark(TINY_BENCHMARK, ["scheduler=localhost"], out=tmp_path, progress=False)
