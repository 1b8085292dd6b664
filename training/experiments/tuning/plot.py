"""Draw the result of each trial, against its number and against each searched key."""

import textwrap
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from ..report.panels import COLOURS, GREY, panels, png, styled
from .output import value_text
from .records import Dimension, Trial, TuningManifest, ranked

_MARKS: dict[str, Any] = {
    "finished": {"marker": "o", "color": COLOURS[0], "markersize": 4},
    "pruned, at its last check": {"marker": "x", "color": GREY, "markersize": 4},
    "over budget": {"marker": "^", "color": GREY, "markersize": 4},
    "best": {"marker": "*", "color": COLOURS[1], "markersize": 10},
}


def plot_trials(manifest: TuningManifest, trials: list[Trial]) -> bytes:
    """Return the plot as a PNG. At least one trial must have finished."""
    over = [trial for trial in trials if trial.status == "finished" and trial.over_budget]
    finished = [trial for trial in trials if trial.status == "finished" and not trial.over_budget]
    pruned = [trial for trial in trials if trial.status == "pruned"]
    groups = dict(zip(_MARKS, (finished, pruned, over, ranked(manifest, trials)[:1]), strict=True))
    with styled():
        figure, made = panels(1 + len(manifest.dimensions), 2.2, 0.6, sharey=True)
        for axes, key in zip(made, [None, *manifest.dimensions], strict=True):
            for label, group in filter(lambda named: named[1], groups.items()):
                places = [_position(manifest, trial, key) for trial in group]
                results = [trial.figures[manifest.metric] for trial in group]
                axes.plot(places, results, linestyle="none", label=label, **_MARKS[label])
            axes.set_xlabel(key or "trial")
            axes.grid()
            if key:
                _set_scale(axes, manifest.dimensions[key])
        records = list(accumulate((trial.figures[manifest.metric] for trial in finished), max))
        line: Any = {"color": COLOURS[1], "linewidth": 0.8, "label": "best so far"}
        made[0].step([trial.number for trial in finished], records, where="post", **line)
        made[0].xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        figure.supylabel(
            textwrap.fill(f"{manifest.metric} on {manifest.scored_on}", 40), fontsize=8
        )
        legend = made[0].get_legend_handles_labels()
        figure.legend(*legend, loc="outside lower center", ncols=5, frameon=False)
        return png(figure)


def _position(manifest: TuningManifest, trial: Trial, key: str | None) -> Any:
    if key is None:
        return trial.number
    choices = manifest.dimensions[key].choices
    return choices.index(trial.values[key]) if choices else trial.values[key]


def _set_scale(axes: Axes, dimension: Dimension) -> None:
    """Make the horizontal axis show all the values that the key could have taken."""
    choices, low, high, log = dimension
    if choices:
        labels = [value_text(choice)[-24:] for choice in choices]
        axes.set_xticks(range(len(choices)), labels, rotation=30 * (len("".join(labels)) > 24))
        axes.set_xlim(-0.5, len(choices) - 0.5)
        return
    if log:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 50 else (1,)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=isinstance(low + high, int)))
    axes.update_datalim([(low, 0), (high, 0)], updatey=False)
    axes.autoscale_view()
