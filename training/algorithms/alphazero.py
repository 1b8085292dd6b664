"""Gumbel AlphaZero. Each batch plays `horizon` searched moves in every game, then fits the network
to the search's improved policies and to each seat's returns."""

from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ...agents.base import Agent
from ...agents.contracts import Task
from ...agents.tree.network import Searching, rotated
from ...agents.tree.nodes import MAX_EDGES
from ...agents.tree.search import MAX_SIMULATIONS, search
from ...formats.schema import Whole
from ...game.arrays import Bools, Floats
from ...game.state import States
from .common import settings as types
from .common.learner import Diverged, Metrics, new_network, reward_scale
from .common.stepping import SteppingLearner


class Rollout(NamedTuple):
    """What happened at each (step, game). Values and rewards have a last axis of seats."""

    views: States
    policies: Floats  # (step, game, 88)
    values: Floats  # the network's
    unaware: Bools  # whether the view lacked a rival's secret turn
    rewards: Floats
    ended: Bools


class AlphaZero(SteppingLearner):
    """Gumbel AlphaZero trains a network to predict the result of its own tree search."""

    class Settings(types.RolloutSettings):
        """These are the keys under `settings` in a config of the algorithm `alphazero`."""

        network: types.NetworkName = "spaces"
        layers: types.Layers = (128, 128)
        games: types.Games = Field(512, le=65_536)
        horizon: types.Horizon = Field(8, ge=2, le=4096)
        simulations: Whole = Field(
            8, ge=2, le=MAX_SIMULATIONS, description="Each move is searched this many times."
        )
        considered: Whole = Field(
            8, ge=2, le=MAX_EDGES, description="The search considers at most this many actions."
        )
        c_scale: types.Positive = 0.4
        temperature: types.Positive = 1.5
        minibatch: types.Minibatch = 256
        epochs: types.Epochs = 2
        learning_rate: types.LearningRate = 3e-3
        gamma: types.Gamma = 1.0
        td_lambda: types.TdLambda = 0.8
        value_weight: types.ValueWeight = 10.0
        max_gradient: types.MaxGradient = 1.0

    def __init__(self, task: Task) -> None:
        settings = task.settings
        self.searching = Searching.model_validate(
            {"reward": task.reward, "reward_scale": reward_scale(task.reward)}
            | settings.model_dump(include={"gamma", "considered", "c_scale", "temperature"})
        )
        super().__init__(task, new_network(task, seat_values=True))

    def agent(self) -> Agent:
        """The policy without search. Its weights say how to search with it."""
        agent, weights = super().agent(), self.network.weights()
        agent.weights = weights._replace(shape=weights.shape | {"search": dict(self.searching)})
        return agent

    def learn_batch(self) -> Metrics:
        settings, rollout = self.settings, self._play()
        returns = seat_returns(rollout, settings.td_lambda, settings.gamma)
        views = rollout.views.ravel()
        values = rotated(returns.reshape(len(views), -1), views["seat"])
        policies = rollout.policies.reshape(len(views), -1)
        targets = self.network.tensors(policies, values * self.searching.reward_scale)
        samples, logs = (*self.network.prepare(self.setup, views), *targets), []
        with self.training_mode():
            for _ in range(settings.epochs):
                for batch in self.minibatches(len(views), settings.minibatch):
                    chosen = self.select(samples, batch)
                    logs.append(self._improve(chosen[:-2], *chosen[-2:]))
        names, means = ("policy_loss", "value_loss", "entropy"), torch.stack(logs).mean(0).tolist()
        return {"steps": len(views), **dict(zip(names, means, strict=True))}

    def _play(self) -> Rollout:
        temperature = 1 + (self.settings.temperature - 1) * (1 - self.progress)
        arena, evaluate, steps = self.arena, self.searching.evaluator(self.network, temperature), []
        options = self.searching.options(self.settings.simulations, self.setup.players)
        for _ in range(self.settings.horizon):
            views, key = arena.games.views(arena.rows), int(self.rng.integers(2**63))
            plan = search(self.setup, views, evaluate, options, key, explore=self.rng)
            if not (np.isfinite(plan.policies).all() and np.isfinite(plan.raw_values).all()):
                raise Diverged("the network's output")
            unaware = views["waiting"] != arena.games.states["waiting"]
            rewards, ended = arena.play(arena.rows, plan.actions)
            arena.restart(np.flatnonzero(ended))
            steps.append(Rollout(views, plan.policies, plan.raw_values, unaware, rewards, ended))
        return Rollout(*map(np.stack, zip(*steps, strict=True)))

    def _improve(self, inputs: list[Tensor], policies: Tensor, returns: Tensor) -> Tensor:
        """One step of gradient descent. Returns the metrics that `learn` logs."""
        logits, values = self.network(*inputs)
        log_probs = logits.log_softmax(1)
        policy_loss = -(policies * log_probs).sum(1).mean()
        value_loss = (values - returns).square().mean()
        loss = policy_loss + self.settings.value_weight * value_loss
        self.descend(loss, self.settings.max_gradient)
        entropy = -(logits.detach().softmax(1) * log_probs.detach()).sum(1).mean()
        return torch.stack([policy_loss, value_loss, entropy]).detach()


def seat_returns(rollout: Rollout, td_lambda: float, gamma: float) -> Floats:
    """Each seat's value target, which mixes the search's values with what followed: TD(lambda).

    `gamma` discounts a seat's return at each of its own later decisions. A search that was unaware
    of a secret turn cannot value that turn, so earlier steps look past it to the next one.
    """
    returns = rollout.values.copy()
    later, seats = returns[-1], np.arange(returns.shape[2])
    for step in reversed(range(len(returns) - 1)):
        discounts = np.where(rollout.views["seat"][step + 1, :, None] == seats, gamma, 1.0)
        played = rollout.rewards[step] + ~rollout.ended[step, :, None] * discounts * later
        mixed = returns[step] + td_lambda * (played - returns[step])
        returns[step], later = played, np.where(rollout.unaware[step, :, None], played, mixed)
    return returns
