"""A benchmark on a real Dask scheduler with two workers, all on 127.0.0.1."""

import glob
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from echt_spitze.agents import load_agent
from echt_spitze.envs import InputError
from echt_spitze.training import benchmark
from helpers import TINY_BENCHMARK, wait_for, without_times

LOCAL_ONLY = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the first worker's process and folder."""
    processes, contact = [], tmp_path / "scheduler.json"

    def dask(*arguments):
        line = [sys.executable, "-m", "dask", *arguments, *LOCAL_ONLY]
        processes.append(subprocess.Popen(line, cwd=tmp_path))

    try:
        dask("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        for name in ("one", "two"):
            dask("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", name)
        wait_for(lambda: (tmp_path / "one").exists() and (tmp_path / "two").exists())
        yield address, processes[1], tmp_path / "one"
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(cluster, tmp_path):
    address, worker, its_folder = cluster
    config = TINY_BENCHMARK | {"seeds": 4}
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(benchmark, config, [f"scheduler={address}"], out=tmp_path / "far")
        runs = "*/*/*/run/config.yaml"  # Path.glob would raise if a folder vanished under it
        wait_for(lambda: running.done() or glob.glob(runs, root_dir=its_folder))  # noqa: PTH207
        assert not running.done()
        worker.kill()  # in the middle of a run
        far = running.result()
    near = benchmark(config, out=tmp_path / "near", progress=False)
    assert not far.failures
    assert without_times(far) == without_times(near)
    assert all(load_agent(far.folder / run["folder"]).weights for run in far.runs)


def test_a_bad_address_is_explained(tmp_path):
    with pytest.raises(InputError, match="must be like tcp://"):
        benchmark(TINY_BENCHMARK, ["scheduler=localhost"], out=tmp_path, progress=False)
