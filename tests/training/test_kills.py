"""A run loses nothing when SIGKILL ends it at any moment, even during a save."""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import threading

import filelock
import numpy as np
import pytest

from echt_spitze.training import benchmark, train, tune
from echt_spitze.training.runs import loop
from helpers import TINY_BENCHMARK, outcome_of, wait_for, without_times

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forks, to start 20 times quickly"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

KILLS = 20
COMMON = ["env.sheet=mini", "opponent=pool", "checks.games=8", "checks.count=4", "threads=1"]
SMALL = {
    "ppo": ["settings.games=8", "settings.horizon=8", "settings.layers=[8]", "steps=6000"],
    "dqn": ["settings.games=8", "settings.layers=[8]", "settings.minibatch=32", "steps=24000"],
    "td": ["settings.games=4", "settings.width=8", "steps=40000"],
}


def train_or_resume(algorithm, folder):
    if (folder / "config.yaml").exists():
        return train(resume=folder, progress=False)
    return train(algorithm, COMMON + SMALL[algorithm], out=folder, progress=False)


def doomed(work, fatal_write, delay):
    """Save after every batch. Die in the middle of one write, or `delay` seconds after it."""
    writes, real = itertools.count(), os.fsync

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def fsync(file):
        if next(writes) == fatal_write:
            if delay is None:
                os.ftruncate(file, os.fstat(file).st_size // 2)
                die()
            threading.Timer(delay, die).start()
        real(file)

    loop.SAVE_EVERY, os.fsync = 0, fsync
    work()


def kill_repeatedly(work, writes):
    """Start `work` again and again, and kill it within its first `writes` writes."""
    rng = random.Random(0)
    for kill in range(KILLS):
        moment = rng.randrange(writes), rng.uniform(0, 0.02) if kill % 2 else None
        process = multiprocessing.get_context("fork").Process(target=doomed, args=(work, *moment))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL


@pytest.mark.parametrize("algorithm", SMALL)
def test_a_run_killed_twenty_times_ends_like_an_unbroken_one(tmp_path, algorithm):
    unbroken = train_or_resume(algorithm, tmp_path / "unbroken")
    kill_repeatedly(lambda: train_or_resume(algorithm, tmp_path / "killed"), writes=5)
    killed = train_or_resume(algorithm, tmp_path / "killed")
    np.testing.assert_equal(outcome_of(killed.folder), outcome_of(unbroken.folder))


def test_a_benchmark_killed_twenty_times_ends_like_an_unbroken_one(without_workers, tmp_path):
    def carry_on(name):
        return benchmark(TINY_BENCHMARK, ["seeds=6"], out=tmp_path / name, progress=False)

    unbroken = carry_on("unbroken")
    kill_repeatedly(lambda: carry_on("killed"), writes=16)
    killed = carry_on("killed")
    assert without_times(killed) == without_times(unbroken)
    for row in killed.runs:
        folders = (result.folder / row["folder"] for result in (killed, unbroken))
        np.testing.assert_equal(*map(outcome_of, folders))


def test_a_search_killed_twenty_times_ends_like_an_unbroken_one(without_workers, tmp_path):
    fixed = {"env.sheet": "mini", "env.players": 1, "steps": 800, "checks.games": 8}
    fixed |= {"settings.games": 4, "settings.width": 8}
    search = {"settings.learning_rate": {"low": 1e-4, "high": 1e-1, "log": True}}
    config = {"config": "td", "overrides": fixed, "search": search, "trials": 8, "workers": 1}

    def carry_on(name):
        trials = tune(config, out=tmp_path / name, progress=False).trials
        return [row | {"seconds": None} for row in trials]

    unbroken = carry_on("unbroken")
    kill_repeatedly(lambda: carry_on("killed"), writes=16)
    assert carry_on("killed") == unbroken


def test_the_workers_of_a_killed_benchmark_let_go_of_its_runs(tmp_path):
    endless = TINY_BENCHMARK | {"steps": 10**12}
    process = multiprocessing.get_context("fork").Process(
        target=lambda: benchmark(endless, out=tmp_path, progress=False)
    )
    process.start()
    try:
        latest = wait_for(lambda: next(tmp_path.rglob("latest.safetensors"), None))
    finally:
        process.kill()
    with filelock.FileLock(latest.with_name(".lock"), timeout=60) as lock:
        assert lock.is_locked
