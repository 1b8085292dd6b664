"""This module holds the base of the learners that step many games side by side."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...agents.base import Agent
from ...agents.contracts import Task
from ...agents.single_agent.arena import Arena
from ...game.arrays import Bools, Floats, Ints
from ...game.scoring import reward_code
from ...game.state import States
from .learner import Learner, reward_scale
from .regret import RegretMeter


class SteppingLearner(Learner):
    """This learner's games stay in progress from one batch to the next.

    Its settings have `games`. In self-play, it plays every seat.
    """

    arena: "_MeteredArena"
    _sheet_weights: Floats | None
    _has_moved: bool

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._sheet_weights, self._has_moved = None, False
        games, shared = self.settings.games, self._shared_games()
        reward = reward_code(task.reward, task.players)
        self.arena = _MeteredArena(
            self.setup, games, reward, self._rivals(), task.seed, shared=shared
        )
        self.arena.meter, self.arena.threads = self.regret_meter, task.threads

    @property
    def sheet_count(self) -> int:
        """This is the number of sheets in the learner's pool, which is 1 for a single sheet."""
        return len(self.setup.sheet_rules)

    def set_sheet_weights(self, weights: Any) -> None:
        """Set how likely each sheet of the learner's pool is, in games that start from now on.

        The weights are saved with the run. The checks of a run's strength are not affected.

        Args:
            weights: One number for each sheet, none of them negative. They need not sum to 1.
                `None` makes all sheets equally likely again.

        Raises:
            InputError: The count is wrong, or no weight is above 0.

        Example:
            ```python
            import numpy as np
            from echt_spitze.training import PPO, train


            class GrowingPool(PPO):
                def after_rollout(self, rollout):
                    place = np.arange(self.sheet_count) / self.sheet_count
                    self.set_sheet_weights(place <= 0.1 + self.progress)


            train("ppo-plain", {"algorithm": GrowingPool, "env.sheet": "mini@0-9", "steps": 1})
            ```
        """
        self.arena.games.set_sheet_weights(weights)
        self._sheet_weights = None if weights is None else np.array(weights, np.float64)
        if not self._has_moved:  # Weights that `__init__` sets also hold for the first games.
            self.arena.restart(self.arena.rows, advance=False)

    def update_opponents(self) -> None:
        super().update_opponents()
        self.arena.opponents = self._rivals()

    @torch.no_grad()
    def predict(self) -> tuple[list[tuple[Tensor, ...]], Floats, Floats]:
        """Run the network on every game's position, and return its inputs, logits and values.

        The inputs come as a list, with an item for each shard of the games.
        """

        def run(states: States) -> tuple[Any, ...]:
            inputs = self.network.prepare(self.setup, states)
            return inputs, *(output.cpu().numpy() for output in self.network(*inputs))

        shards = self.shards.map(self.network, run, self.arena.games.states)
        inputs, logits, values = zip(*shards, strict=True)
        return list(inputs), np.concatenate(logits), np.concatenate(values)

    def move(self, actions: Ints) -> tuple[States, Ints, Floats, Bools]:
        """Make one move in every game, let the opponents answer, and restart the games that end.

        Returns the states before the move, the actions, every seat's scaled reward, and which
        games ended. These are one step of the arrays of a `Rollout`.
        """
        self.abandon_if_stopped()
        arena, self._has_moved = self.arena, True
        before = arena.games.states.take(arena.rows)
        rewards, ended = arena.play(arena.rows, actions)
        arena.restart(np.flatnonzero(ended))
        return before, actions, (rewards * reward_scale(self.task.reward)).astype(np.float32), ended

    def state_dict(self) -> dict[str, Any]:
        state = super().state_dict() | {"arena": self.arena.state_dict()}
        if self._sheet_weights is not None:
            state["sheet_weights"] = self._sheet_weights
        return state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._has_moved = True
        self.set_sheet_weights(state.get("sheet_weights"))
        self.arena.load_state_dict(state["arena"])

    def _shared_games(self) -> int:
        """Return in how many games the learner plays every seat."""
        return self.opponents.shared(self.settings.games)

    def _rivals(self) -> list[Agent]:
        """Return the opponents, which share out the other games in turn."""
        return self.opponents.agents


class _MeteredArena(Arena):
    """This arena shows each of the learner's moves to a regret meter, if it has one."""

    meter: RegretMeter | None = None

    def play(self, rows: Ints, actions: Any) -> tuple[Floats, Bools]:
        if self.meter is None:
            return super().play(rows, actions)
        before = self.games.states.take(rows)
        rewards, ended = super().play(rows, actions)
        self.meter.add(rows, before, np.array(actions, np.int64), ended)
        return rewards, ended
