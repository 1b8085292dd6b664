"""Play a learner's games, count its steps, and record them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...agents.contracts import Task
from ...agents.single_agent.arena import Arena
from ...formats.errors import InputError
from ...game.arrays import Bools, Floats, Ints, Numbers
from ...game.scoring import reward_code
from ...game.setup import GameSetup
from ...game.state import States
from .choices import Decision
from .logs import Diverged
from .opponents import LEARNER, Opponents
from .regret import RegretMeter
from .rollout import Rollout, RolloutSource, as_numpy, stack_steps

_ARRAYS = "states", "deals", "opponents", "played", "actions", "rewards", "ended"


class Collector(Arena):
    """A learner's games against its opponents. They stay in progress from one batch to the next.

    With a `group` above 1, each rollout plays whole games instead, and that many neighbouring games
    form one table, with one deal, seat and opponent.

    Attributes:
        steps: The learner's moves in the current batch.
        members: Each game's opponent, as an index into the league.
        meter: Measures the regret of the learner's moves, if the config asks for that.
        sheet_weights: Each sheet's sampling weight, if the learner has set any.
    """

    def __init__(
        self, task: Task, setup: GameSetup, league: Opponents, games: int, group: int
    ) -> None:
        self.task, self.league, self.group = task, league, group
        self.source, self.members = RolloutSource(setup, task.version), np.zeros(games, np.int64)
        self.meter = RegretMeter(setup, task.settings.games) if task.options.regret else None
        self.sheet_weights: Floats | None = None
        self.steps, self._has_moved, self._steps_per_game = 0, False, 0.0
        super().__init__(
            setup, games, reward_code(task.reward, task.players), league.agents, task.seed
        )
        self.threads = task.threads

    def start_batch(self, progress: float, rng: np.random.Generator) -> None:
        self.league.update(progress, rng)
        self.steps, self.opponents = 0, self.league.agents

    def horizon(self, wanted: int) -> int:
        """Return how many steps to take in each game: `wanted`, or fewer as the budget ends."""
        return -(-self._affordable(wanted * len(self.rows)) // len(self.rows))

    def play_rollout(self, act: Callable[[States], Ints], horizon: int) -> dict[str, Any]:
        """Play `horizon` steps in each game, or with groups one whole game in each column."""
        rows = self._deal_groups() if self.group > 1 else self.rows
        states, running = self.games.states.take(rows), np.ones(len(rows), bool)
        steps: list[tuple[Any, ...]] = []
        while running.any() and (self.group > 1 or len(steps) < horizon):
            actions, before = (
                act(states),
                (states, self.games.deals[rows], self.members[rows], running),
            )
            if running.all():
                rewards, ended = self.play(rows, actions)
            else:  # A finished game's column repeats its last position and action.
                actions = np.where(running, actions, steps[-1][_ARRAYS.index("actions")])
                rewards, ended = np.zeros((len(rows), self.setup.players)), np.zeros_like(running)
                rewards[running], ended[running] = self.play(rows[running], actions[running])
            rewards = (rewards * reward_scale(self.task.reward)).astype(np.float32)
            steps.append((*before, actions, rewards, ended))
            if self.group > 1:
                running, states = running & ~ended, states.take(rows)
                states[running] = self.games.states.take(rows[running])
            else:
                self.restart(np.flatnonzero(ended))
                states = self.games.states.take(rows)
        arrays = dict(zip(_ARRAYS, stack_steps(steps), strict=True))
        self._steps_per_game = float(arrays["played"].sum(0).mean())
        return arrays

    def rollout(self, arrays: dict[str, Any], decisions: list[Decision]) -> Rollout:
        """Join the arrays of the games with the learner's decision at each step."""
        inputs, values, _, log_probs, records = zip(*decisions, strict=True)
        if any(each.keys() != records[0].keys() for each in records):
            raise InputError("choose must record the same names at every step")
        arrays |= {"values": _stacked(values), "log_probs": _stacked(log_probs)}
        if np.isnan(arrays["log_probs"]).any():
            raise Diverged("a logit is not finite")
        recorded = {name: _stacked([each[name] for each in records]) for name in records[0]}
        return Rollout(
            self.source, recorded, [shard for step in inputs for shard in step], **arrays
        )

    def play(self, rows: Ints, actions: Any) -> tuple[Floats, Bools]:
        before = self.games.states.take(rows) if self.meter else None
        rewards, ended = super().play(rows, actions)
        self.count(len(rows))
        if self.meter and before is not None:
            self.meter.add(rows, before, np.array(actions, np.int64), ended)
        return rewards, ended

    def count(self, steps: int) -> None:
        self.steps, self._has_moved = self.steps + steps, True

    def draw_members(self, rows: Ints) -> None:
        if self.league.is_league:
            self.members[rows] = self.league.draw(self.games.deals[rows])

    def set_sheet_weights(self, weights: Any) -> None:
        self.games.set_sheet_weights(weights)
        self.sheet_weights = None if weights is None else np.array(weights, np.float64)
        self._redraw_first_games()

    def set_opponent_weights(self, weights: Any) -> None:
        self.league.set_weights(weights)
        self._redraw_first_games()

    def state_dict(self) -> dict[str, Any]:
        state: dict[str, Any] = {"opponents": self.league.state_dict()}
        if self.group > 1:  # No game is in progress between two rollouts.
            state["groups"] = self.games.deals.copy(), self._steps_per_game
        elif len(self.rows):
            state["arena"] = super().state_dict() | {"members": self.members.copy()}
        if self.meter:
            state["regret"] = self.meter.state_dict()
        weights = {"sheet_weights": self.sheet_weights, "opponent_weights": self.league.weights}
        return state | {name: each for name, each in weights.items() if each is not None}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._has_moved = True
        self.set_sheet_weights(state.get("sheet_weights"))
        self.set_opponent_weights(state.get("opponent_weights"))
        self.league.load_state_dict(state["opponents"])
        if self.group > 1:
            self.games.deals[:], self._steps_per_game = state["groups"]
        elif len(self.rows):
            self.members[:] = state["arena"].get("members", 0)
            super().load_state_dict(state["arena"])
        if self.meter:
            self.meter.load_state_dict(state["regret"])

    def _affordable(self, steps: int) -> int:
        return max(self.task.fit_to_budget(self.steps + steps) - self.steps, 1)

    def _deal_groups(self) -> Ints:
        """Start the games of as many groups as the budget has room for, and return their rows."""
        groups, per_group = len(self.rows) // self.group, self.group * self._steps_per_game
        if per_group:  # Games can last longer than the last ones did, so ask for twice the room.
            groups = min(
                groups, -(-self._affordable(int(2 * groups * per_group)) // int(per_group))
            )
        rows = self.rows[: groups * self.group]
        self.games.deals[rows] = self.games.deals[rows[:: self.group]].repeat(self.group)
        self.restart(rows)
        return rows

    def _redraw_first_games(self) -> None:
        """Apply sampling weights from a learner's `__init__` to the first games too."""
        if not self._has_moved:
            self.restart(self.rows, advance=False)

    def _take_seats(self, rows: Ints) -> None:
        self.draw_members(rows)
        super()._take_seats(rows)

    def _opponents_in(self, rows: Ints) -> Ints:
        tables = len(self.rows) // self.group
        return self.league.agents_at(rows // self.group, tables, self.members[rows])

    def _has_opponent(self, rows: Ints) -> Bools | bool:
        return bool(self.opponents) and self._opponents_in(rows) != LEARNER


def reward_scale(reward: str) -> float:
    """Return the factor for this kind of reward that keeps values near 1 in size."""
    return 1.0 if reward == "win" else 0.1


def _stacked(steps: Sequence[Tensor]) -> Numbers:
    return as_numpy(torch.stack([*steps]))
