"""The agent `optimal`, which plays perfectly and knows the exact regret of every move."""

import random
import threading
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...game.arrays import Floats, Ints
from ...game.setup import GameSetup
from ...game.state import ACTIONS, States
from ...networks.value import ValueFunction
from ..search.agent import SearchAgent
from ..search.draft import Rivals
from .induction import solution_of
from .limits import GB, require_solvable
from .solution import Solution

CACHE_BYTES = 2 * GB


class SolutionCache:
    """Solved sheets, shared by all agents and threads, in at most `limit` bytes.

    Eviction is random. Batches go through a pool in order, so evicting the least recently used
    sheet would always drop the one that is needed next.
    """

    def __init__(self, limit: int) -> None:
        self.limit, self.bytes = limit, 0
        self._solutions: dict[bytes, Solution] = {}
        self._lock, self._random = threading.Lock(), random.Random(0)

    def get(self, setup: GameSetup, place: int, threads: int | None = None) -> Solution:
        """Return the solution of the sheet at `place` in the pool, and solve it if need be."""
        key = setup.sheet_rules[place].tobytes()
        if (solution := self._solutions.get(key)) is None:
            solution = solution_of(setup.single(place), threads)
            with self._lock:
                if key not in self._solutions and _size(solution) <= self.limit:
                    self.bytes += _size(solution)
                    while self.bytes > self.limit:
                        dropped = self._random.choice(list(self._solutions))
                        self.bytes -= _size(self._solutions.pop(dropped))
                    self._solutions[key] = solution
        return solution


def _size(solution: Solution) -> int:
    _, numbering, starts, values = solution
    return sum(array.nbytes for array in (numbering.blocks, numbering.owners, starts, values))


solutions = SolutionCache(CACHE_BYTES)


class OptimalAgent(SearchAgent):
    """The round search on the exact values of each game's sheet.

    A single sheet is solved at construction, with `threads` threads if that takes long. The sheets
    of a pool are solved on first use.
    """

    def __init__(self, setup: GameSetup, threads: int | None = None) -> None:
        require_solvable(setup)
        self.name, self.setup, self.rivals = "optimal", setup, Rivals()
        if not setup.is_pool:
            self.value = solutions.get(setup, 0, threads)

    def shortfalls(self, views: States, actions: Ints) -> Floats:
        """Return the exact regret of each of these legal actions.

        Training calls it on every move, so it skips the NaN-filled array of `values`.
        """
        regrets = np.empty(len(views))
        for solution, rows in self._by_sheet(views):
            values, each = np.empty((len(rows), ACTIONS)), np.arange(len(rows))
            best = self._search_by(solution, views.take(rows), values)
            regrets[rows] = values[each, best] - values[each, actions[rows]]
        return np.maximum(regrets, 0)

    def luck(self, states: States, actions: Ints, deals: Ints, replays: int) -> Floats:
        luck = np.zeros((len(states), 1))
        for solution, rows in self._by_sheet(states):
            moves = states.take(rows), actions[rows], deals[rows]
            luck[rows] = self._luck_by(solution, *moves, replays)
        return luck

    def _search(self, views: States, values: Floats) -> Ints:
        actions = np.empty(len(views), np.int64)
        for solution, rows in self._by_sheet(views):
            wanted = rows[: len(values)]  # Empty if the caller wants no values.
            found = values[wanted]
            actions[rows] = self._search_by(solution, views.take(rows), found)
            values[wanted] = found
        return actions

    def _by_sheet(self, states: States) -> Iterator[tuple[ValueFunction, Ints]]:
        """Yield the solution of each sheet among `states`, and the rows on that sheet."""
        order = np.argsort(states["sheet"], kind="stable")  # A game's moves stay close together.
        places, firsts = np.unique(states["sheet"][order], return_index=True)
        for place, (first, end) in zip(places, pairwise([*firsts, len(states)]), strict=True):
            value = solutions.get(self.setup, place) if self.setup.is_pool else self.value
            yield value, order[first:end]
