"""Draw a benchmark's figures, at the width of a printed page."""

import textwrap
from collections.abc import Callable
from itertools import permutations, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ....evaluation.stats.aggregates import performance_profile
from ....evaluation.stats.intervals import Estimate
from ..scoring.protocol import PREFIX, Split
from .panels import (
    COLOURS,
    GREY,
    MARKERS,
    MAX_SHOWN,
    MarkerAxis,
    bar,
    curve,
    level,
    panels,
    png,
    saved,
    styled,
)
from .results import Results

_SPLITS: dict[Split, Any] = {
    "test": {"linewidth": 1.3},
    "train": {"linewidth": 0.9, "linestyle": ":", "markerfacecolor": "white"},
}
_REFERENCE: Any = {"color": "black", "linewidth": 0.7, "linestyle": "-."}


def draw_figures(results: Results) -> dict[str, bytes]:
    """Draw each figure for which there are results, and return the files' contents by name."""
    painter = _Painter(results)
    if not painter.shown:
        return {}
    with styled():
        figures = {}
        if painter.trained:
            figures = {"curves-steps": painter.curves(0), "curves-seconds": painter.curves(1)}
        if painter.solved_tasks:
            figures["regret"] = painter.regret()
        if results.scaled_tasks:
            figures["scores"] = painter.scores()
        if painter.with_iqm:
            figures |= {"iqm": painter.iqm(), "profiles": painter.profiles()}
        if any(results.protocol.tasks[task].test for task in results.scaled_tasks):
            figures["unseen"] = painter.unseen()
        if len(painter.with_iqm) > 1:
            figures |= {"pairs": painter.pairs(), "differences": painter.differences()}
        for figure in figures.values():
            painter.explain_marks(figure)
        return {k: v for named in figures.items() for k, v in saved(*named).items()}


def curves_png(results: Results) -> bytes | None:
    """Return the learning curves as a picture for a notebook, or None if no run has finished."""
    painter = _Painter(results)
    with styled():
        if not painter.trained:
            return None
        painter.explain_marks(figure := painter.curves(0))
        return png(figure)


class _Painter:
    """The figures of the best entries. Each entry has the same colour in all of them."""

    def __init__(self, results: Results) -> None:
        self.results, self.protocol = results, results.protocol
        with_runs = [entry for entry in results.ranking if results.runs_of(entry)]
        own_first = sorted(with_runs, key=lambda e: not results.rows[e].is_own)
        self.shown = [entry for entry in with_runs if entry in own_first[:MAX_SHOWN]]
        self.trained = [entry for entry in self.shown if not results.rows[entry].entry.is_fixed]
        self.with_iqm = [entry for entry in self.shown if entry in results.iqm]
        self.styles: dict[int, Any] = {
            entry: {"color": COLOURS[index], "marker": MARKERS[index]}
            for index, entry in enumerate(sorted(self.shown))
        }
        self.solved_tasks = [
            task
            for task in results.tasks
            if any(results.mean(task, entry, self._regret(task)) for entry in self.shown)
        ]

    def explain_marks(self, figure: Figure) -> None:
        """Add a legend of the labels' marks, since a figure may be printed on its own."""
        is_published = any(self.results.rows[entry].entry.published_with for entry in self.shown)
        if marks := self.results.marks_legend(self.shown) + ["\u00a7 published"] * is_published:
            figure.suptitle("; ".join(marks), x=0.99, ha="right", fontsize=7, color=GREY)

    def curves(self, against: int) -> Figure:
        """Draw each task's learning curves, against steps if `against` is 0 and else seconds."""
        figure, made = self._with_legend(len(self.protocol.tasks), self.trained)
        for task, axes in enumerate(made):
            about = self.protocol.tasks[task]
            metric = "score" if about.players == 1 else "win_rate_greedy"
            for entry in reversed(self.trained):
                curves = [np.array(run.curve) for run in self.results.finished[task, entry]]
                if curves:
                    seeds = [(each[:, against], each[:, 2]) for each in curves]
                    curve(axes, seeds, metric, self._line(entry, 100))
            # On a pool, the curves and the top of the scale are measured on different sheets.
            if (top := self.results.yardsticks.get((task, about.top))) and not about.scored:
                level(axes, top.figures[metric].mean, about.top)
            axes.margins(y=0.09)
            axes.set(
                title=self._curve_title(task),
                xlabel=("steps", f"{self.protocol.seconds_name} of learning")[against],
            )
            axes.set_ylabel("score" if about.players == 1 else "win rate against greedy")
            axes.set_xlim(left=0)
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
            axes.grid()
            if against == 0:
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            if about.players > 1:
                axes.set_ylim(-0.03, 1.08)
                axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return figure

    def unseen(self) -> Figure:
        """Draw scaled scores against the number of training sheets, with a panel per test pool."""
        groups: dict[str, list[int]] = {}
        for task in sorted(self.results.scaled_tasks, key=self._training_sheets):
            if (about := self.protocol.tasks[task]).test:
                title = textwrap.fill(f"{about.test}, {about.seats}", 28)
                if about.training_sheets in map(self._training_sheets, groups.get(title, [])):
                    title = textwrap.fill(about.label, 28)  # Its place in that panel is taken.
                groups.setdefault(title, []).append(task)
        x_axes = [
            MarkerAxis([*map(self._training_sheets, tasks)], len(_SPLITS) * len(self.shown))
            for tasks in groups.values()
        ]
        width = max(x_axis.panel_width for x_axis in x_axes)
        figure, made = self._with_legend(len(groups), self.shown, splits=True, min_width=width)
        for (title, tasks), x_axis, axes in zip(groups.items(), x_axes, made, strict=True):
            for entry, split in product(reversed(self.shown), _SPLITS):
                found = {t: e for t in tasks if (e := self.results.scaled_mean(t, entry, split))}
                means, lows, highs = np.array([*found.values()], float).reshape(-1, 3).T
                sizes = np.array([*map(self._training_sheets, found)])
                style = self.styles[entry] | _SPLITS[split] | {"markersize": 4, "elinewidth": 0.7}
                place = len(_SPLITS) * self.shown.index(entry) + (split == "train")
                axes.errorbar(
                    x_axis.beside(sizes, place), means, [means - lows, highs - means], **style
                )
            about = self.protocol.tasks[tasks[0]]
            level(axes, 1, about.tops["test"])
            if (reference := self.results.reference(tasks[0])) is not None:
                axes.axhline(reference, **_REFERENCE)
            axes.set(title=title, xlabel="training sheets", ylabel="scaled score")
            x_axis.apply(axes)
            axes.margins(y=0.08)
            axes.set_ylim(bottom=min(axes.get_ylim()[0], 0))
            axes.grid()
        return figure

    def profiles(self) -> Figure:
        """Draw the share of each entry's runs whose scaled score is above each threshold."""
        figure, (axes,) = self._with_legend(1, self.with_iqm)
        scores = self.results.scores
        means = np.concatenate([task.mean(axis=1) for e in self.with_iqm for task in scores[e]])
        thresholds = np.linspace(min(means.min(), 0) - 0.02, max(means.max(), 1) + 0.02, 201)
        for entry in reversed(self.with_iqm):
            shares, *band = performance_profile(scores[entry], thresholds)
            colour = self.styles[entry]["color"]
            axes.plot(thresholds, shares, markersize=4, **self._line(entry, 200))
            if band:
                # Where all runs agree, the entries' bands are the same and would hide the curves.
                low, high = (np.where((shares > 0) & (shares < 1), end, shares) for end in band)
                axes.fill_between(thresholds, low, high, color=colour, alpha=0.15, lw=0)
        axes.set(xlabel="scaled score", ylabel="share of runs above it")
        axes.grid()
        return figure

    def scores(self) -> Figure:
        """Draw every seed's scaled score and the mean over seeds, with a panel for each task."""
        tasks = self.results.scaled_tasks
        figure, made = panels(len(tasks), self._height(self.shown), sharey=True)
        for task, axes in zip(tasks, made, strict=True):
            for row, entry in enumerate(self.shown):
                if mean := self.results.scaled_mean(task, entry):
                    seeds = self.results.scaled(task, self.results.finished[task, entry]).mean(1)
                    rows = row + np.linspace(-0.22, 0.22, len(seeds) + 2)[1:-1]
                    colour = self.styles[entry]["color"]
                    axes.plot(seeds, rows, "o", color=colour, markersize=2.5, markeredgewidth=0)
                    bar(axes, row, mean, colour)
            self._scaled_rows(axes, self.shown)
            about = self.protocol.tasks[task]
            top = about.tops[about.ranked_split]
            axes.set(title=textwrap.fill(about.label, 22), xlabel=f"random (0) to {top} (1)")
        return figure

    def regret(self) -> Figure:
        """Draw each entry's exact regret on a log axis, with a panel for each solved task."""
        figure, made = panels(len(self.solved_tasks), self._height(self.shown), sharey=True)
        for task, axes in zip(self.solved_tasks, made, strict=True):
            for row, entry in enumerate(self.shown):
                if mean := self.results.mean(task, entry, self._regret(task)):
                    bar(axes, row, mean, self.styles[entry]["color"])
                    beside = axes.get_yaxis_transform()
                    axes.text(1.01, row, f"{mean.mean:.2f}", transform=beside, va="center")
            self._rows(axes, self.shown)
            # The axis is linear below 0.01, so that perfect play has a place on it too.
            axes.set_xscale("symlog", linthresh=0.01, linscale=0.3, subs=range(2, 10))
            axes.set_xlim(0, max(axes.get_xlim()[1], 10) * 1.5)
            axes.xaxis.set_major_formatter("{x:g}")
            title = textwrap.fill(self.protocol.tasks[task].label, 28)
            axes.set(title=title, xlabel="points lost in a game")
        return figure

    def iqm(self) -> Figure:
        figure, (axes,) = panels(1, self._height(self.with_iqm) - 0.2)
        for row, entry in enumerate(self.with_iqm):
            estimate = self.results.iqm[entry]
            bar(axes, row, estimate, self.styles[entry]["color"])
            beside = axes.get_yaxis_transform()
            axes.text(1.01, row, estimate.text(".3f"), transform=beside, va="center")
        self._scaled_rows(axes, self.with_iqm)
        axes.set_xlabel("interquartile mean of the scaled scores")
        return figure

    def pairs(self) -> Figure:
        """Draw a matrix of the chances that one entry's run beats another's."""
        chances = self.results.beats
        return self._matrix(lambda *pair: chances[pair], ".2f", 0.5, "a run of", "beats a run of")

    def differences(self) -> Figure:
        """Draw a matrix of the paired differences between the entries' scaled scores."""
        return self._matrix(self.results.difference, ".3f", 0, "the score of", "minus that of")

    def _matrix(
        self,
        compare: Callable[[int, int], Estimate | None],
        form: str,
        even: float,
        rows: str,
        columns: str,
    ) -> Figure:
        """Draw `compare` for each pair of entries. A cell is white where the result is `even`."""
        count = len(self.with_iqm)
        figure, (axes,) = panels(1, 1.1 + max(0.38, 0.13 * self._lines(self.with_iqm)) * count)
        means = np.full((count, count), np.nan)
        for row, column in permutations(range(count), 2):
            if estimate := compare(self.with_iqm[row], self.with_iqm[column]):
                means[row, column] = estimate.mean
                text = estimate.text(form).replace(" (", "\n").removesuffix(")")
                axes.text(column, row, text, ha="center", va="center", fontsize=min(37 / count, 8))
        edges = np.arange(count + 1) - 0.5
        # A colour range wider than the results keeps the cells pale.
        scale: Any = {"cmap": "RdBu", "vmin": even - 1.5, "vmax": even + 1.5}
        axes.pcolormesh(edges, edges, means, edgecolor="white", **scale)
        labels = [self._label(entry) for entry in self.with_iqm]
        names = [textwrap.fill(self.results.label(entry), 28) for entry in self.with_iqm]
        axes.set_yticks(range(count), labels)
        axes.set_xticks(range(count), names, rotation=25, ha="right", rotation_mode="anchor")
        axes.set(ylabel=rows, xlabel=columns, ylim=(count - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        return figure

    def _with_legend(
        self, count: int, entries: list[int], splits: bool = False, min_width: float = 0
    ) -> tuple[Figure, list[Axes]]:
        labels = [self._label(entry, 48) for entry in entries]
        keys = [Line2D([], [], markersize=4, **self.styles[entry]) for entry in entries]
        if splits:
            labels += ["test sheets", "training sheets"]
            keys += [Line2D([], [], color=GREY, marker="o", ms=4, **s) for s in _SPLITS.values()]
            for reference in {task.reference for task in self.protocol.tasks if task.reference}:
                labels, keys = [*labels, reference], [*keys, Line2D([], [], **_REFERENCE)]
        longest = max(len(line) for label in labels for line in label.splitlines())
        columns = min(max(115 // (longest + 8), 1), len(labels))
        lines = max(label.count("\n") for label in labels)
        legend_height = (0.2 + 0.13 * lines) * -(-len(labels) // columns)
        figure, made = panels(count, 2.3, legend_height, min_width)
        figure.legend(keys, labels, loc="outside lower center", ncols=columns, frameon=False)
        return figure, made

    def _line(self, entry: int, points: int) -> Any:
        """Return the style of a line through `points` points, with markers at places of its own.

        The markers tell the lines apart in greyscale, and no entry's markers hide another's.
        """
        every = points // 3
        first = every - every * self.shown.index(entry) // len(self.shown)
        return self.styles[entry] | {"markevery": (first, every)}

    def _curve_title(self, task: int) -> str:
        about = self.protocol.tasks[task]
        runs = [run for entry in self.shown for run in self.results.finished[task, entry]]
        names = sorted({run.curve_sheets for run in runs if run.curve_sheets})
        title = textwrap.fill(f"{about.sheet}, {about.seats}", 28)
        measured = textwrap.fill(f"measured on {', '.join(names)}", 28)
        return f"{title}\n{measured}" if about.scored and names else title

    def _regret(self, task: int) -> str:
        return PREFIX[self.protocol.tasks[task].ranked_split] + "regret"

    def _training_sheets(self, task: int) -> int:
        return self.protocol.tasks[task].training_sheets

    def _label(self, entry: int, width: int = 34) -> str:
        results = self.results
        published = "\u00a7" * bool(results.rows[entry].entry.published_with)
        name = results.annotated(entry, results.label(entry) + results.marks(entry) + published)
        return textwrap.fill(name, width, break_on_hyphens=False)

    def _lines(self, entries: list[int]) -> int:
        return 1 + max(self._label(entry).count("\n") for entry in entries)

    def _height(self, entries: list[int]) -> float:
        return 0.75 + max(0.24, 0.14 * self._lines(entries)) * len(entries)

    def _scaled_rows(self, axes: Axes, entries: list[int]) -> None:
        for end in (0, 1):
            axes.axvline(end, color=GREY, linewidth=0.7, linestyle="--")
        self._rows(axes, entries)

    def _rows(self, axes: Axes, entries: list[int]) -> None:
        axes.set_yticks(range(len(entries)), [self._label(entry) for entry in entries])
        axes.set_ylim(len(entries) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.grid()
