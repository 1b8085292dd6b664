"""Games as a learner meets them: opponents move by themselves until it is the learner's turn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...envs.game.deals import NO_SCRIPT, Stream, draw_keys
from ...envs.game.setting import Setting
from ...envs.game.state import OVER, Array
from ...envs.games import Table
from ...envs.observations.encoding import observe
from ...envs.stored_states import stored_states
from ..base import Agent

EVERY_SEAT = -1


class Arena:
    """In the first `shared` games the learner plays every seat. In each other game it plays one,
    drawn anew for each deal unless `seat` fixes it, against one of `opponents`.

    `seed` is one for all games, or one for each.
    Methods take `rows`, an int64 array of game numbers. Ended games wait for `restart`.
    """

    def __init__(
        self,
        setting: Setting,
        games: int,
        reward: int,
        opponents: Sequence[Agent],
        seed: int | Sequence[int | None] | None,
        *,
        stream: Stream = Stream.TRAINING,
        seat: int | None = None,
        shared: int = 0,
        script: Array = NO_SCRIPT,
    ) -> None:
        self.setting, self.reward, self.opponents = setting, reward, opponents
        if isinstance(seed, Sequence):
            deals = np.concatenate([draw_keys(own, stream, 1) for own in seed])
        else:
            deals = draw_keys(seed, stream, games)
        self.table = Table(setting, deals, script)
        self.rows = self.table.rows
        self.seats = np.full(games, EVERY_SEAT)
        self._seat, self._shared = seat, shared
        self._take_seats(self.rows)

    def play(self, rows: Array, actions: Any) -> tuple[Array, Array]:
        """Make the learner's moves, and the opponents' that follow.

        Returns every seat's reward for all of that, (rows, players), and which games are over.
        """
        before = self.table.earned(self.reward)
        self.table.play(rows, actions)
        self._let_opponents_move(rows)
        rewards = self.table.earned(self.reward) - before
        return rewards[rows], self.table.states["phase"][rows] == OVER

    def restart(self, rows: Array) -> None:
        """Start these games again. No reward can come before the learner's first move."""
        self.table.restart(rows)
        self._take_seats(rows)

    def movers(self) -> Array:
        """The learner's seat in each game."""
        return np.where(self.seats == EVERY_SEAT, self.table.states["seat"], self.seats)

    def observe(self) -> tuple[Array, Array]:
        """The learner's observation and mask in each game."""
        return observe(self.setting, self.table.states, self.movers())

    def state_dict(self) -> dict[str, Array]:
        """Call it between steps, when every game is waiting for the learner."""
        return {"states": self.table.states.view(np.uint8).copy(), "deals": self.table.deals.copy()}

    def load_state_dict(self, state: dict[str, Array]) -> None:
        self.table.states[:] = stored_states(self.setting, state["states"])
        self.table.deals[:] = state["deals"]
        self.seats[self._shared :] = self.table.states["seat"][self._shared :]

    def _take_seats(self, rows: Array) -> None:
        rows = rows[rows >= self._shared]
        drawn = self.table.deals[rows] % self.setting.players  # the dice are a hash of the deal
        self.seats[rows] = drawn if self._seat is None else self._seat
        self._let_opponents_move(rows)

    def _let_opponents_move(self, rows: Array) -> None:
        states, rows = self.table.states, rows[rows >= self._shared]
        while True:
            rows = rows[
                (states["seat"][rows] != self.seats[rows]) & (states["phase"][rows] != OVER)
            ]
            if not len(rows):
                return
            for index, opponent in enumerate(self.opponents):
                if len(own := rows[rows % len(self.opponents) == index]):
                    self.table.play(own, opponent.choose(self.table.views(own)))
