"""The top of a benchmark's scale: the best known play."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from ....agents.base import Agent
from ....agents.loading import load_agent, shipped_weights
from ....agents.solver.limits import is_solved_by_default
from ....formats.names import shipped
from ....game.arrays import Ints
from ....game.setup import GameSetup
from ....game.state import States

# The top is called `strongest` where it differs from sheet to sheet. The two names with `greedy`
# are the tops of benchmarks stored with an earlier scale.
Top = Literal["optimal", "best-v0", "general-v0", "strongest", "greedy-v0", "optimal-or-greedy"]


def top_of(setups: Iterable[GameSetup]) -> Top:
    """Return the name of the agent whose result is scaled to 1 on the sheets of these setups."""
    tops = {_top_of_sheet(sheet) for setup in setups for sheet in single_sheets(setup)}
    return tops.pop() if len(tops) == 1 else "strongest"


def single_sheets(setup: GameSetup) -> list[GameSetup]:
    return [setup.single(place) for place in range(len(setup.sheets))]


def load_yardstick(name: str, setup: GameSetup) -> Agent:
    """Load a shipped agent that a task names, as an opponent or for one end of the scale.

    If that end is an optimum on only some sheets, it is the agent for the other sheets.
    """
    if name in ("best-v0", "strongest"):
        return _Strongest(setup)
    return _shipped("greedy-v0" if name == "optimal-or-greedy" else name, setup)


class _Strongest(Agent):
    """An agent that plays as `best-v0` on shipped sheets, and as `general-v0` on others."""

    def __init__(self, setup: GameSetup) -> None:
        super().__init__("strongest", setup)
        self._general = _shipped("general-v0", setup)
        self._best = {
            place: _shipped("best-v0", sheet)
            for place, sheet in enumerate(single_sheets(setup))
            if shipped_weights("best-v0", sheet)
        }

    def choose(self, views: States) -> Ints:
        actions = np.empty(len(views), np.int64)
        is_general = ~np.isin(views["sheet"], list(self._best))
        actions[is_general] = self._general.choose(views.compress(is_general))
        for place, agent in self._best.items():
            own = views.compress(rows := views["sheet"] == place)
            own["sheet"] = 0  # That agent's setup has only this one sheet.
            actions[rows] = agent.choose(own)
        return actions


def _top_of_sheet(sheet: GameSetup) -> Top:
    if is_solved_by_default(sheet):
        return "optimal"
    return "best-v0" if shipped_weights("best-v0", sheet) else "general-v0"


def _shipped(name: str, setup: GameSetup) -> Agent:
    return load_agent(shipped(name), setup.source, setup.players, 0)
