"""This module turns a benchmark's outcomes into the statistics that all of its reports show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations, product

import numpy as np
from pydantic import JsonValue

from ...evaluation.stats.aggregates import (
    chance_to_beat,
    interquartile_mean,
    mean_difference,
    mean_gap,
    mean_over_seeds,
)
from ...evaluation.stats.intervals import Estimate
from ...game.arrays import Floats
from .outcome import Outcome
from .plan import BenchmarkPlan, Job
from .scoring import PREFIX, Split


class Results:
    """Holds the means, scaled scores and ranking of a benchmark's finished runs.

    Tasks and entries are given by their positions in the plan. An array of results has the shape
    (runs, sheets), so a task on one sheet has one column. A task that has test sheets is ranked
    by its results on the test sheets. A published run has no folder, so its row of
    `settings.csv` is given in `settings`.
    """

    def __init__(
        self,
        plan: BenchmarkPlan,
        outcomes: Mapping[Job, Outcome],
        settings: Mapping[Job, dict[str, JsonValue]] | None = None,
    ) -> None:
        self.plan, self.outcomes, self.settings = plan, outcomes, settings or {}
        self.tasks, self.entries = range(len(plan.tasks)), range(len(plan.entries))
        self.finished: dict[tuple[int, int], list[Outcome]] = defaultdict(list)
        self.yardsticks: dict[tuple[int, str], Outcome] = {}
        self.failures: list[str] = []
        self._by_seed: dict[tuple[int, int, int], Outcome] = {}
        for job, outcome in ((job, outcomes[job]) for job in plan.jobs() if job in outcomes):
            if outcome.status == "failed":
                self.failures.append(f"{plan.title(job)}: {outcome.error}")
            elif job.entry is None:
                self.yardsticks[job.task, str(job.name)] = outcome
            else:
                self.finished[job.task, job.entry].append(outcome)
                self._by_seed[job.task, job.entry, int(job.name)] = outcome

        self.scaled_tasks = [task for task in self.tasks if self._has_scale(task)]
        self.scores = {
            entry: [self.scaled(task, self.finished[task, entry]) for task in self.scaled_tasks]
            for entry in self.entries
            if self.scaled_tasks and all(self.finished[task, entry] for task in self.scaled_tasks)
        }
        self.iqm = {entry: interquartile_mean(own) for entry, own in self.scores.items()}
        self.beats = {
            (a, b): chance_to_beat(self.scores[a], self.scores[b])
            for a, b in permutations(self.scores, 2)
        }
        ranked = sorted(self.iqm, key=lambda entry: -self.iqm[entry].mean)
        self.ranking = ranked + [entry for entry in self.entries if entry not in self.iqm]
        # The tables compare every entry with the best of the user's own entries. If all entries
        # are published ones, the best of those takes its place.
        self.best_own = min(self.ranking, key=lambda e: bool(plan.entries[e].published_with))

    def mean(self, task: int, entry: int, metric: str) -> Estimate | None:
        """Return the mean of a metric over an entry's runs, or None if no run measured it."""
        runs = [run for run in self.finished[task, entry] if metric in run.figures]
        return bounded_mean(values_of(runs, metric), metric) if runs else None

    def ends(self, task: int, split: Split | None = None) -> Floats:
        """Return the results that are scaled to 0 and to 1 on each sheet, in shape (2, sheets)."""
        ends = [self.yardsticks[task, name] for name in ("random", self.plan.tasks[task].top)]
        return values_of(ends, self._metric(task, split))

    def scaled(self, task: int, runs: Sequence[Outcome], split: Split | None = None) -> Floats:
        """Return the runs' results, each on the scale of its own sheet.

        A sheet is left out if the agent at the top of its scale did no better than `random`.
        """
        zero, one = self.ends(task, split)
        values = values_of(runs, self._metric(task, split))
        return (values - zero)[:, zero < one] / (one - zero)[zero < one]

    def scaled_mean(self, task: int, entry: int, split: Split | None = None) -> Estimate | None:
        """Return an entry's mean result on the task's scale, on which `random` gets 0.

        By default this is the result on the test sheets, if the task has any.
        """
        if not (task in self.scaled_tasks and (runs := self.finished[task, entry])):
            return None
        mean, low, high = mean_over_seeds(self.scaled(task, runs, split))
        if low is None or high is None:
            return Estimate(mean, None, None)
        metric, (zero, one) = self.plan.tasks[task].metric, self.ends(task, split)
        least, most = (
            np.mean((end - zero)[zero < one] / (one - zero)[zero < one]) for end in _range(metric)
        )
        return Estimate(mean, max(low, float(least)), min(high, float(most)))

    def gap(self, task: int, entry: int) -> Estimate | None:
        """Return the scaled result on the training sheets minus the one on the test sheets."""
        runs = self.finished[task, entry]
        if not (runs and self.plan.tasks[task].test and task in self.scaled_tasks):
            return None
        return mean_gap(self.scaled(task, runs, "train"), self.scaled(task, runs, "test"))

    def difference(self, one: int, other: int, task: int | None = None) -> Estimate | None:
        """Return one entry's scaled result minus another's, on a task or on average over all tasks.

        The runs are paired by their seeds, so only seeds count that both entries have finished.
        """
        tasks = [each for each in self.scaled_tasks if task in (None, each)]
        needed = list(product(tasks, (one, other)))
        seeds = [s for s in self.plan.seeds if all((*pair, s) in self._by_seed for pair in needed)]
        if not (tasks and seeds):
            return None
        scores, others = (
            [self.scaled(each, [self._by_seed[each, entry, s] for s in seeds]) for each in tasks]
            for entry in (one, other)
        )
        return mean_difference(scores, others)

    def minus_best_own(self, entry: int, task: int | None = None) -> Estimate | None:
        """Return an entry's `difference` from `best_own`, or None for that entry itself."""
        return None if entry == self.best_own else self.difference(entry, self.best_own, task)

    def sheets_left_out(self, task: int, split: Split | None = None) -> int | None:
        """Return how many sheets `scaled` leaves out, or None if the task has no scale."""
        if task not in self.scaled_tasks:
            return None
        return int(np.greater_equal(*self.ends(task, split)).sum())

    def reference(self, task: int) -> float | None:
        """Return the scaled result of the task's reference agent, if that has been scored."""
        found = self.yardsticks.get((task, self.plan.tasks[task].reference or ""))
        known = found and task in self.scaled_tasks
        return float(self.scaled(task, [found]).mean()) if found and known else None

    def spent(self, entry: int, budget: str) -> str:
        """Return the range of `steps` or `seconds` that an entry's runs really took, as text."""
        taken = [each for run in self.runs_of(entry) if (each := getattr(run, budget)) is not None]
        form = "{:,}" if budget == "steps" else "{:,.1f}"
        ends = [form.format(min(taken)), form.format(max(taken))] if taken else []
        return " to ".join(dict.fromkeys(ends))

    def seconds(self, entry: int, task: int | None = None) -> float | None:
        """Return the mean seconds that an entry's runs spent learning, on one task or on all."""
        runs = self.runs_of(entry) if task is None else self.finished[task, entry]
        taken = [run.seconds for run in runs if run.seconds is not None]
        return float(np.mean(taken)) if taken else None

    def name(self, entry: int) -> str:
        """Return an entry's label for people to read, which says if its results are published."""
        planned = self.plan.entries[entry]
        return planned.label + " (published)" * bool(planned.published_with)

    def runs_of(self, entry: int) -> list[Outcome]:
        """Return an entry's finished runs on all tasks."""
        return [run for task in self.tasks for run in self.finished[task, entry]]

    def trait(self, entry: int, name: str) -> bool | None:
        """Return an entry's `looks_ahead` or `game_network`, or None if it is not known.

        What its trained agent shows counts first, and then what the benchmark's config states.
        """
        sources = [*self.runs_of(entry)[:1], self.plan.entries[entry]]
        return next((said for s in sources if (said := getattr(s, name)) is not None), None)

    def _metric(self, task: int, split: Split | None) -> str:
        planned = self.plan.tasks[task]
        return PREFIX[split or planned.ranked_split] + planned.metric

    def _has_scale(self, task: int) -> bool:
        planned = self.plan.tasks[task]
        known = all((task, name) in self.yardsticks for name in ("random", planned.top))
        return known and all(np.less(*self.ends(task, split)).any() for split in planned.splits)


def values_of(runs: Sequence[Outcome], metric: str) -> Floats:
    """Return each run's mean of a metric on each sheet, in shape (runs, sheets)."""
    return np.array([run.by_sheet.get(metric, [run.figures[metric].mean]) for run in runs])


def bounded_mean(values: Floats, metric: str) -> Estimate:
    """Return the mean over seeds, with its interval cut off where the metric's range ends."""
    (mean, low, high), (least, most) = mean_over_seeds(values), _range(metric)
    if low is None or high is None:
        return Estimate(mean, low, high)
    return Estimate(mean, max(low, least), min(high, most))


def _range(metric: str) -> tuple[float, float]:
    if "margin" in metric:
        return -np.inf, np.inf
    return 0.0, 1.0 if "win_rate" in metric else np.inf
