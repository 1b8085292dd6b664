"""A game between people and agents, with undo."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...agents.base import Agent
from ...agents.search.agent import SearchAgent
from ...formats.errors import InputError
from ...game.records import PERSON, Record
from ...game.state import EXTRA, OVER


class LiveGame:
    """Between calls it is a person's turn, or the game is over. A call that fails changes nothing.

    Future dice are not stored, but drawn afresh at each move. So neither undo nor a saved record
    can reveal them.
    """

    def __init__(
        self,
        record: Record,
        agents: Sequence[Agent | None],  # by seat; None for a person
        advisers: Sequence[SearchAgent],  # the first is the default
        rng: np.random.Generator,
    ) -> None:
        self.agents, self.advisers, self._rng = agents, advisers, rng
        self.record = self._played_on(record, agents)
        self.version = 0  # counts calls; a count of actions would reveal agents' extra marks

    @property
    def adviser(self) -> SearchAgent:
        return self.advisers[0]

    @property
    def people(self) -> list[int]:
        return [seat for seat, agent in enumerate(self.agents) if agent is None]

    @property
    def vacant(self) -> list[int]:
        """The seats of agents that the record names but the server lacks. People stand in."""
        return [seat for seat in self.people if self.record.names[seat] != PERSON]

    @property
    def over(self) -> bool:
        return bool(self.record.state["phase"] == OVER)

    def move(self, action: int) -> None:
        """Make a person's move, and the agents' that follow."""
        if self.over:
            raise InputError("the game is over")
        self.record = self._played_on(self.record, self.agents, action)
        self.version += 1

    def reseat(self, names: tuple[str, ...], agents: Sequence[Agent | None]) -> None:
        """Go on with other players."""
        self.record = self._played_on(replace(self.record, names=names), agents)
        self.agents = agents
        self.version += 1

    def undo(self) -> None:
        """Take back the last move by a person, with everything that followed it."""
        if (step := self.undo_step()) is None:
            raise InputError("there is no move to undo")
        self.record = self.record.cut(step)
        self.version += 1

    def undo_step(self) -> int | None:
        """How many actions `undo` would leave; None if no person has moved."""
        if (step := self.last_step_by(self.people)) is None:
            return None
        states, now = self.record.replay.states, self.record.state
        unsettled = not self.over and states[step]["round"] == now["round"]
        while unsettled and states[step]["phase"] == EXTRA and states[step]["seat"] != now["seat"]:
            step -= 1  # all of another person's marks go, or the mover would see the first ones
        return step

    def saved(self) -> Record:
        """The game as a file may hold it, which is without another person's secret marks.

        The marks of agents are left out too unless the mover's own follow them. Agents simply
        mark again when the game is opened.
        """
        midway = self.record.state["phase"] == EXTRA
        return self.record if midway and not self.holds_secrets() else self.record.public()

    def holds_secrets(self) -> bool:
        """Whether a person other than the mover has marked or passed in this unsettled round."""
        others = [seat for seat in self.people if seat != self.record.state["seat"]]
        last = self.last_step_by(others)
        return last is not None and last >= len(self.record.public().actions)

    def last_step_by(self, seats: Sequence[int]) -> int | None:
        steps = np.flatnonzero(np.isin(self.record.replay.states["seat"][:-1], seats))
        return int(steps[-1]) if len(steps) else None

    def _played_on(
        self, record: Record, agents: Sequence[Agent | None], action: int | None = None
    ) -> Record:
        record = record.dealt(int(self._rng.integers(2**63)))
        game, actions = record.start(), list(record.actions)
        game.states[0] = record.state
        if action is not None:
            game.play_one(0, action)
            actions.append(action)
        while len(game.running()) and (agent := agents[game.states[0]["seat"]]):
            actions.append(int(agent.choose(game.views(game.rows))[0]))
            game.play_one(0, actions[-1])
        return replace(record, actions=tuple(actions)).cut(len(actions))
