"""A game between people and agents, with undo."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...agents.base import Agent
from ...agents.search.agent import SearchAgent
from ...envs.game.state import EXTRA, OVER
from ...envs.records import Record
from ...formats.errors import InputError


class LiveGame:
    """Between calls it is a person's turn, or the game is over. A call that fails changes nothing.

    It keeps no dice that have not been rolled: each move draws its own. So neither undo nor a
    saved record can tell anyone what is coming.
    """

    def __init__(
        self,
        record: Record,
        agents: Sequence[Agent | None],  # by seat; None for a person
        adviser: SearchAgent,
        rng: np.random.Generator,
    ) -> None:
        self.agents, self.adviser, self._rng = agents, adviser, rng
        self.people = [seat for seat, agent in enumerate(agents) if agent is None]
        self.record = self._played_on(record, None)
        self.version = 0  # counts changes, and not moves, whose number could give away extra marks

    @property
    def over(self) -> bool:
        return bool(self.record.state["phase"] == OVER)

    def move(self, action: int) -> None:
        """Make a person's move, and the agents' that follow."""
        if self.over:
            raise InputError("the game is over")
        self.record = self._played_on(self.record, action)
        self.version += 1

    def undo(self) -> None:
        """Take back the last move by a person, with everything that followed it."""
        step = self.last_step_by(self.people)
        if step is None:
            raise InputError("there is no move to undo")
        states, now = self.record.replay.states, self.record.state
        unsettled = not self.over and states[step]["round"] == now["round"]
        while unsettled and states[step]["phase"] == EXTRA and states[step]["seat"] != now["seat"]:
            step -= 1  # back to before that person's marks, which the mover may not see
        self.record = self.record.cut(step)
        self.version += 1

    def last_step_by(self, seats: Sequence[int]) -> int | None:
        steps = np.flatnonzero(np.isin(self.record.replay.states["seat"][:-1], seats))
        return int(steps[-1]) if len(steps) else None

    def _played_on(self, record: Record, action: int | None) -> Record:
        record = record.dealt(int(self._rng.integers(2**63)))
        game, actions = record.start(), list(record.actions)
        game.states[0] = record.state
        if action is not None:
            game.play_one(0, action)
            actions.append(action)
        while len(game.running()) and (agent := self.agents[game.states[0]["seat"]]):
            actions.append(int(agent.choose(game.views(game.rows))[0]))
            game.play_one(0, actions[-1])
        return replace(record, actions=tuple(actions)).cut(len(actions))
