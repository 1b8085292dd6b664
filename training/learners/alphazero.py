"""Gumbel AlphaZero (Danihelka et al. 2022), with a value for every seat.

Each batch plays `horizon` searched moves in every game. The network is then fitted to the policies
that the search found, and to each seat's returns.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ...agents.base import Agent
from ...agents.contracts import Task
from ...agents.tree.network import TreeSettings, rotated
from ...agents.tree.nodes import MAX_EDGES
from ...agents.tree.search import MAX_SIMULATIONS, search_tree
from ...formats.schema import Whole
from ...game.arrays import Bools, Floats
from ...game.setup import GameSetup
from ...game.state import States
from ...networks.policy.network import evaluating
from . import settings as types
from .collector import reward_scale
from .learner import Learner
from .logs import Diverged
from .rollout import stack_steps


class SearchedMoves(NamedTuple):
    """The moves of one batch, as arrays of (steps, games, ...).

    Attributes:
        views: The state before each move, without what the moving seat cannot see.
        policies: The policy over the 88 actions that the search found.
        values: The network's value for every seat.
        unaware: Whether a rival had made secret marks, which the search could not see.
        rewards: Every seat's reward.
        ended: Whether the game ended before the learner's next move.
    """

    views: States
    policies: Floats
    values: Floats
    unaware: Bools
    rewards: Floats
    ended: Bools


class AlphaZero(Learner):
    """Train a network to predict the results of its own tree search."""

    class Settings(types.RolloutSettings):
        """The keys under `settings`."""

        network: types.NetworkName = "spaces"
        layers: types.Layers = (128, 128)
        network_settings: types.NetworkSettings = Field(default_factory=dict)
        games: types.Games = Field(512, le=65_536)
        horizon: types.Horizon = Field(8, ge=2, le=4096)
        simulations: Whole = Field(
            8, ge=2, le=MAX_SIMULATIONS, description="Simulations for each move."
        )
        considered: Whole = Field(
            8, ge=2, le=MAX_EDGES, description="The most first moves that the search tries."
        )
        c_scale: types.Positive = Field(
            0.4,
            description="The search counts a win, or ten points, as `(50 + visits) * c_scale` "
            "logits, where `visits` is the count of the most visited action.",
        )
        temperature: types.Positive = Field(
            1.5,
            description="The divisor of the logits in the search, which keeps it exploring. "
            "It moves linearly to 1 during training.",
        )
        minibatch: types.Minibatch = 256
        epochs: types.Epochs = 2
        optimiser: types.Optimiser = "adam"
        learning_rate: types.LearningRate = 3e-3
        gamma: types.Gamma = 1.0
        td_lambda: types.TdLambda = 0.8
        value_weight: types.ValueWeight = 10.0
        max_gradient: types.MaxGradient = 1.0

    values_every_seat = True
    tree: TreeSettings

    def __init__(self, task: Task) -> None:
        self.tree = TreeSettings.model_validate(
            {"reward": task.reward, "reward_scale": reward_scale(task.reward)}
            | task.settings.model_dump(include={"gamma", "considered", "c_scale", "temperature"})
        )
        super().__init__(task)

    def agent(self, network: Any = None) -> Agent:
        """Return the policy without a search. Its weights record how to search with it."""
        weights = (agent := super().agent(network)).weights
        agent.weights = weights._replace(arguments=weights.arguments | {"search": dict(self.tree)})
        return agent

    def _positions_per_batch(self) -> float:
        settings = self.settings
        return settings.games * settings.horizon * (1 + settings.simulations + settings.epochs)

    def learn_batch(self) -> None:
        with evaluating(self.network):
            settings, moves = self.settings, self._play()
        returns = seat_returns(moves, settings.td_lambda, settings.gamma)
        views = moves.views.ravel()
        values = rotated(returns.reshape(len(views), -1), views["seat"])
        policies = moves.policies.reshape(len(views), -1)
        targets = self.network.tensors(policies, values * self.tree.reward_scale)
        samples = *self.network.prepare(self.setup, views), *targets
        for rows in self._shuffled(len(views)):
            index = self.to_device(rows)
            chosen = [each.index_select(0, index) for each in samples]
            self._improve(chosen[:-2], *chosen[-2:])

    def _play(self) -> SearchedMoves:
        """Search and make `horizon` moves in every game. A large batch ends with the budget."""
        arena, settings, steps = self._collector, self.settings, []
        options = self.tree.options(settings.simulations, self.setup.players)
        for step in range(1, arena.horizon(settings.horizon) + 1):
            views, key = arena.games.views(arena.rows), int(self.rng.integers(2**63))
            found = search_tree(self.setup, views, self._evaluate, options, key, explore=self.rng)
            if not (np.isfinite(found.policies).all() and np.isfinite(found.raw_values).all()):
                raise Diverged("the network's output is not finite")
            unaware = views["waiting"] != arena.games.states["waiting"]
            rewards, ended = arena.play(arena.rows, found.actions)
            arena.restart(np.flatnonzero(ended))
            steps.append((views, found.policies, found.raw_values, unaware, rewards, ended))
            if self._has_large_batches and self.task.should_stop(step * settings.games):
                break
        return SearchedMoves(*stack_steps(steps))

    def _evaluate(self, setup: GameSetup, views: States) -> tuple[Floats, Floats]:
        """Return the network's logits and values for one simulation of the search."""
        self._abandon_if_stopped()
        temperature = 1 + (self.settings.temperature - 1) * (1 - self.progress)
        evaluate = partial(self.tree.evaluator(self.network, temperature), setup)
        logits, values = zip(*self._backend.map(self.network, evaluate, views), strict=True)
        return np.concatenate(logits), np.concatenate(values)

    def _improve(self, inputs: list[Tensor], policies: Tensor, returns: Tensor) -> None:
        logits, values, *_ = self._backend.forward(self.network, inputs)
        log_probs = logits.log_softmax(1)
        policy_loss = -(policies * log_probs).sum(1).mean()
        value_loss = (values - returns).square().mean()
        loss = policy_loss + self.settings.value_weight * value_loss
        with torch.no_grad():
            entropy = -(logits.softmax(1) * log_probs).sum(1).mean()
        metrics = {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}
        self.minimise((loss, metrics))


def seat_returns(moves: SearchedMoves, td_lambda: float, gamma: float) -> Floats:
    """Return the TD(lambda) target for every seat's value.

    `gamma` discounts a seat's return at each of its later decisions. A value computed without a
    rival's secret marks says nothing about them, so earlier targets skip it and use the next one.
    """
    returns = moves.values.copy()
    later, seats = returns[-1], np.arange(returns.shape[2])
    for step in reversed(range(len(returns) - 1)):
        discounts = np.where(moves.views["seat"][step + 1, :, None] == seats, gamma, 1.0)
        played = moves.rewards[step] + ~moves.ended[step, :, None] * discounts * later
        mixed = returns[step] + td_lambda * (played - returns[step])
        returns[step], later = played, np.where(moves.unaware[step, :, None], played, mixed)
    return returns
