"""This module makes the runs of one trial in a worker, and reports each check to the search."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from ..experiments.templates import Failure, WorkersCode, train_from_template
from ..experiments.workers import Ask
from ..runs.metrics import Row

_METRICS = ("score", "margin", "win_rate")


@dataclass(frozen=True)
class TrialOrder:
    """An order holds all that a worker needs for one trial. Calling the order runs the trial."""

    folder: Path  # The trial's folder is also the template of its runs.
    seeds: list[int]
    metric: str
    checks: int  # This is the number of checks in one run.
    budget: tuple[str, float]  # A run ends when this column of its metrics reaches this value.
    code: WorkersCode

    def __call__(self, ask: Ask) -> dict[str, Any]:
        """Return the fields of the trial's record that its runs decide.

        After each check, `ask` gets the check's number and result, and answers whether to go on.
        """
        runs, pruned = [], False

        def report(earlier_runs: int, row: Row) -> bool:
            nonlocal pruned
            if self.metric in row and row["step"]:
                check = int(min(row[self.budget[0]] / self.budget[1], 1) * self.checks)
                pruned = not ask((earlier_runs * self.checks + check, row[self.metric]))
            return not pruned

        try:
            for index, seed in enumerate(self.seeds):
                folder, callback = self.folder / f"seed-{seed}", partial(report, index)
                run = train_from_template(self.folder, folder, {"seed": seed}, self.code, callback)
                runs.append(run)
                if pruned:
                    break
        except Exception as error:
            return {"status": "failed", **Failure.of(error)._asdict()}
        last = [next(row for row in reversed(run.metrics) if self.metric in row) for run in runs]
        return {
            "status": "pruned" if pruned else "finished",
            "figures": {m: fmean(row[m] for row in last) for m in _METRICS if m in last[0]},
            "steps": sum(run.steps for run in runs),
            "seconds": sum(run.seconds for run in runs),
        }
