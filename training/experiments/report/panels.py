"""The style, the layout and the marks that the figures share."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ....evaluation.stats.aggregates import MIN_SEEDS
from ....evaluation.stats.intervals import Estimate
from ....game.arrays import Floats
from .results import bounded_mean

WIDTH = 7.0  # Inches, as wide as the text of a printed page.
COLUMNS = 3  # The most panels that stand side by side.
# Okabe and Ito's colours and some of Tol's, which colour-blind readers can tell apart.
COLOURS = "#0072B2 #D55E00 #009E73 #CC79A7 #E69F00 #56B4E9 #000000 #882255 #999933 #332288".split()  # noqa: SIM905
MARKERS = "osD^vP<X>h"
MAX_SHOWN = len(COLOURS)
GREY = "#666666"
_MARKER_WIDTH = 0.07  # Inches, with its edge.
_LABELS_WIDTH = 0.6  # Inches for the labels of a panel's vertical axis.
_STYLE: Any = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e5e5e5",
    "grid.linewidth": 0.6,
    "svg.fonttype": "none",  # Keeps text editable, in any script.
    "pdf.fonttype": 42,  # TrueType. Publishers refuse the default, which is Type 3.
    "svg.hashsalt": "echt-spitze",
    "text.parse_math": False,
    "text.usetex": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
_UNDATED: Any = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled() -> Iterator[None]:
    """Use the report's style for the figures that are drawn and saved inside this block."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # In an SVG, other fonts draw these.
        yield


def panels(
    n: int, height: float, extra: float = 0, min_width: float = 0, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure and its `n` panels, each `height` inches high, with `extra` inches below.

    Each panel is at least `min_width` inches wide, unless the page is narrower than that.
    """
    columns = 2 if n == 4 else min(n, COLUMNS)
    while columns > 1 and columns * min_width > WIDTH:
        columns -= 1
    rows = -(-n // columns)
    figure = Figure(figsize=(WIDTH, rows * height + extra), layout="constrained")
    made = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in made[n:]:
        unused.remove()
    return figure, made[:n]


class MarkerAxis:
    """A logarithmic axis with a group of `markers` markers centred on each ascending tick."""

    def __init__(self, ticks: list[int], markers: int) -> None:
        self.ticks, self.markers = ticks, markers
        logs = np.log(ticks)
        # A group takes up about two thirds of the smallest gap between two ticks, and the axis
        # ends just beyond the outer groups. The width and the limits are both stored as logarithms.
        self.group_width = 0.65 * min(np.diff(logs), default=1)
        margin = 0.55 * self.group_width
        self.limits = np.array([logs[0] - margin, logs[-1] + margin])

    @property
    def panel_width(self) -> float:
        """The width in inches at which no marker hides its neighbour."""
        length_in_groups = (self.limits[1] - self.limits[0]) / self.group_width
        return float(_LABELS_WIDTH + length_in_groups * self.markers * _MARKER_WIDTH)

    def beside(self, ticks: Floats, place: int) -> Floats:
        """Return the x coordinate of the marker with the index `place` in each tick's group."""
        return np.exp(np.log(ticks) + self.group_width * ((place + 0.5) / self.markers - 0.5))

    def apply(self, axes: Axes) -> None:
        """Make this the horizontal axis of a panel."""
        axes.set(xscale="log", xlim=np.exp(self.limits))
        axes.set_xticks(self.ticks, [f"{tick:,}" for tick in self.ticks])
        axes.minorticks_off()


def curve(axes: Axes, seeds: list[tuple[Floats, Floats]], metric: str, style: Any) -> None:
    """Draw a thin line for each seed, and their mean with its interval.

    The mean ends where the shortest seed's curve ends.
    """
    for x, y in seeds:
        axes.plot(x, y, color=style["color"], linewidth=0.4, alpha=0.5)
    grid = np.linspace(0, min(x[-1] for x, _ in seeds), 101)
    across = np.array([np.interp(grid, x, y) for x, y in seeds]).T
    means, lows, highs = zip(*(bounded_mean(values, metric) for values in across), strict=True)
    if len(seeds) >= MIN_SEEDS:
        axes.fill_between(grid, lows, highs, color=style["color"], alpha=0.2, linewidth=0)
    axes.plot(grid, means, linewidth=1.3, markersize=4, **style)


def bar(axes: Axes, row: int, estimate: Estimate, colour: str) -> None:
    """Draw a mean as a vertical line in `row`, and its interval as a bar around the line."""
    mean, low, high = estimate
    if low is not None and high is not None:
        axes.fill_betweenx([row - 0.3, row + 0.3], low, high, color=colour, alpha=0.3, linewidth=0)
    axes.vlines(mean, row - 0.3, row + 0.3, color=colour, linewidth=1.5)


def level(axes: Axes, height: float, name: str) -> None:
    """Draw a dashed line across a panel, with its name at the left."""
    axes.axhline(height, color=GREY, linewidth=0.7, linestyle="--")
    where: Any = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    axes.annotate(name, (0, height), (3, 2), color=GREY, fontsize=7, **where)


def png(figure: Figure) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=130)
    return picture.getvalue()


def saved(name: str, figure: Figure) -> dict[str, bytes]:
    """Return a figure's files by name: an SVG for the report, and a PDF for a paper."""
    files = {}
    if engine := figure.get_layout_engine():  # With an engine, each save would draw twice.
        engine.execute(figure)
        figure.set_layout_engine(None)
    for kind, metadata in _UNDATED.items():
        figure.savefig(picture := io.BytesIO(), format=kind, metadata=metadata)
        files[f"{name}.{kind}"] = picture.getvalue()
    return files
