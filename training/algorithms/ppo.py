"""Masked PPO. Each batch plays `horizon` steps in every game, then fits the clipped objective."""

from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor

from ...agents.contracts import Task
from ...formats.schema import Model, Whole
from ...game.arrays import Bools, Floats, Ints
from ...game.setup import GameSetup
from ...networks.building import build_network
from .common.learner import (
    Count,
    Diverged,
    Layers,
    Learner,
    NetworkName,
    NonNegative,
    Optimiser,
    Positive,
    Share,
    check_batch_size,
    reward_scale,
)
from .ppo_loss import METRICS, Coefficients, Minibatch, loss_gradients, sample_actions


class Rollout(NamedTuple):
    """What happened at each (step, game). Rewards are every seat's: (step, game, seat)."""

    actions: Ints
    log_probs: Floats
    values: Floats  # the mover's
    seats: Ints
    rewards: Floats
    ended: Bools


class PPO(Learner):
    class Settings(Model):
        network: NetworkName = "spaces"
        layers: Layers = (128, 128)
        games: Annotated[Whole, Field(ge=1, le=65_536)] = 256
        horizon: Annotated[Whole, Field(ge=8, le=4096)] = 32
        minibatch: Count = 512
        epochs: Annotated[Whole, Field(ge=1, le=100)] = 1
        optimiser: Optimiser = "adam"
        learning_rate: Positive = 2e-3
        gamma: Share = 1.0
        gae_lambda: Share = 0.8
        clip: Positive = 0.2
        entropy: NonNegative = 0.01
        value_weight: NonNegative = 0.5
        max_gradient: Positive = 1.0

        @model_validator(mode="after")
        def _fits_in_memory(self) -> Self:
            check_batch_size(self.games, self.horizon)
            return self

    def __init__(self, task: Task) -> None:
        settings, setup = task.settings, GameSetup(task.sheet, task.players)
        network = build_network(
            settings.network, setup, settings.layers, task.seed, version=task.version
        )
        super().__init__(task, network, settings.optimiser)
        self.arena = self.opponents.arena(settings.games)

    def learn(self, progress: float) -> dict[str, float]:
        self.begin_batch(progress)
        inputs, rollout = self._play()
        advantages, known = seat_advantages(rollout, self.settings.gae_lambda, self.settings.gamma)
        columns = rollout.actions, rollout.log_probs, advantages, advantages + rollout.values
        usable, logs = np.flatnonzero(known), []
        with self.fitting():
            for _ in range(self.settings.epochs):
                for batch in self.minibatches(len(usable), self.settings.minibatch):
                    rows = usable[batch]
                    targets = Minibatch._make(column.ravel()[rows] for column in columns)
                    logs.append(self._improve(progress, self.select(inputs, rows), targets))
        means = np.mean(logs, axis=0).tolist()
        return {"steps": rollout.actions.size, **dict(zip(METRICS, means, strict=True))}

    @torch.no_grad()
    def _play(self) -> tuple[list[Tensor], Rollout]:
        arena, games, inputs, steps = self.arena, self.settings.games, [], []
        for _ in range(self.settings.horizon):
            inputs.append(self.network.prepare(self.setup, arena.games.states))
            logits, values = map(_array, self.network(*inputs[-1]))
            if not np.isfinite(logits).all():
                raise Diverged("a logit")
            actions, log_probs = np.empty(games, np.int64), np.empty(games, np.float32)
            sample_actions(logits, self.rng.random(games), actions, log_probs)
            seats = arena.movers()
            rewards, ended = arena.play(arena.rows, actions)
            arena.restart(np.flatnonzero(ended))
            scaled = (rewards * reward_scale(self.task.reward)).astype(np.float32)
            steps.append(Rollout(actions, log_probs, values[:, 0], seats, scaled, ended))
        joined = [torch.cat(parts) for parts in zip(*inputs, strict=True)]
        return joined, Rollout(*map(np.stack, zip(*steps, strict=True)))

    def _improve(
        self, progress: float, inputs: list[Tensor], batch: Minibatch
    ) -> tuple[float, ...]:
        """One step of gradient descent. Returns the metrics that `learn` logs."""
        settings, outputs, advantages = self.settings, self.network(*inputs), batch.advantages
        batch = batch._replace(
            advantages=(advantages - advantages.mean()) / (advantages.std() + 1e-8)
        )
        weights = Coefficients(
            settings.clip, settings.entropy * (1 - progress), settings.value_weight
        )
        logits, values = map(_array, outputs)
        gradients = np.zeros_like(logits), np.zeros_like(values)
        metrics = loss_gradients(logits, values, batch, weights, *gradients)
        if not np.isfinite(metrics).all():
            raise Diverged("the loss")
        self.optimiser.zero_grad()
        torch.autograd.backward(outputs, self.network.tensors(*gradients))
        self.step(settings.max_gradient)
        return metrics

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"arena": self.arena.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.arena.load_state_dict(state["arena"])


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().contiguous().cpu().numpy()


def seat_advantages(
    rollout: Rollout, gae_lambda: float, gamma: float = 1.0
) -> tuple[Floats, Bools]:
    """GAE along each seat's own decisions, and where it is known: (step, game).

    A decision earns its seat's rewards up to that seat's next decision, or to the end of the game.
    `gamma` discounts once for each of its decisions, however many moves rivals make between.
    A seat's last decision in an unfinished game is not trained on. Its value only bootstraps
    that seat's decision before it.
    """
    steps, games, players = rollout.rewards.shape
    advantages, known = np.zeros((steps, games), np.float32), np.zeros((steps, games), bool)
    to_come, is_known = np.zeros((games, players), np.float32), np.zeros((games, players), bool)
    for step in reversed(range(steps)):
        to_come[rollout.ended[step]], is_known[rollout.ended[step]] = 0, True
        to_come += rollout.rewards[step]
        mover, values = (np.arange(games), rollout.seats[step]), rollout.values[step]
        known[step] = is_known[mover]
        advantages[step] = (to_come[mover] - values) * known[step]
        to_come[mover], is_known[mover] = gamma * (values + gae_lambda * advantages[step]), True
    return advantages, known
