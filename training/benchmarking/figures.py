"""A benchmark's figures, as SVG at the width of a printed page."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from ...envs.arrays import Floats
from ...evaluation.stats.aggregates import MIN_SEEDS
from ...evaluation.stats.intervals import Estimate
from .results import Results, bounded_mean

WIDTH, COLUMNS = 7.0, 3  # inches, and panels side by side
# Okabe and Ito's colours, and some of Tol's: they stay apart for colour-blind readers.
COLOURS = "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #000000 #882255 #999933 #332288".split()  # noqa: SIM905
MARKERS = "osD^vP<X>h"
MAX_SHOWN = len(COLOURS)
_GREY = "#666666"
_STYLE: Any = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e5e5e5",
    "grid.linewidth": 0.6,
    "svg.fonttype": "none",  # text stays text: editable, and in any script
    "svg.hashsalt": "echt-spitze",
    "text.parse_math": False,
    "text.usetex": False,
}


def draw_figures(results: Results) -> dict[str, bytes]:
    """Each figure that there are results for, by name."""
    painter = _Painter(results)
    if not painter.shown:
        return {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw them
        figures = {"curves-steps": painter.curves(0), "curves-seconds": painter.curves(1)}
        if results.scales:
            figures["scores"] = painter.scores()
        if painter.ranked:
            figures["iqm"] = painter.iqm()
        if len(painter.ranked) > 1:
            figures["pairs"] = painter.pairs()
        return {name: _svg(figure) for name, figure in figures.items()}


class _Painter:
    """Draws the best entries, each in the same colour in every figure."""

    def __init__(self, results: Results) -> None:
        self.results, self.plan = results, results.plan
        self.shown = [entry for entry in results.ranking if results.runs_of(entry)][:MAX_SHOWN]
        self.ranked = [entry for entry in self.shown if entry in results.iqm]
        self.styles: dict[int, Any] = {
            entry: {"color": COLOURS[index], "marker": MARKERS[index]}
            for index, entry in enumerate(sorted(self.shown))
        }

    def curves(self, against: int) -> Figure:
        """Strength against steps (0) or seconds (1), a panel a task."""
        labels = [self._label(entry, 60) for entry in self.shown]
        columns = min(max(100 // (max(map(len, labels)) + 8), 1), len(labels))
        legend_height = 0.2 * -(-len(labels) // columns)
        figure, panels = _panels(len(self.plan.tasks), 2.3, legend_height)
        for task, axes in enumerate(panels):
            planned = self.plan.tasks[task]
            for entry in reversed(self.shown):
                curves = [np.array(run.curve) for run in self.results.finished[task, entry]]
                if curves:
                    seeds = [(curve[:, against], curve[:, 2]) for curve in curves]
                    _curve(axes, seeds, planned.metric, self.styles[entry])
            if task in self.results.scales:
                top = self.results.scales[task][1]
                axes.axhline(top, color=_GREY, linewidth=0.7, linestyle="--")
                where: Any = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
                axes.annotate(planned.top, (0, top), (3, 2), color=_GREY, fontsize=7, **where)
            axes.margins(y=0.09)
            axes.set(title=planned.label, xlabel=("steps", "seconds of learning")[against])
            axes.set_ylabel("score" if planned.players == 1 else "win rate against greedy")
            axes.set_xlim(left=0)
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
            axes.grid()
            if against == 0:
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            if planned.players > 1:
                axes.set_ylim(-0.03, 1.08)
                axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        keys = [Line2D([], [], markersize=4, **self.styles[entry]) for entry in self.shown]
        figure.legend(keys, labels, loc="outside lower center", ncols=columns, frameon=False)
        return figure

    def scores(self) -> Figure:
        """Every seed's scaled score, and their mean, a panel a task."""
        figure, panels = _panels(len(self.results.scales), self._height(self.shown), sharey=True)
        for task, axes in zip(self.results.scales, panels, strict=True):
            for row, entry in enumerate(self.shown):
                if mean := self.results.scaled_mean(task, entry):
                    seeds = self.results.scaled(task, entry)
                    rows = row + np.linspace(-0.22, 0.22, len(seeds) + 2)[1:-1]
                    colour = self.styles[entry]["color"]
                    axes.plot(seeds, rows, "o", color=colour, markersize=2.5, markeredgewidth=0)
                    _bar(axes, row, mean, colour)
            self._scaled_rows(axes, self.shown)
            planned = self.plan.tasks[task]
            axes.set(title=planned.label, xlabel=f"random (0) to {planned.top} (1)")
        return figure

    def iqm(self) -> Figure:
        figure, (axes,) = _panels(1, self._height(self.ranked) - 0.2)
        for row, entry in enumerate(self.ranked):
            estimate = self.results.iqm[entry]
            _bar(axes, row, estimate, self.styles[entry]["color"])
            beside = axes.get_yaxis_transform()
            axes.text(1.01, row, estimate.text(".3f"), transform=beside, va="center")
        self._scaled_rows(axes, self.ranked)
        axes.set_xlabel("interquartile mean of the scaled scores")
        return figure

    def pairs(self) -> Figure:
        count = len(self.ranked)
        figure, (axes,) = _panels(1, 0.9 + 0.38 * count)
        chances = np.full((count, count), np.nan)
        for row, column in np.ndindex(chances.shape):
            if estimate := self.results.beats.get((self.ranked[row], self.ranked[column])):
                chances[row, column], low, high = estimate
                text = f"{estimate.mean:.2f}" + ("" if low is None else f"\n{low:.2f}-{high:.2f}")
                axes.text(column, row, text, ha="center", va="center", fontsize=8 - count // 4)
        edges = np.arange(count + 1) - 0.5
        axes.pcolormesh(edges, edges, chances, cmap="RdBu", vmin=-0.5, vmax=1.5, edgecolor="white")
        axes.set_yticks(range(count), [self._label(entry) for entry in self.ranked])
        axes.set_xticks(range(count), [self._label(entry, 70 // count) for entry in self.ranked])
        axes.set(ylabel="a run of", xlabel="beats a run of", ylim=(count - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        return figure

    def _label(self, entry: int, width: int = 28) -> str:
        """Marked as the report's note explains: a dagger looks ahead, a star has a game network."""
        marks = {"looks_ahead": "\u2020", "game_network": "*"}
        own = "".join(mark for name, mark in marks.items() if self.results.trait(entry, name))
        return textwrap.fill(self.plan.entries[entry].label + own, width)

    def _height(self, entries: list[int]) -> float:
        lines = max(self._label(entry).count("\n") for entry in entries)
        return 0.75 + (0.24 + 0.1 * lines) * len(entries)

    def _scaled_rows(self, axes: Axes, entries: list[int]) -> None:
        for end in (0, 1):
            axes.axvline(end, color=_GREY, linewidth=0.7, linestyle="--")
        axes.set_yticks(range(len(entries)), [self._label(entry) for entry in entries])
        axes.set_ylim(len(entries) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.grid()


def _panels(n: int, height: float, extra: float = 0, **shared: Any) -> tuple[Figure, list[Axes]]:
    columns = 2 if n == 4 else min(n, COLUMNS)
    rows = -(-n // columns)
    figure = Figure(figsize=(WIDTH, rows * height + extra), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in panels[n:]:
        unused.remove()
    return figure, panels[:n]


def _curve(axes: Axes, seeds: list[tuple[Floats, Floats]], metric: str, style: Any) -> None:
    """A thin line for each seed. Their mean, and its band, go as far as every seed does."""
    for x, y in seeds:
        axes.plot(x, y, color=style["color"], linewidth=0.4, alpha=0.5)
    grid = np.linspace(0, min(x[-1] for x, _ in seeds), 101)
    across = np.array([np.interp(grid, x, y) for x, y in seeds]).T
    means, lows, highs = zip(*(bounded_mean(values, metric) for values in across), strict=True)
    if len(seeds) >= MIN_SEEDS:
        axes.fill_between(grid, lows, highs, color=style["color"], alpha=0.2, linewidth=0)
    axes.plot(grid, means, linewidth=1.3, markevery=[-1], markersize=4, **style)


def _bar(axes: Axes, row: int, estimate: Estimate, colour: str) -> None:
    mean, low, high = estimate
    if low is not None and high is not None:
        axes.fill_betweenx([row - 0.3, row + 0.3], low, high, color=colour, alpha=0.3, linewidth=0)
    axes.vlines(mean, row - 0.3, row + 0.3, color=colour, linewidth=1.5)


def _svg(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return picture.getvalue()
