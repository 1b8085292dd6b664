"""Play one agent on chosen deals in every seat, and turn its results into intervals."""

from collections.abc import Callable, Sequence

import numpy as np

from ..agents.base import Agent
from ..formats.errors import whole_number
from ..game.arrays import Ints, Numbers
from ..game.deals import Stream, check_seed, draw_keys
from .match import Watcher, in_every_seat, margins, play_games, win_shares
from .stats.intervals import Estimate, mean_interval, share_interval

MAX_GAMES = 10_000_000

# The keys are `score`, and with rivals `margin` and `win_rate`. Each array is (deals, seats).
Metrics = dict[str, Numbers]


def deals_for(games: int, players: int, seed: int, stream: Stream) -> Ints:
    """Return enough deals for `games` games, when each deal is played once in every seat."""
    count = -(-whole_number("games", games, 1, MAX_GAMES) // players)
    return draw_keys(check_seed(seed), stream, count)


def play_deals(
    agents: Sequence[Agent],
    deals: Ints,
    watchers: Sequence[Watcher] = (),
    threads: int = 1,
    sheets: Ints | None = None,
    margin: Callable[[Ints], Numbers] = margins,
) -> Metrics:
    """Return how the first agent does on each deal in each seat, with the second in all others.

    If `sheets` is given, it fixes each deal's place in the pool. `margin` turns the final scores
    into each seat's margin.
    """
    players = agents[0].setup.players
    sheets = None if sheets is None else sheets.repeat(players)
    scores = play_games(agents, *in_every_seat(deals, players), watchers, threads, sheets)
    by_seat: Metrics = {"score": scores}
    if players > 1:
        by_seat |= {"margin": margin(scores), "win_rate": win_shares(scores)}
    shape = len(deals), players, players
    return {name: np.diagonal(x.reshape(shape), axis1=1, axis2=2) for name, x in by_seat.items()}


def estimates(metrics: Metrics) -> dict[str, Estimate]:
    """Return the mean and the 95% interval of each metric, with each deal as one sample."""
    return {
        name: (share_interval if name == "win_rate" else mean_interval)(samples.mean(axis=1))
        for name, samples in metrics.items()
    }
