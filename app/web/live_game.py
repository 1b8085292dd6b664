"""A game that people and agents play move by move, with undo."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...agents.base import Agent
from ...formats.errors import InputError
from ...game.records import PERSON, Record
from ...game.state import EXTRA, MARK, OVER
from .advice import Adviser


class LiveGame:
    """A game in progress. Between calls it is a person's turn, or the game is over.

    A call that fails changes nothing. Future dice are drawn afresh at each move, so neither undo
    nor a saved record can reveal them.

    Attributes:
        agents: The agent in each seat, or None where a person moves.
        advisers: The advisers that the page offers. The first is the default.
        version: The number of changes so far, by which the server recognises a request from a page
            that is out of date. A count of actions would reveal the agents' secret extra marks.
    """

    def __init__(
        self,
        record: Record,
        agents: Sequence[Agent | None],
        advisers: Sequence[Adviser],
        rng: np.random.Generator,
    ) -> None:
        self.agents, self.advisers, self._rng = agents, advisers, rng
        self.record = self._played_on(record, agents)
        self.version = 0

    @property
    def people(self) -> list[int]:
        """The seats in which no agent moves, vacant seats included."""
        return [seat for seat, agent in enumerate(self.agents) if agent is None]

    @property
    def vacant(self) -> list[int]:
        """The seats of the agents that the record names but the server does not have."""
        return [seat for seat in self.people if self.record.names[seat] != PERSON]

    @property
    def over(self) -> bool:
        return bool(self.record.state["phase"] == OVER)

    def move(self, action: int) -> None:
        """Make a person's move, and then the agents' moves up to the next person's turn."""
        if self.over:
            raise InputError("the game is over")
        self.record = self._played_on(self.record, self.agents, action)
        self.version += 1

    def reseat(self, record: Record, agents: Sequence[Agent | None]) -> None:
        """Continue the game with new players, whom `record` already names."""
        self.record = self._played_on(record, agents)
        self.agents = agents
        self.version += 1

    def undo(self) -> None:
        """Take the game back to `undo_step`."""
        if (step := self.undo_step()) is None:
            raise InputError("there is no move to undo")
        self.record = self.record.cut(step)
        self.version += 1

    def undo_step(self) -> int | None:
        """Return how many actions `undo` would leave, or None if no person has moved.

        Undo takes back the last move by a person, with everything that followed it. Among several
        people it goes further back where marks would otherwise be unfair. Once a round is settled,
        everyone has seen its marks, so all of them are taken back. Before that, all the marks of
        another person are taken back together, or the mover would see the first ones.
        """
        if not (steps := self._steps_by(self.people)):
            return None
        states, last = self.record.replay.states, steps[-1]
        seat, round_ = states[last]["seat"], states[last]["round"]
        if len(self.people) == 1 or states[last]["phase"] < MARK or self.is_own_secret(last):
            return last
        marks = [n for n in steps if states[n]["round"] == round_ and states[n]["phase"] >= MARK]
        return next(n for n in marks if self.is_settled(last) or states[n]["seat"] == seat)

    def is_settled(self, step: int) -> bool:
        """Return whether the round of this action is over."""
        return self.over or self.record.replay.states[step]["round"] < self.record.state["round"]

    def is_own_secret(self, step: int) -> bool:
        """Return whether this action is a mark by the present mover that nobody else has seen."""
        state = self.record.replay.states[step]
        is_own = state["seat"] == self.record.state["seat"]
        return bool(is_own and state["phase"] >= MARK and not self.is_settled(step))

    def saved(self) -> Record:
        """Return the record to save, without another person's secret marks.

        The marks of agents are left out too, unless the mover's own follow them. Agents mark again
        when the game is opened.
        """
        midway = self.record.state["phase"] == EXTRA
        return self.record if midway and not self.holds_secrets() else self.record.public()

    def holds_secrets(self) -> bool:
        """Return whether a person other than the mover has marked in this unsettled round."""
        others = [seat for seat in self.people if seat != self.record.state["seat"]]
        return max(self._steps_by(others), default=-1) >= len(self.record.public().actions)

    def _steps_by(self, seats: Sequence[int]) -> list[int]:
        return sorted(step for seat in seats for step in self.record.steps_of(seat))

    def _played_on(
        self, record: Record, agents: Sequence[Agent | None], action: int | None = None
    ) -> Record:
        """Return the record after `action`, if one is given, and the agents' moves that follow."""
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
