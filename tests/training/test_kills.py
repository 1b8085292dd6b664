"""A run loses nothing when SIGKILL ends it at any moment, even during a save."""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import threading

import numpy as np
import pytest

from echt_spitze.training import train
from echt_spitze.training.runs import loop
from helpers import outcome_of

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
