"""Make one-move problems for language models, with the value of every legal move."""

from collections.abc import Collection, Iterator
from functools import cache, partial
from itertools import groupby
from typing import Any

import numpy as np

from ..agents.base import Agent
from ..agents.loading import AgentLike, load_agent, setup_for
from ..agents.search.agent import SearchAgent
from ..agents.solver.agent import OptimalAgent
from ..agents.solver.limits import is_solved_by_default
from ..display.prompts import named_moves, prompt
from ..formats.errors import InputError, whole_number
from ..formats.names import shipped
from ..game.arrays import Floats, Ints
from ..game.deals import Stream, check_seed, draw_keys
from ..game.games import Games
from ..game.reset_options import ResetOptions
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..game.state import PHASE_NAMES, STATE, State, States
from .adjustment import load_values

MAX_COUNT = 1_000_000
_BATCH = 4096  # Games played together.
_ATTEMPTS = 100  # The most games played to find one new position.


def problems(
    count: int,
    sheet: SheetLike | None = None,
    players: int | None = None,
    seed: int = 0,
    agent: AgentLike | None = None,
    values: AgentLike | None = None,
    code: Collection[str] = (),
) -> Iterator[dict[str, Any]]:
    """Yield `count` different problems, as the lines that `echt-spitze positions` writes.

    Each problem is a random position from its own game of `agent`, `greedy` by default.
    The agent `values` gives the moves their values. By default, they are exact wherever the sheet
    is quick to solve, and otherwise come from the adviser that `load_values` picks.
    """
    whole_number("count", count, 1, MAX_COUNT)
    agent = shipped("greedy") if agent is None else agent
    setup = setup_for([name for name in (agent, values) if name is not None], sheet, players)
    player = load_agent(agent, setup.source, setup.players, check_seed(seed), code=code)
    adviser = cache(partial(load_values, values, setup))
    if values is not None:
        adviser()  # A wrong name is refused before any game is played.
    for place, group in groupby(distinct_views(player, count, seed), lambda view: view["sheet"]):
        single, views = setup.single(place), np.fromiter(group, STATE)
        judge: SearchAgent
        if values is None and is_solved_by_default(single):
            judge, views["sheet"] = OptimalAgent(single), 0
        else:
            judge = adviser()
        for first in range(0, len(views), _BATCH):
            batch = views[first : first + _BATCH]
            for view, row in zip(batch, judge.values(batch), strict=True):
                yield _problem(single, view, judge, row)


def distinct_views(agent: Agent, count: int, seed: int) -> Iterator[State]:
    """Yield different positions as their movers know them, spread evenly over the agent's sheets.

    The positions of one sheet follow each other.
    """
    rng = np.random.default_rng(draw_keys(seed, Stream.TRAINING, 1))
    places = np.sort(np.resize(rng.permutation(len(agent.setup.sheets)), count))
    seen: set[bytes] = set()
    for first in range(0, count, _BATCH):
        wanted = places[first : first + _BATCH]
        views, missing = np.zeros(len(wanted), STATE), np.ones(len(wanted), np.bool_)
        for _ in range(_ATTEMPTS):
            views[missing] = _random_views(agent, wanted[missing], rng)
            for row in np.flatnonzero(missing):
                missing[row] = (key := views[row].tobytes()) in seen
                seen.add(key)
            if not missing.any():
                break
        else:
            raise InputError(
                f"the games of {agent.name} on {agent.setup} reach too few different positions "
                f"for {count:,} problems; lower the count, or use more sheets or the agent random"
            )
        yield from views


def _random_views(agent: Agent, places: Ints, rng: np.random.Generator) -> States:
    """Play one game on each of these sheets, and pick one position by reservoir sampling."""
    options = [ResetOptions(sheet=place) for place in places]
    games = Games(agent.setup, rng.integers(2**63, size=len(places)), options)
    picked, moves = np.zeros(len(places), STATE), 0
    while len(rows := games.running()):
        views, moves = games.views(rows), moves + 1
        replace = rng.random(len(rows)) < 1 / moves
        picked[rows[replace]] = views[replace]
        games.play(rows, agent.choose(views))
    return picked


def _problem(setup: GameSetup, view: State, judge: Agent, values: Floats) -> dict[str, Any]:
    seat = int(view["seat"])
    moves = named_moves(setup, view, seat)
    return {
        "format": 1,
        "sheet": setup.sheet.name,
        "players": setup.players,
        "round": int(view["round"]) + 1,
        "decision": PHASE_NAMES[view["phase"]],
        "exact": isinstance(judge, OptimalAgent),
        "values_by": judge.name,
        "moves": list(moves),
        "values": {name: float(values[action]) for name, action in moves.items()},
        "prompt": prompt(setup, view, seat, moves),
    }
