"""The agent that plays by a PyTorch network's logits."""

from typing import Self

import numpy as np
import torch

from ..game.arrays import Ints
from ..game.setup import GameSetup
from ..game.state import States
from ..networks.building import restore_network
from ..networks.policy.network import MASKED_LOGIT
from ..networks.torch_scope import torch_scope
from ..networks.weights import Weights
from .base import Agent, choice_generator
from .threads import playing


class PolicyAgent(Agent):
    """An agent that plays the action with the highest logit, or draws one if `sample` is set.

    The agent has its own copy of the weights. Its seed fixes the draws, and also any noise that a
    user's network takes from the global generators.
    """

    stateless = False  # A network calls PyTorch so often that threads would wait for each other.

    _device = "cpu"

    def __init__(
        self,
        name: str,
        setup: GameSetup,
        weights: Weights,
        sample: bool = False,
        seed: int | None = 0,
    ) -> None:
        super().__init__(name, setup)
        self.network, self.sample = restore_network(weights, setup, name), sample
        self.weights, self.any_sheet = weights, weights.any_sheet
        self._may_be_noisy = weights.facts.is_users
        self.reseed(seed)

    @property
    def wants_large_batches(self) -> bool:
        return not (self.sample or self._may_be_noisy)

    def reseed(self, seed: int | None) -> None:
        self._rng = choice_generator(seed)

    def seeded_copy(self, seed: int) -> Self:
        return super().seeded_copy(seed) if self.sample or self._may_be_noisy else self

    def run_on(self, device: str) -> Self:
        self.network, self._device = self.network.to(device), device
        return self

    def choose(self, views: States) -> Ints:
        noise_seed = int(self._rng.integers(2**63)) if self._may_be_noisy else None
        with playing(), torch_scope(noise_seed, self._device), torch.inference_mode():
            logits = self.network(*self.network.prepare(self.setup, views))[0].cpu().numpy()
        legal, logits = logits != MASKED_LOGIT, np.nan_to_num(logits)
        if self.sample:
            logits = logits + self._rng.gumbel(size=logits.shape)
        return np.where(legal, logits, -np.inf).argmax(axis=1)
