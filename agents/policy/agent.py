"""Agents that play by a PyTorch network's score for each action."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ...envs.arrays import Ints
from ...envs.game.deals import Stream, draw_keys
from ...envs.game.setting import Setting
from ...envs.game.state import States
from ...envs.observations.encoding import observe
from ...formats.errors import InputError, one_of
from ..base import Agent
from ..checkpoint import Weights

ILLEGAL = -1e9  # the logit of an illegal action: finite, so that entropies and gradients are too
MAX_LAYERS, MAX_WIDTH = 8, 2048
NETWORKS = {"spaces": "spaces.SpaceNetwork", "plain": "plain.PlainNetwork"}
_SEEDING = threading.RLock()


class PolicyNetwork(nn.Module):
    """A network built as `Network(setting, layers)`, which reads observations and nothing else."""

    kind: str

    def __init__(self, setting: Setting, layers: tuple[int, ...]) -> None:
        super().__init__()
        self.layers = tuple(layers)

    def prepare(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, ...]:
        """All the work that involves no weights, from int8 (batch, size) and (batch, 88).

        Each result has the batch as its first dimension, so a learner can store and shuffle them.
        """
        raise NotImplementedError

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, 88) logits, `ILLEGAL` where masked, and (batch,) values for the mover."""
        raise NotImplementedError

    def weights(self) -> Weights:
        return Weights.of(self.kind, {"layers": list(self.layers)}, self)


class PolicyAgent(Agent):
    """Plays the most likely action, or with `sample` draws one."""

    stateless = False  # torch has its own threads

    def __init__(self, name: str, setting: Setting, network: PolicyNetwork, sample: bool) -> None:
        super().__init__(name, setting)
        self.network, self.sample = network, sample
        self.weights = network.weights()

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(draw_keys(seed, Stream.CHOICES, 1))

    def seeded_copy(self, seed: int) -> Self:
        return super().seeded_copy(seed) if self.sample else self

    @torch.inference_mode()
    def choose(self, views: States) -> Ints:
        observations, masks = observe(self.setting, views)
        prepared = self.network.prepare(torch.from_numpy(observations), torch.from_numpy(masks))
        logits = np.nan_to_num(self.network(*prepared)[0].numpy())
        if self.sample:
            logits = logits + self._rng.gumbel(size=logits.shape)
        return np.where(masks, logits, -np.inf).argmax(axis=1)


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed torch's global generators of the CPU and `device` for a block, then put them back.

    All threads share those generators, so only one at a time is in such a block.
    """
    on = torch.device(device)
    gpus = [] if on.type == "cpu" else [on]
    with _SEEDING, torch.random.fork_rng(gpus, device_type=on.type):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            state = torch.Generator(gpu).manual_seed(seed).get_state()
            torch.get_device_module(gpu).set_rng_state(state, gpu)
        yield


def build_network(kind: str, setting: Setting, layers: Any, seed: int = 0) -> PolicyNetwork:
    """A new network, initialised from `seed`."""
    sizes = layers if isinstance(layers, list | tuple) else ()
    valid = all(type(size) is int and 1 <= size <= MAX_WIDTH for size in sizes)
    if not (valid and 1 <= len(sizes) <= MAX_LAYERS):
        raise InputError(f"layers must be 1 to {MAX_LAYERS} widths from 1 to {MAX_WIDTH}")
    module, name = NETWORKS[one_of("kind of network", kind, NETWORKS)].split(".")
    with seeded(seed):
        return getattr(importlib.import_module(f".{module}", __package__), name)(setting, sizes)


def load_weights(network: Any, weights: Weights, source: str) -> None:
    """Copy stored weights into one of our networks, if they fit it."""
    own = network.weights()
    wanted, given = ({name: a.shape for name, a in w.arrays.items()} for w in (own, weights))
    if wanted != given:
        raise InputError(f"{source}: its weights ({weights}) do not fit the network ({own})")
    network.load_state_dict({name: torch.tensor(a) for name, a in weights.arrays.items()})


def policy_agent(
    name: str, setting: Setting, weights: Weights, sample: bool = False, seed: int | None = None
) -> PolicyAgent:
    """An agent with its own copy of the weights, on the CPU."""
    try:
        network = build_network(weights.kind, setting, weights.shape.get("layers"))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    load_weights(network, weights, name)
    agent = PolicyAgent(name, setting, network, sample)
    agent.reseed(seed)
    return agent
