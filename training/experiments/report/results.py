"""The statistics and the ranking that every table and figure of a benchmark shows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations, product

import numpy as np

from ....evaluation.stats.aggregates import (
    MIN_SEEDS,
    chance_to_beat,
    interquartile_mean,
    mean_difference,
    mean_gap,
    mean_over_seeds,
)
from ....evaluation.stats.intervals import Estimate
from ....game.arrays import Floats
from ..budgets import LIMIT, how_to_shrink
from ..scoring.outcomes import EntryOutcomes, Outcome
from ..scoring.protocol import PREFIX, Protocol, Split
from .notes import MARKS, mark, notes_on, over_budget

UNRANKED = "none"


class Results:
    """The means, scaled scores and ranking of a benchmark's finished runs.

    Tasks and entries are given by their positions. An array of results has the shape
    (runs, sheets), so a task on one sheet has one column. A task that has test sheets is ranked
    by its results on those.

    Args:
        protocol: What all entries share.
        yardsticks: The outcomes of the agents that set the scales, by task and name.
        rows: Each entry with its outcomes.
        source: The version of this package that last worked on the benchmark.

    Attributes:
        scores: Each entry's scaled results on each task, for the seeds that it has finished on all
            of them. So the tasks weigh equally.
        ranking: All entries, best first, with those that have no rank at the end.
        ranks: Each entry's rank as text. An entry that had help takes no place from the others,
            and has in brackets the rank that it would take.
        best_own: The benchmark's best own entry, if possible a ranked one without help. The others
            are compared with it.
    """

    def __init__(
        self,
        protocol: Protocol,
        yardsticks: Mapping[tuple[int, str], Outcome],
        rows: Sequence[EntryOutcomes],
        source: str | None = None,
    ) -> None:
        self.protocol, self.rows = protocol, rows
        self.tasks, self.entries = range(len(protocol.tasks)), range(len(rows))
        self.yardsticks = {key: each for key, each in yardsticks.items() if each.status != "failed"}
        self.failures = [
            f"{name} on {protocol.tasks[task].label}: {outcome.error}"
            for (task, name), outcome in yardsticks.items()
            if outcome.status == "failed"
        ]
        self.finished: dict[tuple[int, int], list[Outcome]] = defaultdict(list)
        self._by_seed: dict[tuple[int, int, int], Outcome] = {}
        for entry, row in enumerate(rows):
            for (task, seed), outcome in row.runs.items():
                if outcome and outcome.status == "failed":
                    run = f"{row.entry.label} on {protocol.tasks[task].label}, seed {seed}"
                    self.failures.append(f"{run}: {outcome.error}")
                elif outcome:
                    self.finished[task, entry].append(outcome)
                    self._by_seed[task, entry, seed] = outcome

        self.scaled_tasks = [task for task in self.tasks if self._has_scale(task)]
        self.scores = {
            entry: self._scaled_seeds(entry, self.scaled_tasks, seeds)
            for entry in self.entries
            if (seeds := self._finished_seeds([entry], self.scaled_tasks))
        }
        self.iqm = {entry: interquartile_mean(own) for entry, own in self.scores.items()}
        self.beats = {pair: self._chance_to_beat(*pair) for pair in permutations(self.scores, 2)}
        peers = [run for row in rows if not row.entry.published_with for run in row.finished]
        self.notes = [notes_on(row, protocol, peers, source) for row in rows]
        means = {entry: estimate.mean for entry, estimate in self.iqm.items()}
        self.ranking = sorted(
            self.entries, key=lambda e: (not self.is_ranked(e), -means.get(e, -np.inf))
        )
        unaided = [means[e] for e in means if self.is_ranked(e) and not self.had_help(e)]
        self.ranks = dict.fromkeys(self.entries, UNRANKED)
        for entry in filter(self.is_ranked, self.entries):
            rank = 1 + sum(mean > means[entry] for mean in unaided)
            self.ranks[entry] = f"({rank})" if self.had_help(entry) else str(rank)
        self.best_own = min(
            self.ranking, key=lambda e: (not rows[e].is_own, not self.ranks[e].isdigit())
        )

    def is_ranked(self, entry: int) -> bool:
        return entry in self.iqm and not self._has(entry, "unranked")

    def had_help(self, entry: int) -> bool:
        return self._has(entry, "help")

    def label(self, entry: int) -> str:
        return self.rows[entry].entry.label

    def short_name(self, entry: int) -> str:
        """Return an entry's name for a row that has its rank and its notes in other columns."""
        return self.label(entry) + " (published)" * bool(self.rows[entry].entry.published_with)

    def name(self, entry: int) -> str:
        """Return an entry's name with its marks and notes, for any other row."""
        published = ["published"] * bool(self.rows[entry].entry.published_with)
        return self.annotated(entry, self.label(entry) + self.marks(entry), published)

    def annotated(self, entry: int, name: str, first: Sequence[str] = ()) -> str:
        """Return `name` with the entry's notes in brackets, after those in `first`."""
        notes = [*first, "no rank" * (not self.is_ranked(entry)), self.notes_text(entry)]
        return f"{name} ({'; '.join(filter(None, notes))})" if any(notes) else name

    def notes_text(self, entry: int) -> str:
        return "; ".join(note.text for note in self.notes[entry])

    def mark(self, entry: int, name: str) -> bool | None:
        return mark(self.rows[entry], name)

    def marks(self, entry: int) -> str:
        return "".join(symbol for name, symbol in MARKS.items() if self.mark(entry, name))

    def optimiser(self, entry: int) -> str | None:
        used = {run.optimiser for run in self.runs_of(entry) if run.optimiser}
        return ", ".join(sorted(used)) or None

    def marks_legend(self, entries: Sequence[int]) -> list[str]:
        """Return the meaning of each mark that one of these entries has."""
        used = {symbol for entry in entries for symbol in self.marks(entry)}
        return [f"{mark} {name.replace('_', ' ')}" for name, mark in MARKS.items() if mark in used]

    def legend(self) -> list[str]:
        """Return the sentences that a reader of the ranking needs, beside its rows."""
        legend = []
        if any(rank.startswith("(") for rank in self.ranks.values()):
            legend.append(
                "An entry that had extra help has its rank in brackets, and takes no place from "
                "the others."
            )
        if UNRANKED in self.ranks.values():
            legend.append(
                f"An entry has no rank unless all its runs finish, within {LIMIT} of the budget."
            )
        if len({row.is_own for row in self.rows}) > 1:
            legend.append("Published and included entries may have been timed on other machines.")
        if len(self.protocol.seeds) < MIN_SEEDS and len(self.rows) > 1:
            legend.append(f"With fewer than {MIN_SEEDS} seeds, this order may be chance.")
        return legend

    def warnings(self) -> list[str]:
        """Return a warning for each task without a scale, and for each own entry over budget."""
        found = [
            f"{task.label} is left out of the scaled scores: there is no result of {task.top} "
            "above one of random."
            for index, task in enumerate(self.protocol.tasks)
            if index not in self.scaled_tasks
        ]
        for row in self.rows:
            if row.is_own and over_budget(row, self.protocol):
                keys = [key.removeprefix("config.") for key in row.finished[0].settings]
                advice = how_to_shrink([] if row.finished[0].self_counted else keys)
                found.append(f"To keep {row.entry.label} within the budget, {advice}.")
        return found

    def mean(self, task: int, entry: int, metric: str) -> Estimate | None:
        """Return the mean of a metric over an entry's runs, or None if no run measured it."""
        runs = [run for run in self.finished[task, entry] if metric in run.figures]
        return bounded_mean(values_of(runs, metric), metric) if runs else None

    def ends(self, task: int, split: Split | None = None) -> Floats:
        """Return the results that are scaled to 0 and to 1 on each sheet, in shape (2, sheets)."""
        ends = [self.yardsticks[task, name] for name in ("random", self.protocol.tasks[task].top)]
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

        By default it is the result on the test sheets, if the task has any.
        """
        if not (task in self.scaled_tasks and (runs := self.finished[task, entry])):
            return None
        mean, low, high = mean_over_seeds(self.scaled(task, runs, split))
        if low is None or high is None:
            return Estimate(mean, None, None)
        metric, (zero, one) = self.protocol.tasks[task].metric, self.ends(task, split)
        least, most = (
            np.mean((end - zero)[zero < one] / (one - zero)[zero < one]) for end in _range(metric)
        )
        return Estimate(mean, max(low, float(least)), min(high, float(most)))

    def gap(self, task: int, entry: int) -> Estimate | None:
        """Return the scaled result on the training sheets minus the one on the test sheets."""
        runs = self.finished[task, entry]
        if not (runs and self.protocol.tasks[task].test and task in self.scaled_tasks):
            return None
        return mean_gap(self.scaled(task, runs, "train"), self.scaled(task, runs, "test"))

    def difference(self, one: int, other: int, task: int | None = None) -> Estimate | None:
        """Return one entry's scaled result minus another's, on a task or on average over all tasks.

        The runs are paired by seed, using only the seeds that both entries have finished.
        """
        tasks = [each for each in self.scaled_tasks if task in (None, each)]
        if not (seeds := self._finished_seeds([one, other], tasks)):
            return None
        return mean_difference(*(self._scaled_seeds(each, tasks, seeds) for each in (one, other)))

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
        found = self.yardsticks.get((task, self.protocol.tasks[task].reference or ""))
        known = found and task in self.scaled_tasks
        return float(self.scaled(task, [found]).mean()) if found and known else None

    def spread(self, entry: int, name: str) -> str:
        """Return the range of an entry's `steps`, `seconds` or `weights`, as text."""
        taken = [each for run in self.runs_of(entry) if (each := getattr(run, name)) is not None]
        form = "{:,.1f}" if name == "seconds" else "{:,}"
        ends = [form.format(min(taken)), form.format(max(taken))] if taken else []
        return " to ".join(dict.fromkeys(ends))

    def seconds(self, entry: int, task: int | None = None) -> float | None:
        """Return the mean seconds that an entry's runs spent learning, on one task or on all."""
        runs = self.runs_of(entry) if task is None else self.finished[task, entry]
        taken = [run.seconds for run in runs if run.seconds is not None]
        return float(np.mean(taken)) if taken else None

    def runs_of(self, entry: int) -> list[Outcome]:
        return [run for task in self.tasks for run in self.finished[task, entry]]

    def _chance_to_beat(self, *pair: int) -> Estimate:
        """Compare two entries on the seeds that both have finished, if they share any."""
        tasks = self.scaled_tasks
        seeds = self._finished_seeds([*pair], tasks)
        one, other = (
            self._scaled_seeds(e, tasks, seeds) if seeds else self.scores[e] for e in pair
        )
        return chance_to_beat(one, other)

    def _has(self, entry: int, kind: str) -> bool:
        return any(note.kind == kind for note in self.notes[entry])

    def _finished_seeds(self, entries: list[int], tasks: list[int]) -> list[int]:
        needed, seeds = list(product(tasks, entries)), self.protocol.seeds if tasks else []
        return [seed for seed in seeds if all((*pair, seed) in self._by_seed for pair in needed)]

    def _scaled_seeds(self, entry: int, tasks: list[int], seeds: list[int]) -> list[Floats]:
        return [self.scaled(task, [self._by_seed[task, entry, s] for s in seeds]) for task in tasks]

    def _metric(self, task: int, split: Split | None) -> str:
        scored = self.protocol.tasks[task]
        return PREFIX[split or scored.ranked_split] + scored.metric

    def _has_scale(self, task: int) -> bool:
        scored = self.protocol.tasks[task]
        known = all((task, name) in self.yardsticks for name in ("random", scored.top))
        return known and all(np.less(*self.ends(task, split)).any() for split in scored.splits)


def values_of(runs: Sequence[Outcome], metric: str) -> Floats:
    """Return each run's mean of a metric on each sheet, in shape (runs, sheets)."""
    return np.array([run.by_sheet.get(metric, [run.figures[metric].mean]) for run in runs])


def bounded_mean(values: Floats, metric: str) -> Estimate:
    """Return the mean over seeds, with its interval cut off where the metric's range ends."""
    (mean, low, high), (least, most) = mean_over_seeds(values), _range(metric)
    if low is None or high is None:
        return Estimate(mean, low, high)
    return Estimate(mean, max(low, least), min(high, most))


def number_format(metric: str) -> str:
    """Return a metric's format string: points or per cent."""
    return ".1%" if "win_rate" in metric else ".2f"


def _range(metric: str) -> tuple[float, float]:
    if "margin" in metric:
        return -np.inf, np.inf
    return 0.0, 1.0 if "win_rate" in metric else np.inf
