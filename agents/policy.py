"""Agents that play by a PyTorch network's score for each action."""

from typing import Self

import numpy as np
import torch

from ..formats.errors import InputError
from ..game.arrays import Ints
from ..game.deals import Stream, draw_keys
from ..game.setup import GameSetup
from ..game.state import States
from ..networks.building import build_network, load_weights
from ..networks.policy.network import MASKED_LOGIT, PolicyNetwork
from ..networks.weights import Weights
from .base import Agent


class PolicyAgent(Agent):
    """Plays the most likely action, or with `sample` draws one."""

    stateless = False  # torch has its own threads

    def __init__(self, name: str, setup: GameSetup, network: PolicyNetwork, sample: bool) -> None:
        super().__init__(name, setup)
        self.network, self.sample = network, sample
        self.weights, self.any_sheet = network.weights(), network.any_sheet

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(draw_keys(seed, Stream.CHOICES, 1))

    def seeded_copy(self, seed: int) -> Self:
        return super().seeded_copy(seed) if self.sample else self

    @torch.inference_mode()
    def choose(self, views: States) -> Ints:
        logits = self.network(*self.network.prepare(self.setup, views))[0].numpy()
        legal, logits = logits != MASKED_LOGIT, np.nan_to_num(logits)
        if self.sample:
            logits = logits + self._rng.gumbel(size=logits.shape)
        return np.where(legal, logits, -np.inf).argmax(axis=1)


def policy_agent(
    name: str, setup: GameSetup, weights: Weights, sample: bool = False, seed: int | None = None
) -> PolicyAgent:
    """An agent with its own copy of the weights, on the CPU."""
    layers, seat_values = weights.shape.get("layers"), bool(weights.shape.get("seat_values"))
    try:
        network = build_network(
            weights.kind, setup, layers, seat_values=seat_values, version=int(weights.any_sheet)
        )
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    load_weights(network, weights, name)
    agent = PolicyAgent(name, setup, network, sample)
    agent.reseed(seed)
    return agent
