"""Results for each sheet of a pool, from the same number of deals on each."""

from collections.abc import Sequence

import numpy as np

from ..agents.base import Agent
from ..game.arrays import Floats
from ..game.deals import Stream, draw_keys
from .stats.intervals import Estimate, mean_interval
from .strength import estimates, play_deals


def play_by_sheet(
    agents: Sequence[Agent], games: int, stream: Stream
) -> tuple[dict[str, Floats], dict[str, Estimate]]:
    """Each metric of `play_deals` as a mean for each sheet, and over all of them.

    `games` is rounded up to whole deals on every sheet. With several sheets, the intervals take
    them for a sample of their family.
    """
    setup = agents[0].setup
    count = len(setup.sheets)
    each = -(-games // (count * setup.players))
    deals, sheets = draw_keys(0, stream, count * each), np.arange(count).repeat(each)
    metrics = play_deals(agents, deals, sheets=sheets)
    means = {name: values.reshape(count, -1).mean(axis=1) for name, values in metrics.items()}
    overall = {name: mean_interval(values) for name, values in means.items()}
    return means, overall if count > 1 else estimates(metrics)
