"""This module runs the trials of a search on worker processes, and stores each as it goes."""

import sys
import threading
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from ...formats.errors import InputError
from ...game.threads import available_cores
from ..config.model import CONFIG
from ..experiments.storage import write_files, write_json
from ..experiments.templates import Failure, WorkersCode
from ..experiments.workers import LocalWorkers, WorkerDied
from ..runs.first_files import config_and_copies
from .job import TrialOrder
from .output import describe, write_best_config, write_table
from .records import RECORD, Trial, TuningPlan, ranked, read_trials
from .sampling import next_values, should_prune
from .space import SearchSpace

_MOST_EARLY_FAILURES = 5  # A search gives up if this many trials fail before any other has ended.


class Search:
    """Carries on a folder's trials that were running or whose runs failed, and starts new ones."""

    def __init__(self, folder: Path, plan: TuningPlan, space: SearchSpace, progress: bool) -> None:
        self.folder, self.plan, self.space, self.progress = folder, plan, space, progress
        self.trials = [self._reopened(trial) for trial in read_trials(folder)]
        self._code, self._checks = WorkersCode.of(plan.code), space.first.config.checks.count
        self._lock = threading.RLock()  # Each worker's checks arrive on a thread of its own.

    @property
    def ended(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.status != "running"]

    def tally(self) -> str:
        return f"{len(self.ended)} of {max(self.plan.trials, len(self.trials))} trials done"

    def work(self, signals: list[int]) -> None:
        """Work until all trials have ended, too many have failed, or a signal has come."""
        waiting = [trial for trial in self.trials if trial.status == "running"]
        if not (left := len(waiting) + max(self.plan.trials - len(self.trials), 0)):
            return
        count = min(self.plan.workers or available_cores(), left)
        self._say(
            f"{'resuming' if self.trials else 'starting'} on {count} process{'es' * (count > 1)}, "
            f"with {self.tally()}; the trials are scored on {self.plan.scored_on}"
        )
        running: dict[Future[dict[str, Any]], int] = {}
        with closing(LocalWorkers(count)) as workers:
            while (running or left) and not signals and not self._is_hopeless():
                if left and len(running) < count:
                    trial, left = waiting.pop(0) if waiting else self._new_trial(), left - 1
                    if trial.status == "running":
                        answer = partial(self._on_check, trial.number)
                        running[workers.submit(self._order(trial), answer)] = trial.number
                    continue
                for future in wait(running, 0.2, FIRST_COMPLETED).done:
                    try:
                        found = future.result()
                    except WorkerDied as death:
                        found = {"status": "failed", "error": str(death)}
                    if found["status"] != "failed" or not signals:
                        self._update(running.pop(future), found)

    def _reopened(self, trial: Trial) -> Trial:
        if trial.status == "failed" and (self.folder / trial.place / CONFIG).exists():
            return trial.model_copy(update={"status": "running", "error": None, "trace": None})
        return trial

    def _is_hopeless(self) -> bool:
        statuses = [trial.status for trial in self.ended]
        return len(statuses) >= _MOST_EARLY_FAILURES and set(statuses) == {"failed"}

    def _new_trial(self) -> Trial:
        """Choose and store a trial. It has ended already if it is invalid or repeats another."""
        number = max((trial.number for trial in self.trials), default=-1) + 1
        trial = Trial(number=number, values=next_values(self.plan, self.trials))
        with self._lock:
            self.trials.append(trial)
        if twin := next((each for each in self.ended if each.values == trial.values), None):
            return self._update(number, dict(twin) | {"number": number, "same_as": twin.number})
        try:
            files = config_and_copies(self.space.trial_config(trial.values))
        except InputError as error:
            return self._update(number, {"status": "failed", **Failure.of(error)._asdict()})
        write_files(self.folder / trial.place, files)
        return self._update(number, {})

    def _order(self, trial: Trial) -> TrialOrder:
        config, folder = self.space.first.config, (self.folder / trial.place).absolute()
        budget = ("seconds", config.seconds) if config.seconds else ("step", config.steps)
        return TrialOrder(
            folder, self.plan.seeds, self.plan.metric, self._checks, budget, self._code
        )

    def _on_check(self, number: int, report: tuple[int, float]) -> bool:
        """Store the result of a trial's check, and return whether the trial should go on."""
        check, result = report
        with self._lock:
            trial = self._update(number, {"checks": self._trial(number).checks | {check: result}})
            if check == self._checks * len(self.plan.seeds) or not self.space.config.prune:
                return True
            return not should_prune(self.plan, trial, self.trials, self._checks)

    def _trial(self, number: int) -> Trial:
        return next(trial for trial in self.trials if trial.number == number)

    def _update(self, number: int, fields: dict[str, Any]) -> Trial:
        """Change and store a trial's record. If the trial has ended, update the output too."""
        with self._lock:
            trial = self._trial(number).model_copy(update=fields)
            self.trials = [trial if each.number == number else each for each in self.trials]
            write_json(self.folder / trial.place / RECORD, trial)
        if trial.status != "running":
            self.write_output()
            trace = f"\n{trial.trace}" if trial.trace else ""
            self._say(f"[{self.tally()}] {describe(self.plan, trial)}{trace}")
        return trial

    def write_output(self) -> None:
        """Write the table of trials, and the config of the best one so far."""
        write_table(self.folder, self.plan, self.trials)
        for best in ranked(self.plan, self.trials)[:1]:
            write_best_config(self.folder, self.plan, best, self.space.plain_config(best.values))

    def _say(self, line: str) -> None:
        if self.progress:
            print(line, file=sys.stderr, flush=True)
