"""This module hands a benchmark's jobs to workers, and stores each outcome as it arrives."""

import math
import sys
import time
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ...game.threads import available_cores
from ..experiments.storage import write_json
from ..experiments.templates import Failure, WorkersCode
from ..experiments.workers import LocalWorkers, WorkerDied
from .cluster import ClusterWorkers
from .folder import OUTCOME, read_outcomes, twin_of
from .job import Order
from .outcome import Outcome
from .plan import BenchmarkPlan, Job
from .scoring import number_format, saved_optima

_SOLVING_REPORT_EVERY = 5.0  # The progress of solving is printed once in this many seconds.


class Dispatcher:
    """Does the jobs of a benchmark that have not finished. A job that failed is tried again."""

    def __init__(self, folder: Path, plan: BenchmarkPlan, progress: bool) -> None:
        self.folder, self.plan, self.progress = folder.absolute(), plan, progress
        stored = read_outcomes(folder, plan).items()
        self.outcomes = {job: outcome for job, outcome in stored if outcome.status == "finished"}
        self._solved: dict[Job, int] = {}  # This is the count last printed for each solving job.
        self._reported_at = -math.inf

    @property
    def jobs_left(self) -> list[Job]:
        return [job for job in self.plan.jobs() if job not in self.outcomes]

    def work(self, scheduler: str | None, signals: list[int]) -> None:
        """Work on this machine or on a cluster, until all jobs are done or a signal has come."""
        if not (orders := self._orders()):
            return
        count = min(self.plan.workers or available_cores(), len(orders))
        workers: Any = ClusterWorkers(scheduler) if scheduler else LocalWorkers(count)
        place = scheduler or f"{count} process{'es' * (count > 1)}"
        has_runs = any(job.entry is not None for job in self.outcomes)
        self._say(f"{'resuming' if has_runs else 'starting'} on {place}, with {self.tally()}")
        done: SimpleQueue[Future[Any]] = SimpleQueue()
        with closing(workers):
            pending = {workers.submit(order): job for job, order in orders.items()}
            for future in pending:
                future.add_done_callback(done.put)
            while pending and not signals:
                if scheduler:
                    workers.fetch_saves()
                self._report_solving(orders)
                with suppress(Empty):
                    job = pending.pop(future := done.get(timeout=0.2))
                    try:
                        outcome = workers.collect(future) if scheduler else future.result()
                    except WorkerDied as death:
                        outcome = Outcome.failed(Failure(str(death)))
                    if outcome.status == "finished" or not signals:
                        self._store(job, outcome)

    def tally(self) -> str:
        runs = [job for job in self.plan.jobs() if job.entry is not None]
        return f"{sum(job in self.outcomes for job in runs)} of {len(runs)} runs done"

    def _orders(self) -> dict[Job, Order]:
        plan, jobs = self.plan, self.jobs_left
        code = {
            entry: WorkersCode.of(() if entry is None else plan.entries[entry].code)
            for entry in {job.entry for job in jobs}
        }
        return {
            job: Order(
                template=str(self.folder / plan.template(job.task, job.entry or 0)),
                folder=str(self.folder / job.place),
                name=job.name,
                task=plan.tasks[job.task],
                games=plan.games,
                clock=plan.clock,
                code=code[job.entry],
                is_fixed=job.entry is not None and plan.entries[job.entry].is_fixed,
                twin=str(self.folder / twin.place) if (twin := twin_of(plan, job)) else None,
            )
            for job in jobs
        }

    def _report_solving(self, orders: dict[Job, Order]) -> None:
        """Say which sheets are to be solved, and then from time to time how many are done."""
        if time.monotonic() - self._reported_at < _SOLVING_REPORT_EVERY:
            return
        self._reported_at = time.monotonic()
        for job, order in orders.items():
            if order.solves_sheets and job not in self.outcomes:
                solved = len(saved_optima(Path(order.folder)))
                if solved != self._solved.get(job):
                    self._solved[job], total = solved, sum(map(len, order.task.scored.values()))
                    self._say(f"solving the sheets of {order.task.label}: {solved} of {total} done")

    def _store(self, job: Job, outcome: Outcome) -> None:
        write_json(self.folder / job.place / OUTCOME, outcome)
        self.outcomes[job] = outcome
        task = self.plan.tasks[job.task]
        if outcome.status == "failed":
            found = f"failed: {outcome.error}" + (f"\n{outcome.trace}" if outcome.trace else "")
        else:
            # Test results wait for the report, so that nobody tunes by watching them.
            mean = format(outcome.figures[task.metric].mean, number_format(task.metric))
            found = f"{task.headings('train')[task.metric]} {mean}"
            found += " on training sheets" * bool(task.test)
        self._say(f"[{self.tally()}] {self.plan.title(job)}: {found}")

    def _say(self, line: str) -> None:
        if self.progress:
            print(line, file=sys.stderr, flush=True)
