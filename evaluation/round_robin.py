"""Agents rated against each other: `tournament`."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any

import numpy as np

from ..agents.loading import AgentLike, setup_for
from ..formats.errors import InputError
from ..game.deals import Stream
from ..game.sheets.loading import SheetLike
from .stats.intervals import Estimate
from .stats.ratings import rate
from .strength import Metrics, as_json, deals_for, estimates, load_agents, play_deals
from .threads import thread_count, torch_threads

MAX_AGENTS = 32
MAX_GAMES = 100_000_000  # in all matches together


@dataclass(frozen=True)
class Pair:
    """How `agent` did in one seat, with `opponent` in the others; or solo, on the same deals."""

    agent: str
    opponent: str
    win_rate: Estimate
    margin: Estimate


@dataclass(frozen=True)
class Tournament:
    """What `tournament` found."""

    sheet: str
    players: int
    seed: int
    games: int  # in each match
    ratings: dict[str, Estimate]  # the strongest first
    pairs: list[Pair]
    scores: dict[str, Estimate] | None = None  # solo only

    def as_dict(self) -> dict[str, Any]:
        """The object that `tournament --json` prints."""
        return as_json(self)


def tournament(
    agents: Sequence[AgentLike],
    *,
    sheet: SheetLike | None = None,
    players: int | None = None,
    games: int = 1000,
    seed: int = 0,
    sample: bool = False,
    threads: int | None = None,
    code: Collection[str] = (),
) -> Tournament:
    """Play every agent against every other as `evaluate` would, all on the same deals.

    Solo, each plays the deals alone, and wins a deal from those who scored less on it.
    """
    if isinstance(agents, str | os.PathLike) or not 2 <= len(agents) <= MAX_AGENTS:
        raise InputError(f"a tournament takes 2 to {MAX_AGENTS} agents")
    setup = setup_for(agents, sheet, players)
    deals = deals_for(games, setup.players, seed, Stream.PLAY)
    duel = setup.players <= 2  # then one match shows both sides
    matches = list((combinations if duel else permutations)(range(len(agents)), 2))
    if (len(matches) if setup.players > 1 else len(agents)) * games > MAX_GAMES:
        raise InputError(f"{len(matches)} matches of {games:,} games: the limit is {MAX_GAMES:,}")
    workers = thread_count(threads)
    loaded = load_agents(agents, setup, seed, sample, code)
    names = _distinct([agent.name for agent in loaded])

    def play(*indices: int) -> Metrics:
        with torch_threads(threads):
            return play_deals([loaded[index] for index in indices], deals, threads=workers)

    solo = [play(index) for index in range(len(agents))] if setup.players == 1 else []
    shares, pairs = [], {}
    for one, other in matches:
        played = _compared(solo[one], solo[other]) if solo else play(one, other)
        win_rate, margin = played["win_rate"], played["margin"]
        shares.append(win_rate.mean(axis=1))
        pairs[one, other] = estimates({"win_rate": win_rate, "margin": margin})
        if duel:
            pairs[other, one] = estimates({"win_rate": 1 - win_rate, "margin": -margin})

    ratings = rate(np.array(matches), np.array(shares), max(setup.players, 2), seed)
    order = sorted(range(len(agents)), key=lambda index: -ratings[index].mean)
    return Tournament(
        sheet=setup.source.name,
        players=setup.players,
        seed=int(seed),
        games=len(deals) * setup.players,
        ratings={names[index]: ratings[index] for index in order},
        pairs=[Pair(names[a], names[b], **pairs[a, b]) for a, b in permutations(order, 2)],
        scores={names[i]: estimates(solo[i])["score"] for i in order} if solo else None,
    )


def _compared(one: Metrics, other: Metrics) -> Metrics:
    margin = one["score"] - other["score"]
    return {"margin": margin, "win_rate": (np.sign(margin) + 1) / 2}


def _distinct(names: list[str]) -> list[str]:
    """Number the names by their place in the list, if any is there twice."""
    if len(set(names)) == len(names):
        return names
    return [f"{name} ({place})" for place, name in enumerate(names, 1)]
