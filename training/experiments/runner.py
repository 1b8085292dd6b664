"""Run the jobs of a benchmark or a search, on this machine or on a cluster.

An experiment stores each outcome as it arrives, and offers only the jobs that lack one. So a stop,
a kill and a failure are all recovered from by running the experiment again.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from typing import Any

from ...formats.errors import InputError
from ...game.threads import available_cores
from ..runs.signals import Stopped, held_signals
from .cluster import ClusterWorkers
from .jobs import Failure, Job
from .workers import LocalWorkers


class Experiment(ABC):
    """A source of jobs, which stores their outcomes.

    Attributes:
        how_to_resume: The command or the call that resumes it.
    """

    how_to_resume: str

    @abstractmethod
    def jobs_left(self) -> int:
        """Return the number of jobs running or still to start."""

    @abstractmethod
    def next_job(self) -> Job | None:
        """Return a job to start, or None if there is none for now."""

    @abstractmethod
    def record(self, job: Any, outcome: Any) -> str:
        """Store a job's outcome, or its `Failure`, and return a line about it."""

    @abstractmethod
    def tally(self) -> str:
        """Return how much is done, as in `3 of 10 runs done`."""

    @abstractmethod
    def write_results(self) -> None:
        """Write the report or tables from the outcomes so far."""

    def news(self) -> Iterable[str]:
        """Return any new lines of progress besides those from `record`."""
        return ()


def run_experiment(
    experiment: Experiment, workers: int | None, scheduler: str | None, progress: bool
) -> None:
    """Run an experiment's jobs, and write its results. Ctrl-C and SIGTERM then raise `Stopped`.

    Args:
        experiment: The source of the jobs.
        workers: How many jobs may run at a time. None means one for each core or Dask thread.
        scheduler: The address of a Dask scheduler, or None for local processes.
        progress: Whether to print a line for each job.
    """

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr, flush=True)

    with held_signals() as signals:
        if left := experiment.jobs_left():
            count = min(workers or available_cores(), left)
            place = scheduler or f"{count} process{'es' * (count > 1)}"
            say(f"running on {place}, with {experiment.tally()}")
            with closing(
                ClusterWorkers(scheduler, workers) if scheduler else LocalWorkers(count)
            ) as opened:
                for line in _work(experiment, opened, signals):
                    say(line)
        experiment.write_results()
    if signals and experiment.jobs_left():
        message = f"stopped with {experiment.tally()}; carry on with: {experiment.how_to_resume}"
        raise Stopped(message, signals[0])


def _work(
    experiment: Experiment, workers: LocalWorkers | ClusterWorkers, signals: list[int]
) -> Iterable[str]:
    """Keep the workers busy until no job is left or a signal has come. Yield lines of progress."""
    running: dict[Future[Any], Job] = {}
    done: SimpleQueue[Future[Any]] = SimpleQueue()
    while not signals:
        while len(running) < workers.capacity() and (job := experiment.next_job()):
            running[future := workers.submit(job)] = job
            future.add_done_callback(done.put)
        yield from experiment.news()
        if not running:
            return
        with suppress(Empty):
            job = running.pop(future := done.get(timeout=0.2))
            outcome, trace = workers.collect(future, job), None
            if isinstance(outcome, Failure):
                if outcome.is_fatal:
                    raise InputError(outcome.error)
                if signals:  # The signal may have caused it.
                    return
                trace = outcome.trace
            line = experiment.record(job, outcome)
            yield f"[{experiment.tally()}] {line}" + (f"\n{trace}" if trace else "")
