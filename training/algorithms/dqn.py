"""Masked double DQN, with n-step returns and the plain network's two heads as a duelling pair."""

import copy
from typing import Annotated, Any, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor

from ...agents.contracts import Task
from ...formats.schema import FieldError, Model, Whole
from ...game.arrays import Numbers
from ...networks.policy.network import MASKED_LOGIT, PolicyNetwork
from ...networks.policy.users import UserNetwork
from .common.learner import Count, Layers, NetworkName, Positive, Share
from .common.one_seat import OneSeatLearner
from .common.replay import Replay, Transitions

MAX_GRADIENT_NORM = 10.0


class DQN(OneSeatLearner):
    class Settings(Model):
        network: NetworkName = "plain"
        layers: Layers = (128, 128)
        games: Annotated[Whole, Field(ge=1, le=16_384)] = 256
        horizon: Annotated[Whole, Field(ge=1, le=1024)] = 16
        buffer: Count = 131_072
        minibatch: Annotated[Whole, Field(ge=1, le=65_536)] = 256
        replay_ratio: Annotated[float, Field(gt=0, le=256)] = 1.0
        learning_rate: Positive = 1e-3
        gamma: Share = 0.95
        n_step: Annotated[Whole, Field(ge=1, le=100)] = 2
        target_every: Count = 20
        epsilon_start: Share = 1.0
        epsilon_end: Share = 0.02
        exploration: Annotated[float, Field(gt=0, le=1)] = 0.05

        @model_validator(mode="after")
        def _buffer_holds_a_transition(self) -> Self:
            if self.buffer < (needed := self.games * (self.n_step + 1)):
                raise FieldError(f"must be at least games x (n_step + 1) = {needed:,}", "buffer")
            return self

    copy_samples = False

    def __init__(self, task: Task) -> None:
        super().__init__(task, task.settings.network)
        self.target = copy.deepcopy(self.network).requires_grad_(False)
        self.replay = Replay(self.settings.buffer // self.settings.games, self.settings.games)
        self.updates = 0

    def learn(self, progress: float) -> dict[str, float]:
        settings = self.settings
        self.begin_batch(progress)
        ends = settings.epsilon_start, settings.epsilon_end
        epsilon = float(np.interp(progress, (0, settings.exploration), ends))
        for _ in range(settings.horizon):
            self._play(epsilon)
        steps = settings.games * settings.horizon
        if self.replay.added <= settings.n_step:
            return {"steps": steps, "epsilon": epsilon}
        updates = max(round(steps * settings.replay_ratio / settings.minibatch), 1)
        draw = self.rng, settings.minibatch, settings.n_step, settings.gamma
        with self.fitting():
            logs = [self._update(self.replay.sample(*draw)) for _ in range(updates)]
        loss, value = np.mean(logs, axis=0)
        return {"steps": steps, "epsilon": epsilon, "loss": loss, "q_value": value}

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "target": self.target.state_dict(),
            "replay": self.replay.state_dict(),
            "updates": self.updates,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.target.load_state_dict(state["target"])
        self.replay.load_state_dict(state["replay"], self.setup)
        self.updates = state["updates"]

    @torch.no_grad()
    def _play(self, epsilon: float) -> None:
        """Make one move in every game: the best, or with chance `epsilon` any legal one."""
        arena, states = self.arena, self.arena.games.states
        logits = self.network(*self.network.prepare(self.setup, states))[0].cpu().numpy()
        actions = logits.argmax(1)
        exploring = self.rng.random(len(actions)) < epsilon
        options = logits[exploring] != MASKED_LOGIT
        actions[exploring] = (options * (1 + self.rng.random(options.shape))).argmax(1)
        before = states.take(arena.rows)
        rewards, ended = arena.play(arena.rows, actions)
        own = rewards[arena.rows, arena.seats] * self.reward_scale
        self.replay.add(before, actions, own, ended)
        arena.restart(np.flatnonzero(ended))

    def _update(self, batch: Transitions) -> tuple[float, float]:
        """One gradient step. Returns the loss, and the mean value of the actions in rewards."""
        if self.updates % self.settings.target_every == 0:
            self.target.load_state_dict(self.network.state_dict())
        self.updates += 1
        with torch.no_grad():
            later = self.network.prepare(self.setup, batch.later)
            best = self.network(*later)[0].argmax(1)
            following = action_values(self.target, later, best)
            targets = self._tensor(batch.rewards) + self._tensor(batch.discounts) * following
        now = self.network.prepare(self.setup, batch.states)
        values = action_values(self.network, now, self._tensor(batch.actions))
        loss = torch.nn.functional.mse_loss(values, targets)
        self.descend(loss, MAX_GRADIENT_NORM)
        return loss.item(), values.mean().item() / self.reward_scale

    def _tensor(self, array: Numbers) -> Tensor:
        return torch.from_numpy(array).to(self.task.device)


def action_values(network: PolicyNetwork, prepared: tuple[Tensor, ...], actions: Tensor) -> Tensor:
    """Q: the position's value, plus the action's logit less the mean of the legal ones.

    A user's network gives Q as its logits.
    """
    logits, values = network(*prepared)
    taken, legal = logits.gather(1, actions[:, None])[:, 0], logits != MASKED_LOGIT
    if isinstance(network, UserNetwork):
        return taken
    return values[:, 0] + taken - (logits * legal).sum(1) / legal.sum(1)
