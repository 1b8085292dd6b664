"""A policy network as the evaluator of the tree search. Imports PyTorch."""

from functools import partial
from typing import Literal

import numpy as np
import torch
from pydantic import Field

from ...formats.documents import Document
from ...formats.schema import Model, Whole, validate
from ...game.arrays import Floats, Ints
from ...game.scoring import reward_code
from ...game.setup import GameSetup
from ...game.state import States
from ...networks.building import restore_network
from ...networks.policy.network import PolicyNetwork
from ...networks.torch_scope import torch_scope
from ...networks.weights import Weights
from ..threads import playing
from .agent import TreeAgent
from .nodes import MAX_EDGES, Options
from .search import Evaluator


class TreeSettings(Model):
    """How a network searched in training, as its checkpoint stores it."""

    reward: Literal["win", "margin", "score"] = Field(
        description="The reward that the search maximises."
    )
    reward_scale: float = Field(gt=0, description="The scale of values relative to returns.")
    gamma: float = Field(ge=0, le=1, description="The discount for each of a seat's decisions.")
    considered: Whole = Field(ge=2, le=MAX_EDGES, description="The most actions tried at the root.")
    c_scale: float = Field(gt=0, description="The factor from the network's values to logits.")
    temperature: float = Field(gt=0, description="The divisor of the network's logits.")

    def options(self, simulations: int, players: int) -> Options:
        c_scale, reward = self.c_scale * self.reward_scale, reward_code(self.reward, players)
        return Options(simulations, self.considered, c_scale, reward, self.gamma)

    def evaluator(self, network: PolicyNetwork, temperature: float) -> Evaluator:
        """Return an evaluator that uses `network`, and divides its logits by `temperature`."""
        return partial(_evaluate, network, temperature, self.reward_scale)


class _NetworkTreeAgent(TreeAgent):
    """An agent that searches in `torch_scope`, so the caller's PyTorch state changes no move."""

    stateless = False  # PyTorch has threads of its own.
    may_be_noisy = False  # A user's network may draw random numbers, which the seed must fix.

    def choose(self, views: States) -> Ints:
        with playing(), torch_scope(self._key if self.may_be_noisy else None):
            return super().choose(views)


def searching_agent(
    name: str, setup: GameSetup, weights: Weights, simulations: int, seed: int | None
) -> TreeAgent:
    """Return an agent that searches with the network in `weights`, as it did in training."""
    settings = validate(TreeSettings, Document(weights.arguments["search"], name))
    evaluate = settings.evaluator(restore_network(weights, setup, name), settings.temperature)
    options = settings.options(simulations, setup.players)
    agent = _NetworkTreeAgent(name, setup, evaluate, options, seed)
    agent.any_sheet, agent.may_be_noisy = weights.any_sheet, weights.facts.is_users
    return agent


def rotated(values: Floats, seats: Ints) -> Floats:
    """Rotate each row of `values`, of shape (n, P), so that its entry at `seats` comes first."""
    players = values.shape[1]
    return np.take_along_axis(values, (seats[:, None] + np.arange(players)) % players, axis=1)


@torch.inference_mode()
def _evaluate(
    network: PolicyNetwork, temperature: float, reward_scale: float, setup: GameSetup, views: States
) -> tuple[Floats, Floats]:
    """Return the network's logits, and its values as returns in the order of the seats."""
    logits, values = (out.cpu().numpy() for out in network(*network.prepare(setup, views))[:2])
    return logits / temperature, rotated(values, -views["seat"]) / reward_scale
