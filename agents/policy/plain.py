"""A network that knows nothing of the game: the observation in, 88 free logits and a value out."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ...envs.arrays import Ints
from ...envs.game.setting import Setting
from ...envs.game.state import ACTIONS
from ...envs.observations.parts import CHANGING, NUMBER_BITS, OBSERVATION_PARTS, SIZES
from ...envs.observations.printed import printed_as
from .agent import ILLEGAL, PolicyNetwork


class PlainNetwork(PolicyNetwork):
    """ReLU layers with two heads. `ppo-plain`, `dqn` and `sb3` all train this one."""

    kind = "plain"
    inputs: Tensor

    def __init__(self, setting: Setting, layers: tuple[int, ...]) -> None:
        super().__init__(setting, layers)
        self.register_buffer("inputs", torch.from_numpy(live_inputs(setting)), persistent=False)
        self.body = nn.Sequential()
        for before, after in pairwise((len(self.inputs), *layers)):
            self.body.extend([_linear(before, after, gain=2**0.5), nn.ReLU()])
        self.logits = _linear(layers[-1], ACTIONS, gain=0.01)
        self.value = _linear(layers[-1], 1, gain=1.0)

    def select(self, observations: Tensor) -> Tensor:
        columns = self.inputs.expand(len(observations), -1)
        return observations.gather(1, columns)  # five times as fast as index_select

    def prepare(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, ...]:
        return self.select(observations), masks.bool()

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        inputs, legal = prepared
        hidden = self.body(inputs.float())
        return torch.where(legal, self.logits(hidden), ILLEGAL), self.value(hidden)[:, 0]


def live_inputs(setting: Setting) -> Ints:
    """The indices of the observation without what is printed, or has no use in this setting.

    Stored weights depend on this choice.
    """
    live = np.arange(SIZES[0]) < CHANGING
    part = {name: place.of(live) for name, place in OBSERVATION_PARTS.items()}  # views
    spaces, hives = (
        OBSERVATION_PARTS[name].of(printed_as(setting, 0)[0]) for name in ("spaces", "hives")
    )
    players, size, rules = setting.players, setting.sheet.size, setting.rules
    for name in ("marks", "sides", "large", "small", "drafted", "lines"):
        part[name][players:] = False
    for name in ("seat", "active", "to_move"):
        part[name][players if players > 1 else 0 :] = False
    for name in ("marks", "fresh", "targets"):
        part[name] &= spaces == 1
    part["blocked"] &= (hives == 1) & (players > 1)
    for name in ("numbers", "xs", "on_table"):
        part[name][players + 2 :] = False
    part["numbers"][:, size + 1 :] = part["drafted"][:, players + 2 :] = False
    part["large"][:, rules["goals"] :] = part["small"][:, rules["goals"] :] = False
    part["lines"][..., size:] = False
    part["round"] &= (1 << np.arange(NUMBER_BITS)) <= rules["rounds"]
    part["rounds_left"][rules["rounds"] - 1 :] = False
    return np.flatnonzero(live)


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer
