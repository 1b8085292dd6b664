"""The layout of a benchmark's figures."""

import numpy as np
import pytest

from echt_spitze.training.experiments.report.panels import MarkerAxis, panels, styled


@pytest.mark.parametrize(
    ("ticks", "entries"), [([4096], 10), ([16, 4096], 7), ([16, 4096], 10), ([1, 16, 256, 4096], 7)]
)
def test_markers_with_the_same_score_do_not_hide_each_other(ticks, entries):
    x_axis = MarkerAxis(ticks, 2 * entries)
    with styled():
        figure, made = panels(5, 2.3, min_width=x_axis.panel_width)
        for axes in made:
            axes.set_ylabel("scaled score")
            x_axis.apply(axes)
        figure.draw_without_rendering()
    places = np.array([x_axis.beside(np.array(ticks), place) for place in range(2 * entries)]).T
    pixels = made[0].transData.transform([(x, 0.5) for x in places.flat])[:, 0]
    assert np.diff(pixels).min() * 72 / figure.dpi >= 5  # A marker with its edge is 5 points wide.
    assert made[0].bbox.x0 < pixels[0] and pixels[-1] < made[0].bbox.x1
