"""Who takes the other seats: the learner, past copies of it, fixed agents, or a league of those."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...agents.base import Agent
from ...agents.contracts import PAST_COPIES, SELF, Task
from ...agents.loading import from_weights, load_agent
from ...formats.errors import InputError
from ...formats.names import without_prefix
from ...game.arrays import Floats, Ints
from ...game.reset_options import checked_weights
from ...game.setup import GameSetup
from ...networks.weights import Weights

MAX_PAST_COPIES = 8
LEARNER = -1  # In place of an index into `Opponents.agents`: the learner plays every seat.


class Opponents:
    """The members of a league, of which each game draws one. A single `opponent` is one member.

    Past copies begin with the first weights, and gain a copy after each eighth of the budget.

    Args:
        task: Its `opponent` names the members.
        setup: The sheets and the number of players.
        current_weights: Returns the learner's current weights.
        copy_samples: None if the learner plays every seat in self-play. Otherwise a frozen copy
            takes the other seats, and this says whether it samples its moves.

    Attributes:
        agents: The agents of all members, one after another.
        weights: Each member's sampling weight, if the learner has set any.
    """

    def __init__(
        self,
        task: Task,
        setup: GameSetup,
        current_weights: Callable[[], Weights],
        copy_samples: bool | None,
    ) -> None:
        self.setup, self._current_weights = setup, current_weights
        self._device = task.device
        self.is_league, has_rivals = not isinstance(task.opponent, str), task.players > 1
        names = list(task.opponent) if self.is_league else [str(task.opponent)]
        self.names = names if has_rivals else [SELF] * len(names)
        self._sample = task.options.sample_opponent and has_rivals
        self._copy_samples = copy_samples if has_rivals else None
        self._past = [self._past_copy(current_weights())] if PAST_COPIES in self.names else []
        game = task.sheet, task.players, task.seed
        self._fixed = {
            name: load_agent(name, *game, sample=self._sample, code=task.code)
            for name in self.names
            if name not in (SELF, PAST_COPIES)
        }
        if self._sample and not any(getattr(agent, "sample", False) for agent in self._lasting()):
            shown = ", ".join(f"'{without_prefix(name)}'" for name in names)
            raise InputError(
                f"sample_opponent: this would be ignored with the opponent {shown}. Only a policy "
                "network can sample its moves, as a fixed opponent or as the past copies of 'pool'"
            )
        self.set_weights(None)

    def set_weights(self, weights: Any) -> None:
        self._cumulative = checked_weights(weights, len(self.names), "opponent").cumsum()
        self.weights: Floats | None = None if weights is None else np.array(weights, np.float64)

    def draw(self, deals: Ints) -> Ints:
        """Return the member that each game plays against, from the high bits of its deal."""
        return np.searchsorted(
            self._cumulative, (deals >> 11) / 2**52 * self._cumulative[-1], "right"
        )

    def agents_at(self, tables: Ints, count: int, members: Ints) -> Ints:
        """Return an index into `agents`, or `LEARNER`, for some of `count` numbered tables.

        A member's agents take the tables in turn. Outside a league, half of the tables of `pool`
        are self-play.
        """
        sizes = self._sizes[members]
        chosen = self._starts[members] + tables % np.maximum(sizes, 1)
        is_mixed = self._past and not self.is_league and self._copy_samples is None
        return np.where((sizes == 0) | (tables < (count // 2 if is_mixed else 0)), LEARNER, chosen)

    def update(self, progress: float, rng: np.random.Generator) -> None:
        """Add a past copy if one is due, and reseed the agents, so that they need no saving."""
        if self._past and progress * MAX_PAST_COPIES >= len(self._past):
            self._past.append(self._past_copy(self._current_weights()))
        for agent in self._lasting():
            agent.reseed(int(rng.integers(2**63)))
        self.line_up(rng)

    def line_up(self, rng: np.random.Generator) -> None:
        """Rebuild `agents`, with a new frozen copy of the learner if one is needed."""
        own, past = [], self._past
        if self._copy_samples is not None and {SELF, PAST_COPIES} & set(self.names):
            weights, seed = self._current_weights(), int(rng.integers(2**63))
            own = [from_weights(weights, "self", self.setup, self._copy_samples, seed)]
            past = past if self.is_league else [agent for each in past for agent in (*own, each)]
        by_name = {SELF: own, PAST_COPIES: past} | {n: [a] for n, a in self._fixed.items()}
        self.agents = [agent.run_on(self._device) for name in self.names for agent in by_name[name]]
        self._sizes = np.array([len(by_name[name]) for name in self.names])
        self._starts = self._sizes.cumsum() - self._sizes

    def state_dict(self) -> list[Any]:
        """Return the weights of each past copy."""
        return [agent.weights[:3] for agent in self._past if agent.weights]

    def load_state_dict(self, state: list[Any]) -> None:
        if self._past:
            own = self._current_weights()
            if any(kind != own.kind for kind, _, _ in state):  # Another kind might name code.
                raise ValueError("its past copies are of another network")
            self._past = [self._past_copy(own._replace(arrays=each)) for *_, each in state]

    def _lasting(self) -> list[Agent]:
        return [*self._past, *self._fixed.values()]

    def _past_copy(self, weights: Weights) -> Agent:
        return from_weights(weights, "past copy", self.setup, self._sample)
