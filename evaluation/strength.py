"""How strong one agent is against an opponent: `evaluate`."""

import copy
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from typing import Any

import numpy as np

from ..agents.base import Agent, RandomAgent
from ..agents.loading import AgentLike, load_agent, setup_for
from ..agents.solver.limits import is_solved_by_default
from ..formats.errors import one_of, warn, whole_number
from ..formats.files import user_path
from ..game.actions import ILLEGAL_MODES
from ..game.arrays import Ints, Numbers
from ..game.deals import Stream, check_seed, draw_keys
from ..game.reset_options import dealt_sheets
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from .game_rows import checked_path, write_games
from .illegal_moves import IllegalMoves, forgiven, illegal_moves
from .match import Watcher, in_every_seat, margins, play_games, win_shares
from .stats.intervals import Estimate, mean_interval, share_interval
from .threads import thread_count, torch_threads
from .watchers.luck import (
    Adjustment,
    Gain,
    LuckWatcher,
    fit_coefficient,
    load_values,
    variance_ratio,
)
from .watchers.recording import RecordWatcher
from .watchers.regret import Regret, RegretWatcher, mean_optimum

MAX_GAMES = 10_000_000
FITTING_DEALS = 200, 1000  # at least and at most; between those, a quarter of the reported deals

Metrics = dict[str, Numbers]  # `score`, and with rivals `margin` and `win_rate`: (deals, seats)


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` found. Fields that don't apply are None."""

    agent: str
    opponent: str | None
    sheet: str
    players: int
    seed: int
    games: int
    score: Estimate
    margin: Estimate | None = None
    win_rate: Estimate | None = None
    perfect_play: Regret | None = None
    adjustment: Adjustment | None = None
    optimum: float | None = None  # on a pool that can be solved: the mean over the games' sheets
    illegal: IllegalMoves | None = None

    def as_dict(self) -> dict[str, Any]:
        """The object that `eval --json` prints."""
        return as_json(self)


def as_json(value: Any) -> Any:
    """Results as plain dicts and numbers, without the fields that don't apply."""
    if isinstance(value, Estimate):
        return value._asdict()
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items() if item is not None}
    return [as_json(item) for item in value] if isinstance(value, list | tuple) else value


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
    code: Collection[str] = (),
) -> Evaluation:
    """Play `agent` in one seat against `opponent` in the others, each deal once in every seat.

    Agents are names for `load_agent`, or objects. `games` is rounded up to whole deals. `adjust`
    takes the luck of the dice out of the metrics, as measured by `values`; naming those implies it.
    `csv` is a file to write, with one row a game, and `record` a folder for a record of each.
    Moves are compared with perfect play on one sheet that can be solved; on a pool, with `regret`.
    `illegal="replace"` swaps the illegal moves of `agent` for random ones, and counts them.
    The opponent defaults to `greedy`, and `threads` to `OMP_NUM_THREADS` or else the cores.
    """
    names = [agent, "greedy" if opponent is None else opponent]
    setup, workers = setup_for(names, sheet, players), thread_count(threads)
    if setup.players == 1 and opponent is not None:
        warn(f"a solo game has no opponent, so {opponent} is left out")
    deals = deals_for(games, setup.players, seed, Stream.PLAY)
    path = None if csv is None else checked_path(csv)
    agents = load_agents(names[: setup.players], setup, seed, sample, code)
    if one_of("way to treat illegal moves", illegal, ILLEGAL_MODES) == "replace":
        agents[0] = forgiven(agents[0], seed)
    adjusting = adjust or values is not None
    luck = LuckWatcher(load_values(values, setup), len(deals)) if adjusting else None
    solvable = is_solved_by_default(setup)
    comparing = regret or (solvable and not setup.is_pool)
    perfect = RegretWatcher(setup, len(deals)) if comparing else None
    watchers: list[Watcher] = [watcher for watcher in (perfect, luck) if watcher]
    if record is not None:
        seating, _ = in_every_seat(deals, setup.players)
        watchers.append(RecordWatcher(user_path(record), agents, seating))

    with torch_threads(threads):
        metrics = play_deals(agents, deals, watchers, workers)
        replaced = illegal_moves(agents[0])
        adjusted, adjustment = _adjust(agents, metrics, luck, seed, workers) if luck else ({}, None)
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
        write_games(path, about, map(sheet_name, sheets.tolist()), columns)
    return Evaluation(
        **about,
        games=len(deals) * setup.players,
        perfect_play=perfect.result() if perfect else None,
        optimum=mean_optimum(setup, sheets) if solvable and setup.is_pool else None,
        adjustment=adjustment,
        illegal=replaced,
        **(_adjusted_estimates(adjusted, metrics) if luck else estimates(metrics)),
    )


def deals_for(games: int, players: int, seed: int, stream: Stream) -> Ints:
    """Enough deals for `games`, when each is played once in every seat."""
    count = -(-whole_number("games", games, 1, MAX_GAMES) // players)
    return draw_keys(check_seed(seed), stream, count)


def load_agents(
    names: Sequence[AgentLike],
    setup: GameSetup,
    seed: int,
    sample: bool = False,
    code: Collection[str] = (),
) -> list[Agent]:
    """Load agents whose random choices follow from `seed`, and differ from one another's."""
    agents = []
    own_seeds = (draw_keys(seed, Stream.CHOICES, len(names)) % 2**31).tolist()
    for name, own in zip(names, own_seeds, strict=True):
        agent = load_agent(name, setup.source, setup.players, own, sample=sample, code=code)
        if not isinstance(name, str | os.PathLike):
            if isinstance(agent, RandomAgent) or _is_policy(agent):
                agent = copy.copy(agent)  # the caller's object keeps its generator and its `sample`
            if sample and _is_policy(agent):
                vars(agent)["sample"] = True
            agent.reseed(own)
        agents.append(agent)
    if sample and not any(map(_is_policy, agents)):
        warn("sample changes nothing here: it applies only to our policy networks, such as ppo")
    return agents


def _is_policy(agent: Agent) -> bool:
    """Whether it is a `PolicyAgent`. Naming that class would import torch, which is slow."""
    return isinstance(getattr(agent, "sample", None), bool)


def play_deals(
    agents: Sequence[Agent],
    deals: Ints,
    watchers: Sequence[Watcher] = (),
    threads: int = 1,
    sheets: Ints | None = None,
) -> Metrics:
    """How the first agent does on each deal in each seat, with the second in the others."""
    players = agents[0].setup.players
    sheets = None if sheets is None else sheets.repeat(players)
    scores = play_games(agents, *in_every_seat(deals, players), watchers, threads, sheets)
    by_seat: Metrics = {"score": scores}
    if players > 1:
        by_seat |= {"margin": margins(scores), "win_rate": win_shares(scores)}
    shape = len(deals), players, players
    return {name: np.diagonal(x.reshape(shape), axis1=1, axis2=2) for name, x in by_seat.items()}


def estimates(metrics: Metrics) -> dict[str, Estimate]:
    """The interval of each metric from `play_deals`."""
    return {
        name: (share_interval if name == "win_rate" else mean_interval)(samples.mean(axis=1))
        for name, samples in metrics.items()
    }


def _adjust(
    agents: Sequence[Agent], metrics: Metrics, luck: LuckWatcher, seed: int, threads: int
) -> tuple[Metrics, Adjustment]:
    """Subtract the luck, times a coefficient from other deals: these would bias the means."""
    count = int(np.clip(len(metrics["score"]) // 4, *FITTING_DEALS))
    other_luck, other_deals = (
        LuckWatcher(luck.values, count),
        draw_keys(seed, Stream.FITTING, count),
    )
    others = play_deals(agents, other_deals, [other_luck], threads)
    adjusted, gains = {}, {}
    for name, plain in estimates(metrics).items():
        coefficient = fit_coefficient(others[name], other_luck.term())
        adjusted[name] = metrics[name] - coefficient * luck.term()
        gains[name] = Gain(plain, coefficient, variance_ratio(metrics[name], adjusted[name]))
    return adjusted, Adjustment(luck.values.name, others["score"].size, gains)


def _adjusted_estimates(adjusted: Metrics, plain: Metrics) -> dict[str, Any]:
    """A clean sweep shows none of the win rate's variance, so it keeps its plain interval."""
    found = estimates(adjusted)
    if "win_rate" in plain and np.ptp(plain["win_rate"]) == 0:
        mean, (_, low, high) = found["win_rate"].mean, estimates(plain)["win_rate"]
        if low is not None and high is not None:
            found["win_rate"] = Estimate(mean, min(low, mean), max(high, mean))
    return found
