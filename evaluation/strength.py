"""Measure one agent's strength, alone or against an opponent."""

import os
from functools import cache
from typing import Any

import numpy as np

from ..agents.loading import AgentLike, setup_for
from ..agents.solver.induction import optimum
from ..agents.solver.limits import is_solved_by_default, require_solvable
from ..formats.errors import warn
from ..formats.names import shipped
from ..formats.paths import user_path
from ..formats.users_code import AllowedCode
from ..game.arrays import Ints
from ..game.deals import Stream
from ..game.reset_options import dealt_sheets
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..game.threads import executor, thread_count
from .adjustment import adjusted_estimates, load_values, without_luck
from .deals import deals_for, estimates, play_deals
from .game_rows import checked_path, write_games
from .illegal_moves import illegal_moves
from .lineup import load_agents, seen_sheets
from .match import Watcher, in_every_seat
from .results import Evaluation
from .threads import torch_threads_for
from .watchers.luck import LuckWatcher
from .watchers.recording import RecordWatcher
from .watchers.regret import RegretWatcher


def evaluate(
    agent: AgentLike,
    opponent: AgentLike | None = None,
    *,
    sheet: SheetLike | None = None,
    players: int | None = None,
    games: int = 4000,
    seed: int = 0,
    sample: bool = False,
    adjust: bool = False,
    values: AgentLike | None = None,
    csv: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    regret: bool = False,
    illegal: str = "raise",
    code: AllowedCode = (),
) -> Evaluation:
    """Play `agent` in one seat against `opponent` in the others, and return 95% intervals.

    A deal fixes a game's sheet and dice. Each deal is played once with `agent` in each seat.

    Args:
        agent: The agent to measure, as a name or path for `load_agent`, or an object with `act`.
        opponent: The agent in all other seats. The default is `greedy`.
        sheet: The sheet or pool. The default is a checkpoint's own, or else `level1`.
        players: The number of players. The default is a checkpoint's own, or else 2.
        games: The number of games, rounded up to a multiple of `players`.
        seed: The seed that chooses the deals and the agents' random moves.
        sample: Whether our policy networks draw their actions, rather than play the likeliest.
        adjust: Whether to take the luck of the dice out of the results, which narrows intervals.
        values: The agent whose values measure that luck. Naming one implies `adjust`.
        csv: A file to write with one row for each game. Only a CSV file is overwritten.
        record: A folder in which to save a record of each game, which the browser can open.
        threads: The number of threads, which changes only the speed. The default is
            `OMP_NUM_THREADS`, or else the number of cores. Your own network gets one of PyTorch's
            threads, unless you give this number.
        regret: Whether to compare each solo move with perfect play even on a pool or on a sheet
            that takes long to solve. On one small sheet, that is always done.
        illegal: "raise" stops at an illegal move of your own agent. "replace" plays a random legal
            move instead, and counts such moves.
        code: Your algorithms and networks that a checkpoint may import.

    Returns:
        The score, with rivals also the margin and the win rate, and whatever else was asked for.

    Example:
        ```python
        from echt_spitze.evaluation import evaluate

        result = evaluate("greedy", sheet="mini", players=1, games=200)
        print(result.score.mean, result.perfect_play.given_away.mean)
        ```
    """
    names = [agent, shipped("greedy") if opponent is None else opponent]
    setup, workers = setup_for(names, sheet, players), thread_count(threads)
    if setup.players == 1 and opponent is not None:
        warn(f"a solo game has no opponent, so {opponent} is left out")
    deals = deals_for(games, setup.players, seed, Stream.PLAY)
    path = None if csv is None else checked_path(csv)
    if regret:
        require_solvable(setup)
    solving = regret or is_solved_by_default(setup)
    agents = load_agents(names[: setup.players], setup, seed, sample, code, illegal)
    adjusting = adjust or values is not None
    luck = LuckWatcher(load_values(values, setup), len(deals)) if adjusting else None
    seating, _ = in_every_seat(deals, setup.players)
    recorder = None if record is None else RecordWatcher(user_path(record), agents, seating)
    comparing = regret or (solving and not setup.is_pool)
    perfect = RegretWatcher(setup, len(deals), workers) if comparing else None
    watchers: list[Watcher] = [watcher for watcher in (perfect, luck, recorder) if watcher]

    with torch_threads_for(agents, threads):
        metrics = play_deals(agents, deals, watchers, workers)
        replaced = dict(
            zip(("illegal", "opponent_illegal"), map(illegal_moves, agents), strict=False)
        )
        adjusted, adjustment = (
            without_luck(agents, metrics, luck, seed, workers) if luck else ({}, None)
        )
    about: dict[str, Any] = {
        "agent": agents[0].name,
        "opponent": agents[1].name if setup.players > 1 else None,
        "sheet": setup.source.name,
        "players": setup.players,
        "seed": int(seed),
    }
    sheets = dealt_sheets(setup, deals)
    if path:
        sheet_name = cache(lambda place: setup.sheets[place].name)
        columns = metrics | {f"{name}_adjusted": x for name, x in adjusted.items()}
        columns |= {"regret": perfect.by_game()[:, None]} if perfect else {}
        write_games(path, about, map(sheet_name, sheets.tolist()), columns)
    best = _mean_optimum(setup, sheets, workers) if solving else 0.0
    figures = adjusted_estimates(adjusted, metrics) if luck else estimates(metrics)
    found: dict[str, Any] = about | figures | replaced
    return Evaluation(
        **found,
        games=len(deals) * setup.players,
        perfect_play=perfect.result(best) if perfect else None,
        optimum=best if solving and setup.is_pool else None,
        adjustment=adjustment,
        seen_sheets=seen_sheets(agents[0]),
    )


def _mean_optimum(setup: GameSetup, sheets: Ints, threads: int) -> float:
    places, games = np.unique(sheets, return_counts=True)
    optima = executor(threads).map(optimum, map(setup.single, places))
    return float(np.average(list(optima), weights=games))
