"""The one match runner: chosen deals, played to their end by chosen agents."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..agents.base import Agent
from ..game.arrays import Floats, Ints
from ..game.games import Games
from ..game.reset_options import ResetOptions
from ..game.state import States
from ..game.threads import thread_pool

SHARD = 256  # games that move together. It is fixed, so threads don't change any result


class Moves(NamedTuple):
    """One move in each of some games."""

    games: Ints  # their numbers in the match
    deals: Ints
    before: States  # whole states, not views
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
    """Play each deal with `agents[seating[game, seat]]` in each seat. Returns the final scores.

    `sheets` fixes each game's place in the pool, which otherwise its deal picks.
    Watchers see every move, each game's in order; with threads, different games' at once.
    """
    scores = np.empty(seating.shape, np.int64)

    def play_shard(first: int) -> None:
        shard = slice(first, first + SHARD)
        openings = [] if sheets is None else [ResetOptions(sheet=place) for place in sheets[shard]]
        games = Games(agents[0].setup, deals[shard], openings)
        while len(rows := games.running()):
            before = games.states.take(rows)
            actions = _choose(agents, games, rows, seating[shard][rows, before["seat"]])
            games.play(rows, actions)
            for watch in watchers:
                after = games.states.take(rows)
                watch(Moves(first + rows, games.deals[rows], before, actions, after))
        scores[shard] = games.states["scores"][:, : seating.shape[1]]

    firsts = range(0, len(deals), SHARD)
    if threads > 1 and all(agent.stateless for agent in agents):
        list(thread_pool(threads).map(play_shard, firsts))
    else:
        for first in firsts:  # not `map`, which would take an agent's StopIteration for its end
            play_shard(first)
    return scores


def in_every_seat(deals: Ints, players: int) -> tuple[Ints, Ints]:
    """Seating and deals for agent 0 against agent 1: each deal once with agent 0 in each seat."""
    return np.tile(1 - np.eye(players, dtype=np.int8), (len(deals), 1)), deals.repeat(players)


def win_shares(scores: Ints) -> Floats:
    """Each seat's share of the win, from (games, players) final scores."""
    winners = scores == scores.max(axis=1, keepdims=True)
    return winners / winners.sum(axis=1, keepdims=True)


def margins(scores: Ints) -> Ints:
    """Each seat's score less the best other score."""
    others = (np.delete(scores, seat, axis=1) for seat in range(scores.shape[1]))
    return scores - np.stack([other.max(axis=1, initial=0) for other in others], axis=1)


def _choose(agents: Sequence[Agent], games: Games, rows: Ints, movers: Ints) -> Ints:
    actions = np.empty(len(rows), np.int64)
    for index, agent in enumerate(agents):
        if (moves := movers == index).any():
            actions[moves] = agent.choose(games.views(rows[moves]))
    return actions
