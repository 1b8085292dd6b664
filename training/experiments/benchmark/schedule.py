"""A benchmark as a source of jobs for the runner."""

import math
import shutil
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from ....formats.advice import how_to_resume
from ....formats.shared_code import CodeSnapshot
from ..jobs import Failure
from ..report.results import Results, number_format
from ..report.tables import all_tables
from ..runner import Experiment
from ..scoring.outcomes import Outcome
from ..scoring.scores import saved_optima
from ..storage import write_json
from .folder import OUTCOME, PUBLISHED, TEST_SHEETS, entry_outcomes, read_outcomes, stored_hashes
from .included import included_entries
from .jobs import FixedAgentJob, ScoringJob, TrainingJob, YardstickJob
from .manifest import JobKey, Manifest, code_of
from .published import followed_protocol, publication_note, published_entries

REPORT = "report.html"
_NEWS_EVERY = 5.0  # Seconds between reports on the progress of solving.


def gather_results(folder: Path, manifest: Manifest, outcomes: Mapping[JobKey, Outcome]) -> Results:
    """Return a benchmark's results, with the published and included ones in its folder."""
    rows = entry_outcomes(manifest, outcomes)
    if followed_protocol(folder, manifest):
        rows += published_entries(folder / PUBLISHED, manifest, [e.label for e in manifest.entries])
    rows += included_entries(folder, manifest, [row.entry.label for row in rows])
    yardsticks = {(j.task, str(j.name)): each for j, each in outcomes.items() if j.entry is None}
    return Results(manifest, yardsticks, rows, manifest.source)


class Benchmark(Experiment):
    """The unfinished jobs of a benchmark, including those that failed earlier."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder.absolute(), manifest
        self.how_to_resume = how_to_resume("benchmark", folder, manifest.code)
        stored = read_outcomes(folder, manifest).items()
        self._outcomes = {job: outcome for job, outcome in stored if outcome.status == "finished"}
        self._keys = list(manifest.jobs())
        waiting = [key for key in self._keys if key not in self._outcomes]
        self._waiting = iter(waiting)
        self._code = {
            entry: CodeSnapshot.of([] if entry is None else code_of(manifest.entries[entry]))
            for entry in {key.entry for key in waiting}
        }
        self._solving: dict[JobKey, int | None] = {}  # The count of sheets that was last printed.
        self._news_at = -math.inf

    def jobs_left(self) -> int:
        return len(self._keys) - len(self._outcomes)

    def next_job(self) -> ScoringJob | None:
        if (key := next(self._waiting, None)) is None:
            return None
        manifest, folder = self.manifest, self.folder / key.folder
        template, task = manifest.template(key.task, key.entry or 0), manifest.tasks[key.task]
        parts = self.folder / template, folder, self._code[key.entry], key, task, manifest.games
        if key.entry is None:
            if (job := YardstickJob(*parts)).solves_sheets:
                self._solving[key] = None
            return job
        if manifest.entries[key.entry].is_fixed:
            return FixedAgentJob(*parts)
        if not folder.exists() and (twin := self._finished_twin(key, key.entry)):
            _copy_run(self.folder / twin.folder, folder)  # Training then has nothing left to do.
        return TrainingJob(*parts, manifest.clock)

    def record(self, job: ScoringJob, outcome: Outcome | Failure) -> str:
        if isinstance(outcome, Failure):
            found, outcome = f"failed: {outcome.error}", Outcome(**outcome.as_stored())
        else:
            # Test results wait for the report, so that nobody tunes by watching them.
            metric = job.task.metric
            mean = format(outcome.figures[metric].mean, number_format(metric))
            found = f"{job.task.headings('train')[metric]} {mean}"
            found += " on training sheets" * bool(job.task.test)
        write_json(job.folder / OUTCOME, outcome)
        self._outcomes[job.key] = outcome
        self._solving.pop(job.key, None)
        return f"{self.manifest.title(job.key)}: {found}"

    def tally(self) -> str:
        runs = [key for key in self._keys if key.entry is not None]
        return f"{sum(key in self._outcomes for key in runs)} of {len(runs)} runs done"

    def news(self) -> Iterator[str]:
        if not self._solving or time.monotonic() - self._news_at < _NEWS_EVERY:
            return
        self._news_at = time.monotonic()
        for key, printed in self._solving.items():
            if (solved := len(saved_optima(self.folder / key.folder))) != printed:
                self._solving[key], task = solved, self.manifest.tasks[key.task]
                total = sum(map(len, task.scored.values()))
                yield f"solving the sheets of {task.label}: {solved} of {total} done"

    def write_results(self) -> None:
        from ..report.page import write_report  # Matplotlib is slow to import.

        self.results = gather_results(self.folder, self.manifest, self._outcomes)
        self.tables = all_tables(self.results)
        note = publication_note(self.folder, self.manifest)
        write_report(self.folder / REPORT, self.results, self.tables, note)

    def _finished_twin(self, key: JobKey, entry: int) -> JobKey | None:
        """Return a finished job with identical training, which differs only in its test sheets."""
        *earlier, own = (
            stored_hashes(self.manifest, task, entry) | {TEST_SHEETS: ""}
            for task in range(key.task + 1)
        )
        if own not in earlier:
            return None
        twin = self.manifest.run(earlier.index(own), entry, int(key.name))
        outcome = self._outcomes.get(twin)
        return twin if outcome and outcome.status == "finished" else None


def _copy_run(source: Path, folder: Path) -> None:
    """Copy a run's folder atomically, without its outcome file."""
    partial = folder.with_name(f".{folder.name}")
    shutil.copytree(source, partial, ignore=shutil.ignore_patterns(OUTCOME), dirs_exist_ok=True)
    partial.rename(folder)
