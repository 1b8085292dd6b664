"""Gumbel AlphaZero. Each batch plays `horizon` searched moves in every game, then fits the network
to the search's improved policies and to each seat's returns."""

from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor

from ...agents.base import Agent
from ...agents.contracts import Task
from ...agents.tree.network import Searching, rotated
from ...agents.tree.nodes import MAX_EDGES
from ...agents.tree.search import MAX_SIMULATIONS, search
from ...formats.schema import Model, Whole
from ...game.arrays import Bools, Floats
from ...game.setup import GameSetup
from ...game.state import States
from ...networks.building import build_network
from .common.learner import (
    Count,
    Diverged,
    Layers,
    Learner,
    NetworkName,
    NonNegative,
    Positive,
    Share,
    check_batch_size,
    reward_scale,
)


class Rollout(NamedTuple):
    """What happened at each (step, game). Values and rewards have a last axis of seats."""

    views: States
    policies: Floats  # (step, game, 88)
    values: Floats  # the network's
    unaware: Bools  # whether the view lacked a rival's secret turn
    rewards: Floats
    ended: Bools


class AlphaZero(Learner):
    class Settings(Model):
        network: NetworkName = "spaces"
        layers: Layers = (128, 128)
        games: Annotated[Whole, Field(ge=1, le=65_536)] = 512
        horizon: Annotated[Whole, Field(ge=2, le=4096)] = 8
        simulations: Annotated[Whole, Field(ge=2, le=MAX_SIMULATIONS)] = 8
        considered: Annotated[Whole, Field(ge=2, le=MAX_EDGES)] = 8
        c_scale: Positive = 0.4
        temperature: Positive = 1.5
        minibatch: Count = 256
        epochs: Annotated[Whole, Field(ge=1, le=100)] = 2
        learning_rate: Positive = 3e-3
        gamma: Share = 1.0
        td_lambda: Share = 0.8
        value_weight: NonNegative = 10.0
        max_gradient: Positive = 1.0

        @model_validator(mode="after")
        def _fits_in_memory(self) -> Self:
            check_batch_size(self.games, self.horizon)
            return self

    def __init__(self, task: Task) -> None:
        settings, setup = task.settings, GameSetup(task.sheet, task.players)
        self.searching = Searching.model_validate(
            {"reward": task.reward, "reward_scale": reward_scale(task.reward)}
            | settings.model_dump(include={"gamma", "considered", "c_scale", "temperature"})
        )
        layers = settings.layers
        network = build_network(
            settings.network, setup, layers, task.seed, seat_values=True, version=task.version
        )
        super().__init__(task, network)
        self.arena = self.opponents.arena(settings.games)

    def agent(self) -> Agent:
        """The policy without search. Its weights say how to search with it."""
        agent, weights = super().agent(), self.network.weights()
        agent.weights = weights._replace(shape=weights.shape | {"search": dict(self.searching)})
        return agent

    def learn(self, progress: float) -> dict[str, float]:
        self.begin_batch(progress)
        settings, rollout = self.settings, self._play(progress)
        returns = seat_returns(rollout, settings.td_lambda, settings.gamma)
        views = rollout.views.ravel()
        values = rotated(returns.reshape(len(views), -1), views["seat"])
        policies = rollout.policies.reshape(len(views), -1)
        targets = self.network.tensors(policies, values * self.searching.reward_scale)
        samples, logs = (*self.network.prepare(self.setup, views), *targets), []
        with self.fitting():
            for _ in range(settings.epochs):
                for batch in self.minibatches(len(views), settings.minibatch):
                    chosen = self.select(samples, batch)
                    logs.append(self._improve(chosen[:-2], *chosen[-2:]))
        names, means = ("policy_loss", "value_loss", "entropy"), torch.stack(logs).mean(0).tolist()
        return {"steps": len(views), **dict(zip(names, means, strict=True))}

    def _play(self, progress: float) -> Rollout:
        temperature = 1 + (self.settings.temperature - 1) * (1 - progress)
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

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"arena": self.arena.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.arena.load_state_dict(state["arena"])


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
