"""The job of one trial: train a run for each seed, and stop early if it does poorly."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ....agents.checkpoint import LATEST
from ...results import TrainResult
from ...runs.metrics import Row
from ..budgets import overrun
from ..jobs import Job
from ..templates import template_device, train_from_template

_METRICS = ("score", "margin", "win_rate")


@dataclass(frozen=True)
class TrialJob(Job):
    """A trial. Its outcome is the fields of its record that its runs decide.

    Attributes:
        number: The trial's number.
        seeds: The seeds of its runs.
        metric: The result to maximise.
        checks: The number of checks in one run.
        budget: The column of the metrics that the budget is in, and the budget.
        bars: By check, the threshold below which its best result so far gets it pruned.
    """

    number: int
    seeds: list[int]
    metric: str
    checks: int
    budget: tuple[str, float]
    bars: dict[int, float]

    @property
    def device(self) -> str:
        return template_device(self.template)

    def run(self) -> dict[str, Any]:
        runs: list[TrainResult] = []
        results: dict[int, float] = {}
        column, budget = self.budget

        def goes_on(row: Row) -> bool:
            if not (self.metric in row and row["step"]):
                return True
            check = len(runs) * self.checks + int(min(row[column] / budget, 1) * self.checks)
            results[check] = row[self.metric]
            return check not in self.bars or max(results.values()) >= self.bars[check]

        for seed in self.seeds:
            folder = self.folder / f"seed-{seed}"
            run = TrainResult.load(folder) if (folder / LATEST).exists() else None
            # A resumed run may have reached the check that prunes it already.
            if run is None or [*map(goes_on, run.metrics)][-1]:
                code = self.code.names
                run = train_from_template(self.template, folder, {"seed": seed}, code, goes_on)
            is_pruned = not goes_on(run.metrics[-1])
            runs.append(run)
            if is_pruned:
                break
        last = [run.metrics[-1] for run in runs]
        return {
            "status": "pruned" if is_pruned else "finished",
            "checks": results,
            "figures": {m: fmean(row[m] for row in last) for m in _METRICS if m in last[0]},
            "steps": sum(run.steps for run in runs),
            "seconds": sum(run.seconds for run in runs),
            "over_budget": any(overrun(row[column], budget) for row in last),
        }
