"""Perfect play on pools of sheets, each of which is solved when it is first needed."""

import json
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from ...formats.errors import InputError
from ...game.arrays import Floats, Ints
from ...game.setup import GameSetup
from ...game.sheets.loading import load_sheets
from ...game.state import ACTIONS, NOTHING, States
from .agent import SearchAgent, optimal_agent
from .solver import solve, why_unsolvable

MAX_SOLVED = 100  # sheets of one pool. One of mini's family takes a second and 5 MB
SHIPPED_OPTIMA = Path(__file__).with_name("optima.json")


def why_any_unsolvable(setup: GameSetup) -> str | None:
    """Like `why_unsolvable`, for one sheet or a pool."""
    if len(setup.sheets) > MAX_SOLVED:
        return f"it has {len(setup.sheets):,} sheets, and the limit is {MAX_SOLVED}"
    reasons = (why_unsolvable(setup.single(place)) for place in range(len(setup.sheets)))
    return next(filter(None, reasons), None)


@lru_cache(maxsize=4096)
def optimum(setup: GameSetup) -> float:
    """The best expected solo score on one sheet. Those of mini's held-out sheets are shipped."""
    name = setup.sheet.name
    if name in _shipped() and setup == GameSetup(load_sheets(name, files=False), 1):
        return _shipped()[name]
    return solve(setup.sheet)


def mean_optimum(setup: GameSetup, sheets: Ints) -> float:
    """The mean optimum of games on these places in the pool."""
    places, games = np.unique(sheets, return_counts=True)
    return float(np.average([optimum(setup.single(place)) for place in places], weights=games))


def optimal_on(setup: GameSetup) -> SearchAgent:
    """The agent `optimal`, for one sheet or a pool."""
    return _last_pools_agent(setup) if setup.is_pool else optimal_agent(setup)


class _OptimalOnPool(SearchAgent):
    """Hands each view to the `optimal` of its sheet."""

    def __init__(self, setup: GameSetup) -> None:
        if reason := why_any_unsolvable(setup):
            raise InputError(f"cannot solve the pool '{setup.source.name}': {reason}")
        self.name, self.setup = "optimal", setup
        self._agents: dict[int, SearchAgent] = {}

    def luck(self, states: States, actions: Ints, deals: Ints, replays: int) -> Floats:
        luck = np.zeros((len(states), 1))
        for agent, rows, own in self._by_sheet(states):
            luck[rows] = agent.luck(own, actions[rows], deals[rows], replays)
        return luck

    def choose(self, views: States) -> Ints:
        actions = np.full(len(views), NOTHING)
        for agent, rows, own in self._by_sheet(views):
            actions[rows] = agent.choose(own)
        return actions

    def values(self, views: States) -> Floats:
        values = np.empty((len(views), ACTIONS))
        for agent, rows, own in self._by_sheet(views):
            values[rows] = agent.values(own)
        return values

    def _by_sheet(self, states: States) -> list[tuple[SearchAgent, Ints, States]]:
        """For each sheet: its agent, the rows on it, and their states as that agent takes them."""
        groups: list[tuple[SearchAgent, Ints, States]] = []
        for place in np.unique(states["sheet"]).tolist():
            rows = np.flatnonzero(states["sheet"] == place)
            (own := states.take(rows))["sheet"] = 0
            if place not in self._agents:
                self._agents[place] = optimal_agent(self.setup.single(place))
            groups.append((self._agents[place], rows, own))
        return groups


_last_pools_agent = lru_cache(maxsize=1)(_OptimalOnPool)  # so that its sheets are solved once


@cache
def _shipped() -> dict[str, float]:
    return json.loads(SHIPPED_OPTIMA.read_bytes())["optima"]
