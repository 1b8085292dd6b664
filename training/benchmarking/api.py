"""`benchmark`: from a config to a report, doing only the jobs that are not done yet."""

import os
import sys
from collections.abc import Collection
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from ...evaluation.threads import available_cores
from ...formats.documents import Document
from ...formats.errors import InputError
from ...formats.files import user_path
from ...formats.schema import validate
from ...formats.users_code import require_named
from ..overrides import ConfigLike, Overrides, override
from ..runs.folder import chosen, locked, resume_command
from ..runs.signals import Stopped, held_signals
from .cluster import ClusterPool
from .config import Resumed, Where, load_benchmark
from .job import Order, Outcome
from .plan import (
    PLAN,
    Job,
    Plan,
    extend_plan,
    make_plan,
    read_json,
    require_room,
    store_plan,
    write_json,
)
from .results import Results
from .tables import all_tables
from .workers import LocalPool

OUTCOME = "result.json"


@dataclass(frozen=True)
class BenchmarkResult:
    folder: Path
    report: Path
    runs: list[dict[str, Any]]  # the rows of results.csv
    summary: list[dict[str, Any]]  # the rows of summary.csv
    failures: list[str]


def benchmark(
    config: ConfigLike | None = None,
    overrides: Overrides = (),
    *,
    out: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    code: Collection[str] = (),
    progress: bool = True,
) -> BenchmarkResult:
    """Train and score each algorithm of `config` on each task with each seed, and write a report.

    The arguments are those of `train`. If `out` holds this same benchmark, it is resumed, with
    any algorithms and seeds that `config` adds. With `resume`, `overrides` may set `workers`,
    `scheduler` or more `seeds`. A run that fails is listed in the result's `failures`, and is
    tried again on resuming.
    """
    code = [code] if isinstance(code, str) else list(code)
    if resume is not None:
        if config is not None or out is not None:
            raise InputError("a resumed benchmark keeps its own config and folder")
        return _resume(user_path(resume), overrides, code, progress)
    if config is None:
        raise InputError("name a config, such as 'smoke', or a benchmark to resume")
    request = load_benchmark(config, overrides, code)
    plan, folder = make_plan(request), chosen(out, "benchmark")
    require_room(folder)
    with locked(folder):
        require_room(folder)
        if not (folder / PLAN).exists():
            store_plan(folder, plan, request)
        elif extended := extend_plan(stored := read_json(folder / PLAN, Plan), request):
            plan = extended[0]
            store_plan(folder, *extended, len(stored.entries))
        else:
            raise InputError(
                f"{folder}: it holds a different benchmark. Choose another folder, or carry that "
                f"one on with: {resume_command('benchmark', folder, stored.code)}"
            )
        return _finish(folder, plan, request.config, progress)


def _resume(folder: Path, overrides: Overrides, code: list[str], progress: bool) -> BenchmarkResult:
    if not (folder / PLAN).is_file():
        raise InputError(f"{folder}: there is no benchmark to resume here (it has no {PLAN})")
    document = Document({}, "overrides")
    override(document, overrides)
    if document.data.keys() - Resumed.model_fields.keys():
        raise InputError(
            "a resumed benchmark keeps its config; only workers or scheduler may be set, or more "
            "seeds. To add an algorithm, add it to the config and give this folder as --out"
        )
    where, plan = validate(Resumed, document), read_json(folder / PLAN, Plan)
    for name in plan.code:
        require_named(name, code, str(folder))
    with locked(folder):
        if where.seeds:
            write_json(folder / PLAN, plan := plan.with_seeds(where.seeds))
        return _finish(folder, plan, where, progress)


def _finish(folder: Path, plan: Plan, where: Where, progress: bool) -> BenchmarkResult:
    from .report import write_report  # Matplotlib is slow to import

    jobs = list(plan.jobs())
    stored = {j: read_json(p, Outcome) for j in jobs if (p := folder / j.place / OUTCOME).exists()}
    dispatcher = _Dispatcher(folder, plan, progress)
    dispatcher.outcomes = {job: o for job, o in stored.items() if o.status == "finished"}
    with held_signals() as signals:
        if left := [job for job in jobs if job not in dispatcher.outcomes]:
            dispatcher.work(left, where, signals)
        results = Results(plan, dispatcher.outcomes)
        tables = all_tables(results, folder)
        report = write_report(folder, results, tables)
    if len(dispatcher.outcomes) < len(jobs):
        command = resume_command("benchmark", folder, plan.code)
        raise Stopped(f"stopped with {dispatcher.tally()}; carry on with: {command}", signals[0])
    return BenchmarkResult(folder, report, tables["results"], tables["summary"], results.failures)


class _Dispatcher:
    """Hands out jobs, and stores each outcome as it comes."""

    def __init__(self, folder: Path, plan: Plan, progress: bool) -> None:
        self.folder, self.plan, self.progress = folder.absolute(), plan, progress
        self.outcomes: dict[Job, Outcome] = {}

    def work(self, jobs: list[Job], where: Where, signals: list[int]) -> None:
        workers = min(where.workers or available_cores(), len(jobs))
        pool: Any = ClusterPool(where.scheduler) if where.scheduler else LocalPool(workers)
        place = where.scheduler or f"{workers} process{'es' * (workers > 1)}"
        self._say(f"{'resuming' if self.outcomes else 'starting'} on {place}, with {self.tally()}")
        done: SimpleQueue[Future[Any]] = SimpleQueue()
        with closing(pool):
            pending = {pool.submit(self._order(job)): job for job in jobs}
            for future in pending:
                future.add_done_callback(done.put)
            while pending and not signals:
                pool.fetch_saves()
                with suppress(Empty):
                    job = pending.pop(future := done.get(timeout=0.2))
                    outcome = pool.collect(self._order(job), future)
                    if outcome.status == "finished" or not signals:
                        self._store(job, outcome)

    def tally(self) -> str:
        plan, done = self.plan, sum(job.entry is not None for job in self.outcomes)
        return f"{done} of {len(plan.entries) * len(plan.tasks) * len(plan.seeds)} runs done"

    def _order(self, job: Job) -> Order:
        return Order(
            template=str(self.folder / job.template),
            folder=str(self.folder / job.place),
            name=job.name,
            opponents=list(self.plan.tasks[job.task].opponents),
            by_sheet=bool(self.plan.tasks[job.task].scored),
            games=self.plan.games,
            code=self.plan.code,
        )

    def _store(self, job: Job, outcome: Outcome) -> None:
        (self.folder / job.place).mkdir(parents=True, exist_ok=True)
        write_json(self.folder / job.place / OUTCOME, outcome)
        self.outcomes[job] = outcome
        task = self.plan.tasks[job.task]
        if outcome.status == "failed":
            found = f"failed: {outcome.error}" + (f"\n{outcome.trace}" if outcome.trace else "")
        else:
            form = "score {:.2f}" if task.players == 1 else "wins {:.1%} against greedy"
            found = form.format(outcome.figures[task.metric].mean)
            if task.test:
                found += f"; unseen, {form.format(outcome.figures[f'test_{task.metric}'].mean)}"
        self._say(f"[{self.tally()}] {self.plan.title(job)}: {found}")

    def _say(self, line: str) -> None:
        if self.progress:
            print(line, file=sys.stderr, flush=True)
