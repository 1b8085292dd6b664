"""A benchmark's outcomes as tables: the rows of its CSV files, and what the figures draw."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import permutations
from typing import Any

import numpy as np

from ...envs.arrays import Floats
from ...evaluation.stats.aggregates import chance_to_beat, interquartile_mean, mean_over_seeds
from ...evaluation.stats.intervals import Estimate
from .job import Outcome
from .plan import Job, Plan

METRICS = ("score", "win_rate_greedy", "win_rate_best")
TRAITS = ("looks_ahead", "game_network")

Row = dict[str, Any]


class Results:
    """Tasks and entries go by their numbers in the plan. Only finished runs are counted."""

    def __init__(self, plan: Plan, outcomes: Mapping[Job, Outcome]) -> None:
        self.plan, self.outcomes = plan, outcomes
        self.tasks, self.entries = range(len(plan.tasks)), range(len(plan.entries))
        self.finished: dict[tuple[int, int], list[Outcome]] = defaultdict(list)
        self.baselines: dict[tuple[int, str], Outcome] = {}
        self.failures: list[str] = []
        for job, outcome in ((job, outcomes[job]) for job in plan.jobs() if job in outcomes):
            if outcome.status == "failed":
                self.failures.append(f"{plan.title(job)}: {outcome.error}")
            elif job.entry is None:
                self.baselines[job.task, str(job.name)] = outcome
            else:
                self.finished[job.task, job.entry].append(outcome)

        self.scales = {task: scale for task in self.tasks if (scale := self._scale(task))}
        scores = {e: [self.scaled(task, e) for task in self.scales] for e in self.entries}
        scores = {entry: own for entry, own in scores.items() if own and all(map(len, own))}
        self.iqm = {entry: interquartile_mean(own) for entry, own in scores.items()}
        self.beats = {
            (a, b): chance_to_beat(scores[a], scores[b]) for a, b in permutations(scores, 2)
        }
        ranked = sorted(self.iqm, key=lambda entry: -self.iqm[entry].mean)
        self.ranking = ranked + [entry for entry in self.entries if entry not in self.iqm]

    def values(self, task: int, entry: int, metric: str) -> Floats:
        """One metric of each finished run."""
        runs = self.finished[task, entry]
        return np.array([run.figures[metric].mean for run in runs if metric in run.figures])

    def scaled(self, task: int, entry: int) -> Floats:
        return self._rescale(task, self.values(task, entry, self.plan.tasks[task].metric))

    def mean(self, task: int, entry: int, metric: str) -> Estimate | None:
        values = self.values(task, entry, metric)
        return bounded_mean(values, metric) if len(values) else None

    def scaled_mean(self, task: int, entry: int) -> Estimate | None:
        if not (found := self.mean(task, entry, self.plan.tasks[task].metric)):
            return None
        low, high = (None if end is None else self._rescale(task, end) for end in found[1:])
        return Estimate(self._rescale(task, found.mean), low, high)

    def spent(self, entry: int, budget: str) -> str:
        """The `steps` or `seconds` that an entry's runs really took, from least to most."""
        taken = [getattr(run, budget) for run in self.runs_of(entry)]
        form = "{:,}" if budget == "steps" else "{:,.1f}"
        ends = [form.format(min(taken)), form.format(max(taken))] if taken else []
        return " to ".join(dict.fromkeys(ends))

    def runs_of(self, entry: int) -> list[Outcome]:
        return [run for task in self.tasks for run in self.finished[task, entry]]

    def trait(self, entry: int, name: str) -> bool | None:
        """What the entry's agents show, or else what its config says, if either does."""
        sources = [*self.runs_of(entry)[:1], self.plan.entries[entry]]
        return next((said for s in sources if (said := getattr(s, name)) is not None), None)

    @property
    def runs(self) -> list[Row]:
        jobs = sorted(job for job in self.plan.jobs() if job.entry is not None)
        return [self._about(job) | self._found(job) for job in jobs]

    @property
    def curves(self) -> list[Row]:
        return [
            self._about(job) | {"step": step, "seconds": seconds, "strength": strength}
            for job in sorted(job for job in self.outcomes if job.entry is not None)
            for step, seconds, strength in self.outcomes[job].curve
        ]

    @property
    def summary(self) -> list[Row]:
        return [
            {"format": 1, "label": self.plan.entries[entry].label}
            | {"runs": len(self.runs_of(entry))}
            | _columns("iqm", self.iqm.get(entry))
            | {name: self.trait(entry, name) for name in TRAITS}
            for entry in self.ranking
        ]

    @property
    def pairs(self) -> list[Row]:
        labels = [entry.label for entry in self.plan.entries]
        return [
            {"format": 1, "label": labels[a], "other": labels[b]}
            | _columns("probability", self.beats.get((a, b)))
            for a, b in permutations(self.ranking, 2)
        ]

    def _scale(self, task: int) -> tuple[float, float] | None:
        """The results that count as 0 and as 1, if both are known and the second is the higher."""
        planned = self.plan.tasks[task]
        ends = [self.baselines.get((task, name)) for name in ("random", planned.top)]
        means = [end.figures[planned.metric].mean for end in ends if end]
        return (means[0], means[1]) if len(means) == 2 and means[0] < means[1] else None

    def _rescale(self, task: int, values: Any) -> Any:
        zero, one = self.scales[task]
        return (values - zero) / (one - zero)

    def _about(self, job: Job) -> Row:
        task, entry = self.plan.tasks[job.task], self.plan.entries[job.entry or 0]
        return {
            "format": 1,
            "label": entry.label,
            "algorithm": entry.algorithm,
            "sheet": task.sheet,
            "players": task.players,
            "seed": job.name,
        }

    def _found(self, job: Job) -> Row:
        outcome, task = self.outcomes.get(job, Outcome()), self.plan.tasks[job.task]
        row: Row = {"status": outcome.status if job in self.outcomes else "pending"}
        row |= {"steps": outcome.steps, "seconds": outcome.seconds}
        for name in METRICS:
            row |= _columns(name, outcome.figures.get(name))
        own = outcome.figures.get(task.metric) if job.task in self.scales else None
        row |= {"scaled": own and self._rescale(job.task, own.mean), "scaled_to": task.top}
        return row | {"folder": job.place, "error": outcome.error, "device": outcome.device}


def bounded_mean(values: Floats, metric: str) -> Estimate:
    """The mean over seeds. Its interval ends where the metric does: at 0, and a win rate at 1."""
    mean, low, high = mean_over_seeds(values)
    if low is None or high is None:
        return Estimate(mean, low, high)
    return Estimate(mean, max(low, 0.0), high if metric == "score" else min(high, 1.0))


def _columns(name: str, estimate: Estimate | None) -> Row:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate or [None] * 3, strict=True))
