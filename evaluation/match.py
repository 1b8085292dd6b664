"""Play games to their end with chosen agents."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..agents.base import Agent
from ..agents.threads import playing
from ..game.arrays import Floats, Ints
from ..game.games import Games
from ..game.reset_options import ResetOptions
from ..game.state import States
from ..game.threads import executor

SHARD = 256  # Games that move together. Fixed, so that threads change no result.
LARGE_SHARD = 1024  # For networks, to spread the fixed cost of a call.


class Moves(NamedTuple):
    """One move in each of several games.

    Attributes:
        games: The numbers of those games within the match.
        deals: The deal of each game.
        before: The whole state of each game before its move, with every seat's secret marks.
        actions: The action played in each game.
        after: The whole state of each game after its move.
    """

    games: Ints
    deals: Ints
    before: States
    actions: Ints
    after: States


Watcher = Callable[[Moves], None]


def play_games(
    agents: Sequence[Agent],
    seating: Ints,
    deals: Ints,
    watchers: Sequence[Watcher] = (),
    threads: int = 1,
    sheets: Ints | None = None,
) -> Ints:
    """Play each deal with `agents[seating[game, seat]]` in each seat; return the final scores.

    `sheets` fixes each game's place in the pool. Without it, the deal picks the sheet. Each watcher
    is called with every move, and gets the moves of one game in order. With threads, it may be
    called for different games at the same time.
    """
    scores, size = np.empty(seating.shape, np.int64), _shard_size(agents)

    def play_shard(first: int) -> None:
        shard = slice(first, first + size)
        options = [] if sheets is None else [ResetOptions(sheet=place) for place in sheets[shard]]
        games = Games(agents[0].setup, deals[shard], options)
        while len(rows := games.running()):
            before = games.states.take(rows)
            actions = _choose(agents, games, rows, seating[shard][rows, before["seat"]])
            games.play(rows, actions)
            for watch in watchers:
                after = games.states.take(rows)
                watch(Moves(first + rows, games.deals[rows], before, actions, after))
        scores[shard] = games.states["scores"][:, : seating.shape[1]]

    firsts = range(0, len(deals), size)
    if threads > 1 and all(agent.stateless for agent in agents):
        list(executor(threads).map(play_shard, firsts))
    else:
        with playing():
            for first in firsts:  # `map` would mistake an agent's StopIteration for its own end.
                play_shard(first)
    return scores


def in_every_seat(deals: Ints, players: int) -> tuple[Ints, Ints]:
    """Return a seating and deals that play each deal once with agent 0 in each seat.

    Agent 1 has all other seats.
    """
    return np.tile(1 - np.eye(players, dtype=np.int8), (len(deals), 1)), deals.repeat(players)


def win_shares(scores: Ints) -> Floats:
    """Return each seat's share of the win, from final scores of shape (games, players)."""
    winners = scores == scores.max(axis=1, keepdims=True)
    return winners / winners.sum(axis=1, keepdims=True)


def margins(scores: Ints) -> Ints:
    """Return each seat's score less the best other score, as (games, players)."""
    others = (np.delete(scores, seat, axis=1) for seat in range(scores.shape[1]))
    return scores - np.stack([other.max(axis=1, initial=0) for other in others], axis=1)


def _shard_size(agents: Sequence[Agent]) -> int:
    """Return how many games move together. An agent's random choices depend on this number."""
    with_state = [agent for agent in agents if not agent.stateless]
    is_large = with_state and all(agent.wants_large_batches for agent in with_state)
    return LARGE_SHARD if is_large else SHARD


def _choose(agents: Sequence[Agent], games: Games, rows: Ints, movers: Ints) -> Ints:
    actions = np.empty(len(rows), np.int64)
    for index, agent in enumerate(agents):
        if (moves := movers == index).any():
            actions[moves] = agent.choose(games.views(rows[moves]))
    return actions
