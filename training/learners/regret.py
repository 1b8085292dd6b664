"""Measure the exact regret of a learner's training moves, for the config key `regret`."""

import math
from typing import Any

import numpy as np

from ...agents.solver.agent import OptimalAgent
from ...game.arrays import Bools, Ints
from ...game.setup import GameSetup
from ...game.state import States


class RegretMeter:
    """The summed regret of `games` solo games that run side by side.

    A move's regret is the expected number of points that it loses against the best move. Measuring
    it draws no random numbers, so it does not change what the learner learns.
    """

    def __init__(self, setup: GameSetup, games: int) -> None:
        self._solver = OptimalAgent(setup)
        self._moves: list[tuple[Ints, States, Ints, Bools]] = []
        self._so_far = np.zeros(games)  # The regret of each running game.
        self._total = 0.0

    def add(self, rows: Ints, states: States, actions: Ints, ended: Bools) -> None:
        """Note one move in each of the games `rows`. `states` are from before those moves."""
        self._moves.append((rows, states, actions, ended))

    def forget_moves(self) -> None:
        """Drop the moves added since the last call of `metrics`."""
        self._moves = []

    def metrics(self) -> dict[str, float]:
        """Return the regret of the moves added since the last call, valued in one batch.

        `regret` is the mean over the games that those moves ended, and is absent if none ended.
        `total_regret` is the sum over all moves of the run.
        """
        if not self._moves:
            return {}
        rows, states, actions, ended = zip(*self._moves, strict=True)
        self._moves = []
        joined = np.concatenate([part.view(np.uint8) for part in states]).view(states[0].dtype)
        regrets = self._solver.shortfalls(joined, np.concatenate(actions))
        by_move = np.split(regrets, np.cumsum([len(part) for part in rows[:-1]], dtype=int))
        finished = []
        for games, regret, is_over in zip(rows, by_move, ended, strict=True):
            self._so_far[games] += regret
            finished += self._so_far[games[is_over]].tolist()
            self._so_far[games[is_over]] = 0
        # Threads add their moves in any order, and `fsum` does not depend on the order.
        self._total += math.fsum(regrets.tolist())
        mean = {"regret": math.fsum(finished) / len(finished)} if finished else {}
        return mean | {"total_regret": self._total}

    def state_dict(self) -> dict[str, Any]:
        return {"so_far": self._so_far, "total": self._total}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._so_far[:], self._total, self._moves = state["so_far"], state["total"], []
