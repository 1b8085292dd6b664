"""A search as a source of jobs for the runner."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ....formats.advice import how_to_resume
from ....formats.errors import InputError
from ....formats.shared_code import CodeSnapshot
from ....formats.writing import write_atomically
from ...config.model import CONFIG
from ...runs.first_files import config_and_copies
from ..budgets import overrun
from ..jobs import Failure
from ..runner import Experiment
from ..storage import write_files, write_json
from .job import TrialJob
from .output import PLOT, describe, write_best_config, write_table
from .records import RECORD, Trial, TuningManifest, ranked, read_trials
from .sampling import next_values, pruning_bars
from .space import SearchSpace

_MOST_EARLY_FAILURES = 5  # Failed trials after which a search with no success gives up.


class Tuning(Experiment):
    """The jobs of a search: interrupted and failed trials first, then new ones."""

    def __init__(
        self, folder: Path, manifest: TuningManifest, space: SearchSpace, code: CodeSnapshot
    ) -> None:
        self.folder, self.manifest, self.space = folder.absolute(), manifest, space
        self._code, config = code, space.first.config
        self.how_to_resume = how_to_resume("tune", folder, code.names)
        self._budget = ("seconds", config.seconds) if config.seconds else ("step", config.steps)
        self._trials = {trial.number: trial for trial in read_trials(folder)}
        self._news = [f"the trials are scored on {manifest.scored_on}"]
        for trial in list(self._trials.values()):
            if trial.status == "failed" and self._has_runs(trial):
                self._store(trial, {"status": "running", "error": None, "trace": None})
            elif trial.over_budget is None and trial.status == "finished":  # From an old release.
                taken = (trial.seconds if config.seconds else trial.steps) or 0
                is_over = bool(overrun(taken / len(manifest.seeds), self._budget[1]))
                self._store(trial, {"over_budget": is_over})
        self._copy_to_repeats()
        self._waiting = [t for t in self.trials if t.status == "running" and t.same_as is None]

    @property
    def trials(self) -> list[Trial]:
        return list(self._trials.values())

    def jobs_left(self) -> int:
        return self._total() - self._ended()

    def tally(self) -> str:
        return f"{self._ended()} of {self._total()} trials done"

    def next_job(self) -> TrialJob | None:
        if self._is_hopeless():
            return None
        while not self._waiting and len(self._trials) < self.manifest.trials:
            self._draw_trial()
        if not self._waiting:
            return None
        trial, manifest, checks = self._waiting.pop(0), self.manifest, self.space.checks
        bars = pruning_bars(manifest, self.trials, checks) if self.space.config.prune else {}
        folder, about = self.folder / trial.folder, (manifest.seeds, manifest.metric, checks)
        return TrialJob(folder, folder, self._code, trial.number, *about, self._budget, bars)

    def record(self, job: TrialJob, outcome: dict[str, Any] | Failure) -> str:
        fields = outcome.as_stored() if isinstance(outcome, Failure) else outcome
        trial = self._store(self._trials[job.number], fields)
        self._copy_to_repeats()
        self._write_table_and_best()
        return describe(self.manifest, trial)

    def news(self) -> Iterator[str]:
        while self._news:
            yield self._news.pop(0)

    def write_results(self) -> None:
        from .plot import plot_trials  # Matplotlib is slow to import.

        self._write_table_and_best()
        if ranked(self.manifest, self.trials):
            plot = plot_trials(self.manifest, self.trials)
            write_atomically(self.folder / PLOT, plot, derived=True)

    def _total(self) -> int:
        return max(self.manifest.trials, len(self._trials))

    def _ended(self) -> int:
        return sum(trial.status != "running" for trial in self.trials)

    def _has_runs(self, trial: Trial) -> bool:
        """Return False for a trial whose values are invalid together, or repeat another's."""
        return (self.folder / trial.folder / CONFIG).exists()

    def _is_hopeless(self) -> bool:
        ended = [t.status for t in self.trials if t.status != "running" and self._has_runs(t)]
        return len(ended) >= _MOST_EARLY_FAILURES and set(ended) == {"failed"}

    def _draw_trial(self) -> None:
        """Store a new trial. It needs no job if it is invalid or repeats another."""
        values = next_values(self.manifest, self.trials)
        trial = Trial(number=max(self._trials, default=-1) + 1, values=values)
        if first := next((each for each in self.trials if each.values == values), None):
            self._store(trial, {"same_as": first.number})
            self._copy_to_repeats()
            self._news.append(f"[{self.tally()}] trial {trial.number} repeats trial {first.number}")
            return
        try:
            files = config_and_copies(self.space.trial_config(self._as_typed(values)))
        except InputError as error:
            trial = self._store(trial, Failure.of(error).as_stored())
            self._news.append(f"[{self.tally()}] {describe(self.manifest, trial)}")
        else:
            write_files(self.folder / trial.folder, files)
            self._waiting.append(self._store(trial, {}))

    def _as_typed(self, values: dict[str, Any]) -> dict[str, Any]:
        """Return a trial's values as the tuning file has them now. Its paths may have moved."""
        typed = dict(values)
        for key, stored in self.manifest.dimensions.items():
            if stored.choices:
                typed[key] = self.space.dimensions[key].extremes[stored.choices.index(values[key])]
        return typed

    def _copy_to_repeats(self) -> None:
        for trial in self.trials:
            if (first := self._trials.get(-1 if trial.same_as is None else trial.same_as)) is None:
                continue
            fields = first.model_dump(exclude={"format", "number", "same_as"})
            if trial.model_copy(update=fields) != trial:
                self._store(trial, fields)

    def _store(self, trial: Trial, fields: dict[str, Any]) -> Trial:
        trial = trial.model_copy(update=fields | {"format": Trial.newest_format})
        write_json(self.folder / trial.folder / RECORD, trial)
        self._trials[trial.number] = trial
        return trial

    def _write_table_and_best(self) -> None:
        write_table(self.folder, self.manifest, self.trials)
        for best in ranked(self.manifest, self.trials)[:1]:
            config = self.space.plain_config(self._as_typed(best.values))
            write_best_config(self.folder, self.manifest, best, config)
