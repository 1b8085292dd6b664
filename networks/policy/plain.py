"""The network `plain`: a multi-layer perceptron that knows nothing of the game."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ...game.arrays import Ints
from ...game.observations.parts import CHANGING, NUMBER_BITS, OBSERVATION_PARTS, SIZES
from ...game.observations.printed import printed
from ...game.setup import GameSetup
from ...game.state import ACTIONS
from .network import Inputs, ObservationNetwork
from .sparse import SparseLinear, masked_logits, sparse_linear


class PlainNetwork(ObservationNetwork):
    """A stack of ReLU layers for one sheet, with one head for the logits and one for the values."""

    kind = "plain"
    fewest_rows_for_a_thread = 800
    observation_size = SIZES[0]
    inputs: Tensor

    def __init__(self, setup: GameSetup, layers: tuple[int, ...], values: int) -> None:
        super().__init__(values, layers=list(layers))
        self.layers = layers
        self.body = nn.Sequential(self._first_layer(setup, layers[0]), self._activation(layers[0]))
        for before, after in pairwise(layers):
            self.body.extend([_linear(before, after, gain=2**0.5), self._activation(after)])
        self.logits = _linear(layers[-1], ACTIONS, gain=0.01)
        self.value = _linear(layers[-1], values, gain=1.0)

    def select(self, observations: Tensor) -> Tensor:
        """Return the inputs of `body`: the observations' entries that can change."""
        columns = self.inputs.expand(len(observations), -1)
        return observations.gather(1, columns)  # Five times as fast as index_select.

    def inputs_for(self, observations: Tensor, legal: Tensor, extent: tuple[int, int]) -> Inputs:
        return self.select(observations), legal

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        inputs, legal = prepared
        hidden = self.body(inputs)
        return masked_logits(self.logits, hidden, legal), self.value(hidden)

    def _first_layer(self, setup: GameSetup, width: int) -> nn.Module:
        self.register_buffer("inputs", torch.from_numpy(live_inputs(setup)), persistent=False)
        return _linear(len(self.inputs), width, gain=2**0.5, layer=_FromBits)

    def _activation(self, width: int) -> nn.Module:
        return nn.ReLU(inplace=True)


class PlainNetworkV1(PlainNetwork):
    """The plain network for version 1 observations, which can play any sheet.

    Inputs that are 1 on most training sheets, such as the dice's faces, are inverted, so that most
    inputs are 0. That is faster, and keeps a hundred constant inputs from swamping the others.
    Each layer is normalised, which speeds learning up markedly when the sheet keeps changing.
    """

    kind = "plain-v1"
    observation_size = SIZES[1]
    usual: Tensor  # 1 for each inverted input.

    def select(self, observations: Tensor) -> Tensor:
        """Return the inputs of `body`: whole observations, with some entries inverted."""
        return observations.to(torch.int8) ^ self.usual

    def _first_layer(self, setup: GameSetup, width: int) -> nn.Module:
        usual = printed(setup).mean(axis=0) > 0.5
        self.register_buffer("usual", torch.from_numpy(usual).to(torch.int8))
        return SparseLinear(SIZES[1], width, std=0.05)

    def _activation(self, width: int) -> nn.Module:
        return nn.Sequential(nn.LayerNorm(width), nn.ReLU(inplace=True))


class _FromBits(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return sparse_linear(input.to(torch.int8), self.weight.T, self.bias)


def live_inputs(setup: GameSetup) -> Ints:
    """Return the indices of the observation's entries that can change in a game of this setup.

    Stored weights depend on this choice, so it must stay as it is.
    """
    live = np.arange(SIZES[0]) < CHANGING
    # Views into `live`.
    part = {name: place.of(live) for name, place in OBSERVATION_PARTS.items()}
    spaces, hives = (OBSERVATION_PARTS[name].of(printed(setup)[0]) for name in ("spaces", "hives"))
    players, size, rules = setup.players, setup.sheet.size, setup.rules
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


def _linear(
    inputs: int, outputs: int, gain: float, layer: type[nn.Linear] = nn.Linear
) -> nn.Linear:
    made = layer(inputs, outputs)
    nn.init.orthogonal_(made.weight, gain)
    nn.init.zeros_(made.bias)
    return made
