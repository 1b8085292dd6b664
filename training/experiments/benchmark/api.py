"""Start or resume a benchmark, and open its results."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ....formats.advice import advice
from ....formats.documents import Document
from ....formats.errors import InputError
from ....formats.paths import user_path
from ....formats.schema import validate
from ....formats.tables import Table
from ....formats.users_code import AllowedCode, allowed_names, forget_edited_modules
from ...config.files import ConfigLike
from ...config.overrides import Overrides, override
from ...notebook import html_image
from ...runs.folder import chosen, locked
from ..inputs import import_stored_code
from ..report.ranking import ranking_table
from ..report.results import Results
from ..report.tables import all_tables
from ..runner import run_experiment
from ..storage import require_room
from . import changes
from .config import Resumed
from .folder import MANIFEST, read_manifest, read_outcomes
from .manifest import Manifest
from .published import publication_note, resembles_a_protocol, store_published
from .reading import load_benchmark
from .schedule import REPORT, Benchmark, gather_results


@dataclass(frozen=True, repr=False)
class BenchmarkResult:
    """The results of a benchmark. A notebook shows them as a ranking and learning curves.

    Attributes:
        folder: The benchmark's folder.
        report: The path of `report.html`.
        runs: The rows of `results.csv`, one for each run.
        summary: The rows of `summary.csv`, one for each entry, with the best entry first.
            Read `ranked` and `notes` beside a row's score.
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
        manifest = read_manifest(path := user_path(folder))
        results = gather_results(path, manifest, read_outcomes(path, manifest))
        return cls._of(path, results, all_tables(results))

    @classmethod
    def _of(cls, folder: Path, results: Results, tables: dict[str, Any]) -> Self:
        runs, summary = tables["results"], tables["summary"]
        return cls(folder, folder / REPORT, runs, summary, results.failures, results)

    def ranking(self) -> Table:
        """Return the printed table: a row for each entry, best first."""
        own = [run["status"] for run in self.runs if run["folder"]]
        tally = f"{own.count('finished')} of {len(own)} runs have finished. " * bool(own)
        return ranking_table(self._results, f"{tally}The report is {self.report}")

    def __repr__(self) -> str:
        return self.ranking().text()

    def _repr_html_(self) -> str:
        from ..report.figures import curves_png  # Matplotlib is slow to import.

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
            benchmark, only the missing runs are made.
        resume: The folder of a benchmark to resume, in place of `config` and `out`.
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
        small = {"config": "td", "overrides": {"settings.games": 4}}
        config = {"algorithms": [small], "tasks": tasks, "seeds": 1, "steps": 500, "games": 20}
        result = benchmark(config, {"checks.games": 4, "workers": 1}, out="runs/compare")
        print(result.summary[0]["iqm"], result.report)
        ```
    """
    forget_edited_modules()
    names = allowed_names(code)
    if resume is not None:
        if config is not None or out is not None:
            raise InputError("a resumed benchmark keeps its own config and folder")
        return _resume(user_path(resume), overrides, names, progress, rerun)
    if config is None:
        raise InputError("name a config, such as 'smoke', or a benchmark to resume")
    asked = load_benchmark(config, overrides, names)
    if out is None or not (user_path(out) / MANIFEST).exists():
        asked.require_unseen_tests(asked.entries)
    require_room(folder := chosen(out, "benchmark"), MANIFEST)
    with locked(folder):
        require_room(folder, MANIFEST)
        manifest = changes.start_or_extend(folder, asked, names, rerun)
        store_published(folder, manifest, {name for e in asked.entries for name in e.based_on})
        return _finish(folder, manifest, asked.config.scheduler, progress)


def _resume(
    folder: Path, overrides: Overrides, code: tuple[str, ...], progress: bool, rerun: bool
) -> BenchmarkResult:
    import_stored_code(folder, read_manifest(folder).code, code)
    override(document := Document({}, "overrides"), overrides)
    if document.data.keys() - Resumed.model_fields.keys():
        raise InputError(
            "a resumed benchmark keeps its config; only workers or scheduler may be set, or more "
            "seeds. To add an algorithm, add it to the config and give this folder as "
            + advice(shell="--out", python="out")
        )
    asked = validate(Resumed, document)
    with locked(folder):
        manifest = read_manifest(folder).with_seeds(asked.seeds or [])
        manifest = manifest.model_copy(update={"workers": asked.workers or manifest.workers})
        manifest = changes.resume(folder, manifest, code, rerun)
        store_published(folder, manifest, set())
        return _finish(folder, manifest, asked.scheduler, progress)


def _finish(
    folder: Path, manifest: Manifest, scheduler: str | None, progress: bool
) -> BenchmarkResult:
    if progress and resembles_a_protocol(manifest):
        print(publication_note(folder, manifest), file=sys.stderr, flush=True)
    jobs = Benchmark(folder, manifest)
    run_experiment(jobs, None if scheduler else manifest.workers, scheduler, progress)
    return BenchmarkResult._of(folder, jobs.results, jobs.tables)
