"""Rate several agents in a round robin."""

import os
from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from ..agents.loading import AgentLike, setup_for
from ..formats.errors import InputError
from ..formats.users_code import AllowedCode
from ..game.deals import Stream
from ..game.sheets.loading import SheetLike
from ..game.threads import thread_count
from .deals import Metrics, deals_for, estimates, play_deals
from .illegal_moves import illegal_moves
from .lineup import load_agents, seen_sheets
from .results import Pair, Tournament
from .stats.ratings import rate
from .threads import torch_threads_for

MAX_AGENTS = 32
MAX_GAMES = 100_000_000  # Over all matches.


def tournament(
    agents: Sequence[AgentLike],
    *,
    sheet: SheetLike | None = None,
    players: int | None = None,
    games: int = 1000,
    seed: int = 0,
    sample: bool = False,
    threads: int | None = None,
    illegal: str = "raise",
    code: AllowedCode = (),
) -> Tournament:
    """Play every agent against every other as `evaluate` would, all on the same deals.

    With three or four players, each pair of agents meets twice, so that each has the lone seat
    once. With one player, each agent plays the deals alone, and the higher score wins a deal.

    Args:
        agents: From 2 to 32 agents, each a name or path for `load_agent`, or an object with `act`.
        sheet: The sheet or pool. The default is a checkpoint's own, or else `level1`.
        players: The number of players. The default is a checkpoint's own, or else 2.
        games: The number of games in each match, rounded up to a multiple of `players`.
        seed: The seed that chooses the deals and the agents' random moves.
        sample: Whether our policy networks draw their actions, rather than play the likeliest.
        threads: The number of threads, which changes only the speed. The default is
            `OMP_NUM_THREADS`, or else the number of cores. Your own network gets one of PyTorch's
            threads, unless you give this number.
        illegal: "raise" stops at an illegal move of your own agents. "replace" plays a random legal
            move instead, and counts such moves.
        code: Your algorithms and networks that a checkpoint may import.

    Returns:
        Each agent's rating on the Elo scale, and the win rate and margin of each pair.

    Example:
        ```python
        from echt_spitze.evaluation import tournament

        result = tournament(["greedy", "random"], sheet="mini", games=100)
        print(result.ratings["greedy-v0"].mean)
        ```
    """
    if isinstance(agents, str | os.PathLike) or not 2 <= len(agents) <= MAX_AGENTS:
        raise InputError(f"a tournament takes 2 to {MAX_AGENTS} agents")
    setup = setup_for(agents, sheet, players)
    deals = deals_for(games, setup.players, seed, Stream.PLAY)
    duel = setup.players <= 2  # With so few players, one match shows both agents' results.
    matches = list((combinations if duel else permutations)(range(len(agents)), 2))
    if (len(matches) if setup.players > 1 else len(agents)) * games > MAX_GAMES:
        raise InputError(f"{len(matches)} matches of {games:,} games: the limit is {MAX_GAMES:,}")
    workers = thread_count(threads)
    loaded = load_agents(agents, setup, seed, sample, code, illegal)
    names = _distinct([agent.name for agent in loaded])

    def play(*indices: int) -> Metrics:
        with torch_threads_for(seated := [loaded[index] for index in indices], threads):
            return play_deals(seated, deals, threads=workers)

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
        illegal={names[i]: counts for i in order if (counts := illegal_moves(loaded[i]))} or None,
        seen_sheets={names[i]: seen for i in order if (seen := seen_sheets(loaded[i]))} or None,
    )


def _compared(one: Metrics, other: Metrics) -> Metrics:
    margin = one["score"] - other["score"]
    return {"margin": margin, "win_rate": (np.sign(margin) + 1) / 2}


def _distinct(names: list[str]) -> list[str]:
    """Return the names, all numbered by position if any occurs twice."""
    if len(set(names)) == len(names):
        return names
    return [f"{name} ({place})" for place, name in enumerate(names, 1)]
