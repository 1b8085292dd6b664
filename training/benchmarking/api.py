"""`benchmark` goes from a config to a report, and does only the jobs that are not done yet."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ...formats.advice import advice, how_to_resume
from ...formats.documents import Document
from ...formats.errors import InputError
from ...formats.paths import user_path
from ...formats.schema import validate
from ...formats.tables import Table
from ...formats.users_code import AllowedCode, allowed_names, require_named
from ..config.files import ConfigLike
from ..config.overrides import Overrides, override
from ..notebook import html_image
from ..runs.folder import chosen, locked
from ..runs.signals import Stopped, held_signals
from .changes import check_before_resuming, start_or_extend
from .config import Resumed
from .dispatch import Dispatcher
from .folder import PLAN, read_outcomes, read_plan, require_room, store_plan
from .plan import BenchmarkPlan
from .published import merged_results, publication_note, resembles_a_protocol, store_published
from .request import load_benchmark
from .results import Results
from .tables import all_tables

REPORT = "report.html"


@dataclass(frozen=True, repr=False)
class BenchmarkResult:
    """Holds the results of a benchmark. A notebook shows them as a ranking and learning curves.

    Attributes:
        folder: The benchmark's folder.
        report: The path of `report.html`.
        runs: The rows of `results.csv`, one for each run.
        summary: The rows of `summary.csv`, one for each entry, with the best entry first.
        failures: A line for each job that failed, which says why.
    """

    folder: Path
    report: Path
    runs: list[dict[str, Any]]
    summary: list[dict[str, Any]]
    failures: list[str]
    _results: Results = field(compare=False)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Open the results in a benchmark's folder, without running or writing anything.

        Args:
            folder: The folder of a finished or a stopped benchmark.

        Returns:
            The results so far. Runs that are not done have the status `pending`.
        """
        plan = read_plan(path := user_path(folder))
        results = merged_results(path, plan, read_outcomes(path, plan))
        return cls._of(path, results, all_tables(results, path))

    @classmethod
    def _of(cls, folder: Path, results: Results, tables: dict[str, Any]) -> Self:
        runs, summary = tables["results"], tables["summary"]
        return cls(folder, folder / REPORT, runs, summary, results.failures, results)

    def ranking(self) -> Table:
        """Return the table that is printed, which has a row for each entry, best first."""
        results, rows = self._results, []
        for entry in results.ranking:
            found = results.iqm.get(entry), results.minus_best_own(entry)
            numbers = [estimate.text(".3f") if estimate else "-" for estimate in found]
            runs = len(results.runs_of(entry))
            seconds = "-" if (mean := results.seconds(entry)) is None else f"{mean:,.1f}"
            rows.append([results.name(entry), str(runs), *numbers, seconds])
        own = [run["status"] for run in self.runs if not run["published"]]
        tally = f"{own.count('finished')} of {len(own)} runs have finished. " * bool(own)
        paired = f"mean minus that of {results.plan.entries[results.best_own].label}"
        headings = ["algorithm", "runs", "interquartile mean", paired, "seconds a run"]
        return Table(f"{tally}The report is {self.report}", headings, rows)

    def __repr__(self) -> str:
        return self.ranking().text()

    def _repr_html_(self) -> str:
        from .figures import curves_png  # Matplotlib is slow to import.

        tables, picture = [self.ranking(), *map(Table, self.failures)], curves_png(self._results)
        return "".join(each.html() for each in tables) + (html_image(picture) if picture else "")


def benchmark(
    config: ConfigLike | None = None,
    overrides: Overrides = (),
    *,
    out: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    code: AllowedCode = (),
    progress: bool = True,
    rerun: bool = False,
) -> BenchmarkResult:
    """Train and score each algorithm on each task with each seed, and write a report.

    If the benchmark follows a published protocol, such as that of `unseen-100k`, the published
    entries are included in the results without being trained.

    A run that fails does not stop the others, and is tried again when the benchmark is resumed.
    Ctrl-C saves the runs in progress, and then raises a `KeyboardInterrupt`.

    Args:
        config: The name of a shipped benchmark, the path of a YAML file, or a dict. In a dict, an
            algorithm or a network may be the class itself.
        overrides: Changes to the config, as `"key=value"` strings or as a dict with dotted keys.
            With `resume`, they may only set `workers`, `scheduler` or more `seeds`.
        out: The folder to write. By default it is a new one in `runs/`. If it holds this same
            benchmark, only the runs that are missing are made.
        resume: The folder of a benchmark to carry on, in place of `config` and `out`.
        code: The user's code that a file may name, as `module:attribute` names or as objects.
        progress: Whether to print a line for each job.
        rerun: Whether to run again the entries whose config, files or code have changed since
            the folder's results were made. Without it, such a change raises an `InputError`.

    Returns:
        The rows of the results, and the path of the report.

    Example:
        ```python
        from echt_spitze.training import benchmark

        tasks = [{"sheet": "mini", "players": 1}]
        config = {"algorithms": ["td"], "tasks": tasks, "seeds": 1, "steps": 500, "games": 20}
        result = benchmark(config, {"checks.games": 4, "workers": 1}, out="runs/compare")
        print(result.summary[0]["iqm"], result.report)
        ```
    """
    names = allowed_names(code)
    if resume is not None:
        if config is not None or out is not None:
            raise InputError("a resumed benchmark keeps its own config and folder")
        return _resume(user_path(resume), overrides, names, progress, rerun)
    if config is None:
        raise InputError("name a config, such as 'smoke', or a benchmark to resume")
    request = load_benchmark(config, overrides, names)
    if out is None or not (user_path(out) / PLAN).exists():
        request.require_unseen_tests(request.variants)
    require_room(folder := chosen(out, "benchmark"))
    with locked(folder):
        require_room(folder)
        plan = start_or_extend(folder, request, names, rerun)
        return _finish(folder, plan, request.config.scheduler, progress)


def _resume(
    folder: Path, overrides: Overrides, code: tuple[str, ...], progress: bool, rerun: bool
) -> BenchmarkResult:
    for name in read_plan(folder).code:
        require_named(name, code, str(folder))
    override(document := Document({}, "overrides"), overrides)
    if document.data.keys() - Resumed.model_fields.keys():
        raise InputError(
            "a resumed benchmark keeps its config; only workers or scheduler may be set, or more "
            "seeds. To add an algorithm, add it to the config and give this folder as "
            + advice(shell="--out", python="out")
        )
    asked = validate(Resumed, document)
    with locked(folder):
        plan = read_plan(folder).with_seeds(asked.seeds or [])
        plan = plan.model_copy(update={"workers": asked.workers or plan.workers})
        plan = store_plan(folder, check_before_resuming(folder, plan, rerun), code)
        return _finish(folder, plan, asked.scheduler, progress)


def _finish(
    folder: Path, plan: BenchmarkPlan, scheduler: str | None, progress: bool
) -> BenchmarkResult:
    from .report import write_report  # Matplotlib is slow to import.

    store_published(folder, plan)
    note = publication_note(folder, plan)
    if progress and resembles_a_protocol(plan):
        print(note, file=sys.stderr, flush=True)
    dispatcher = Dispatcher(folder, plan, progress)
    with held_signals() as signals:
        dispatcher.work(scheduler, signals)
        results = merged_results(folder, plan, dispatcher.outcomes)
        write_report(folder / REPORT, results, tables := all_tables(results, folder), note)
    if dispatcher.jobs_left:
        command = how_to_resume("benchmark", folder, plan.code)
        raise Stopped(f"stopped with {dispatcher.tally()}; carry on with: {command}", signals[0])
    return BenchmarkResult._of(folder, results, tables)
