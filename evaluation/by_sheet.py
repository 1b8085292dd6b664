"""Measure an agent on each sheet of a pool, with equally many games on each."""

from collections.abc import Sequence

import numpy as np

from ..agents.base import Agent
from ..game.arrays import Floats, Ints
from ..game.deals import Stream, draw_keys
from .deals import estimates, play_deals
from .stats.intervals import Estimate, mean_interval
from .watchers.regret import RegretWatcher


def play_by_sheet(
    agents: Sequence[Agent], games: int, stream: Stream, regret: bool = False
) -> tuple[dict[str, Floats], dict[str, Estimate]]:
    """Return each metric of `play_deals` as a mean for each sheet, and as one overall estimate.

    `games` is rounded up so that every sheet gets the same whole number of deals. With several
    sheets, the overall intervals treat the sheets as a random sample of their family. With
    `regret`, the metrics include the exact regret of a solo game.

    The `margin` is taken over the mean of the rivals' scores. An agent that plays against itself
    then has a margin of zero, however many players there are.
    """
    setup = agents[0].setup
    count = len(setup.sheets)
    each = -(-games // (count * setup.players))
    deals, sheets = draw_keys(0, stream, count * each), np.arange(count).repeat(each)
    watchers = [RegretWatcher(setup, len(deals), threads=1)] if regret else []
    metrics = play_deals(agents, deals, watchers, sheets=sheets, margin=_over_mean_rival)
    if regret:
        metrics["regret"] = watchers[0].by_game()[:, None]
    means = {name: values.reshape(count, -1).mean(axis=1) for name, values in metrics.items()}
    overall = {name: mean_interval(values) for name, values in means.items()}
    return means, overall if count > 1 else estimates(metrics)


def _over_mean_rival(scores: Ints) -> Floats:
    return scores - (scores.sum(axis=1, keepdims=True) - scores) / (scores.shape[1] - 1)
