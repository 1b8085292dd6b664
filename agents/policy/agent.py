"""Agents that play by a PyTorch network's score for each action."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch

from ...envs.arrays import Ints
from ...envs.game.deals import Stream, draw_keys
from ...envs.game.setting import Setting
from ...envs.game.state import States
from ...formats.errors import InputError, one_of
from ..base import Agent
from ..checkpoint import Weights
from ..plugins import names_code
from .network import ILLEGAL, PolicyNetwork
from .users import UserNetwork

MAX_LAYERS, MAX_WIDTH = 8, 2048
NETWORKS = ("spaces", "plain")  # as configs name them. Each has a kind for each version
_KINDS = {
    "spaces": "spaces.SpaceNetwork",
    "plain": "plain.PlainNetwork",
    "spaces-v1": "spaces_v1.SpaceNetworkV1",
    "plain-v1": "plain.PlainNetworkV1",
}
_SEEDING = threading.RLock()


class PolicyAgent(Agent):
    """Plays the most likely action, or with `sample` draws one."""

    stateless = False  # torch has its own threads

    def __init__(self, name: str, setting: Setting, network: PolicyNetwork, sample: bool) -> None:
        super().__init__(name, setting)
        self.network, self.sample = network, sample
        self.weights, self.any_sheet = network.weights(), setting.version == 1

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(draw_keys(seed, Stream.CHOICES, 1))

    def seeded_copy(self, seed: int) -> Self:
        return super().seeded_copy(seed) if self.sample else self

    @torch.inference_mode()
    def choose(self, views: States) -> Ints:
        logits = self.network(*self.network.prepare(self.setting, views))[0].numpy()
        legal, logits = logits != ILLEGAL, np.nan_to_num(logits)
        if self.sample:
            logits = logits + self._rng.gumbel(size=logits.shape)
        return np.where(legal, logits, -np.inf).argmax(axis=1)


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


def build_network(
    kind: str, setting: Setting, layers: Any, seed: int = 0, seat_values: bool = False
) -> PolicyNetwork:
    """A new network, initialised from `seed`. If `setting` is of version 1, it plays any sheet.

    It gives a value for the mover, or with `seat_values` for every seat, as a user's always does.
    """
    if names_code(kind):
        with seeded(seed):
            return UserNetwork(kind, setting)
    sizes = layers if isinstance(layers, list | tuple) else ()
    valid = all(type(size) is int and 1 <= size <= MAX_WIDTH for size in sizes)
    if not (valid and 1 <= len(sizes) <= MAX_LAYERS):
        raise InputError(f"layers must be 1 to {MAX_LAYERS} widths from 1 to {MAX_WIDTH}")
    kind = f"{kind}-v1" if kind in NETWORKS and setting.version == 1 else kind
    module, name = _KINDS[one_of("kind of network", kind, _KINDS)].split(".")
    network = getattr(importlib.import_module(f".{module}", __package__), name)
    with seeded(seed):
        return network(setting, sizes, setting.players if seat_values else 1)


def load_weights(network: Any, weights: Weights, source: str) -> None:
    """Copy stored weights into one of our networks, if they fit it."""
    own = network.weights()
    wanted, given = ({name: a.shape for name, a in w.arrays.items()} for w in (own, weights))
    if wanted != given or own.kind != weights.kind:
        raise InputError(f"{source}: its weights ({weights}) do not fit the network ({own})")
    network.load_state_dict({name: torch.tensor(a) for name, a in weights.arrays.items()})


def policy_agent(
    name: str, setting: Setting, weights: Weights, sample: bool = False, seed: int | None = None
) -> PolicyAgent:
    """An agent with its own copy of the weights, on the CPU."""
    layers, seat_values = weights.shape.get("layers"), bool(weights.shape.get("seat_values"))
    try:
        network = build_network(weights.kind, setting, layers, seat_values=seat_values)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    load_weights(network, weights, name)
    agent = PolicyAgent(name, setting, network, sample)
    agent.reseed(seed)
    return agent
