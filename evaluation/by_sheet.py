"""This module measures an agent on each sheet of a pool, with equally many games on each."""

from collections.abc import Sequence

import numpy as np

from ..agents.base import Agent
from ..game.arrays import Floats
from ..game.deals import Stream, draw_keys
from .deals import estimates, play_deals
from .stats.intervals import Estimate, mean_interval


def play_by_sheet(
    agents: Sequence[Agent], games: int, stream: Stream
) -> tuple[dict[str, Floats], dict[str, Estimate]]:
    """Return each metric of `play_deals` as a mean for each sheet, and as one overall estimate.

    `games` is rounded up so that every sheet gets the same whole number of deals. With several
    sheets, the overall intervals treat the sheets as a random sample of their family.
    """
    setup = agents[0].setup
    count = len(setup.sheets)
    each = -(-games // (count * setup.players))
    deals, sheets = draw_keys(0, stream, count * each), np.arange(count).repeat(each)
    metrics = play_deals(agents, deals, sheets=sheets)
    means = {name: values.reshape(count, -1).mean(axis=1) for name, values in metrics.items()}
    overall = {name: mean_interval(values) for name, values in means.items()}
    return means, overall if count > 1 else estimates(metrics)
