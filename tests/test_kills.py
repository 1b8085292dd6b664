"""SIGKILL at any moment, a save included, loses nothing."""

import itertools
import multiprocessing
import os
import random
import signal
import sys
import time

import numpy as np
import pytest

from echt_spitze.training import run, train
from helpers import outcome_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, to start 20 times quickly")

KILLS = 20
COMMON = ["env.sheet=mini", "opponent=pool", "checks.games=8", "checks.count=4", "threads=1"]
SMALL = {
    "ppo": ["settings.games=8", "settings.horizon=8", "settings.layers=[8]", "steps=3000"],
    "dqn": ["settings.games=8", "settings.layers=[8]", "settings.minibatch=32", "steps=12000"],
    "td": ["settings.games=4", "settings.width=8", "steps=12000"],
}


def start_or_resume(algorithm, folder):
    if (folder / "config.yaml").exists():
        return train(resume=folder, progress=False)
    return train(algorithm, COMMON + SMALL[algorithm], out=folder, progress=False)


def doomed(algorithm, folder, fatal_write, delay):
    """Save after every batch. Die in the middle of one write, or `delay` seconds after it."""
    writes, real = itertools.count(), os.fsync

    def die(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    def fsync(file):
        if next(writes) == fatal_write:
            if delay is None:
                os.ftruncate(file, os.fstat(file).st_size // 2)
                die()
            signal.signal(signal.SIGALRM, die)
            signal.setitimer(signal.ITIMER_REAL, delay)
        real(file)

    run.SAVE_EVERY, os.fsync = 0, fsync
    start_or_resume(algorithm, folder)
    time.sleep(1)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("algorithm", SMALL)
def test_a_run_killed_twenty_times_ends_like_an_unbroken_one(tmp_path, algorithm):
    unbroken, rng = start_or_resume(algorithm, tmp_path / "unbroken"), random.Random(0)
    for kill in range(KILLS):
        moment = rng.randrange(5), rng.uniform(1e-4, 0.02) if kill % 2 else None
        arguments = algorithm, tmp_path / "killed", *moment
        process = multiprocessing.get_context("fork").Process(target=doomed, args=arguments)
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
    start_or_resume(algorithm, tmp_path / "killed")
    np.testing.assert_equal(outcome_of(tmp_path / "killed"), outcome_of(unbroken.folder))
