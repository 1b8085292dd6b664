"""The value network for one sheet, in PyTorch for training. `learnt` is its kernel."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...game.arrays import Floats, Ints
from ...game.compiled import kernel, vectorised
from ...game.compiled_sheets import Rules
from ...game.setup import GameSetup
from ...game.state import States
from ..compiled_layers import Backward, as_array, compiled_layer
from ..weights import Weights
from .learnt import POINT_SCALE, sum_rows
from .objective import PER_POINT, PER_WIN
from .patterns import PatternTables, describe, pattern_tables
from .stages import LAST_STAGE, STAGES


class Afterstates(NamedTuple):
    """A batch of afterstates. Each has its round's first state, a seat and a board of marks."""

    states: States
    seats: Ints
    fresh: Ints

    def take(self, rows: Ints) -> "Afterstates":
        return Afterstates(self.states.take(rows), self.seats[rows], self.fresh[rows])


class ValueNetwork(nn.Module):
    """A network with one hidden layer over the features of `patterns`, and a head for each stage.

    It predicts how much the margin will still change, and the spread of that change. Together,
    the two give the chance to win.
    """

    def __init__(self, setup: GameSetup, width: int) -> None:
        super().__init__()
        self.rules, self.tables = setup.rules, pattern_tables(setup)[0]
        self.solo = setup.players == 1
        self.rows = nn.Parameter(0.01 * torch.randn(int(self.tables["size"]), width))
        self.lead = nn.Parameter(0.05 * torch.randn(width))
        self.head = nn.Parameter(0.05 * torch.randn(2, width + 1))
        self.stage_heads = nn.Parameter(torch.zeros(STAGES, 2, width + 1))  # Added to `head`.
        self.head.data[1, width] = 1.5

    def forward(self, afterstates: Afterstates) -> tuple[Tensor, Tensor | float]:
        """Return each afterstate's value, and the scale by which the loss divides its error."""
        batch = len(afterstates.states)
        inputs = (
            np.empty((batch, self.tables["active"]), np.int32),
            np.empty(batch, np.float32),
            np.empty(batch, np.int64),
        )
        _describe_all(self.rules, self.tables, afterstates, *inputs)
        features, leads, stages = (torch.from_numpy(x).to(self.rows.device) for x in inputs)
        hidden = sum_of_rows(self.rows, features)
        if not self.solo:
            hidden = torch.addr(hidden, leads / POINT_SCALE, self.lead)
        heads = (self.head + self.stage_heads).flatten(0, 1)
        outputs = nn.functional.linear(hidden.relu(), heads[:, :-1], heads[:, -1])
        to_come, spread = outputs_at(POINT_SCALE * outputs, stages)
        if self.solo:
            return leads + to_come * (stages != LAST_STAGE), POINT_SCALE
        return values_of_margins(leads + to_come, spread), POINT_SCALE

    def weights(self) -> Weights:
        """Return a copy of the weights, as a checkpoint stores them."""
        return Weights.of("values", {"width": len(self.lead)}, self)


def outputs_at(outputs: Tensor, stages: Tensor) -> tuple[Tensor, ...]:
    """Pick each sample's margin to come and its spread from `outputs` (batch, 2 * STAGES)."""
    return outputs.gather(1, torch.stack([2 * stages, 2 * stages + 1], 1)).unbind(1)


def values_of_margins(margins: Tensor, spreads: Tensor) -> Tensor:
    """Compute `objective.value_of_margin` for a batch of tensors."""
    chances = 0.5 + 0.5 * margins * torch.rsqrt(margins**2 + spreads**2 + 1)
    return PER_WIN * chances + PER_POINT * margins


@kernel
def _describe_all(
    rules: Rules,
    tables: PatternTables,
    batch: Afterstates,
    features: Ints,
    leads: Floats,
    stages: Ints,
) -> None:
    for index in range(len(features)):
        state, seat, fresh = batch.states[index], batch.seats[index], batch.fresh[index]
        leads[index], stages[index] = describe(rules, tables, state, seat, fresh, features[index])


def sum_of_rows(rows: Tensor, features: Tensor) -> Tensor:
    """Compute `embedding_bag`'s sums, without the sort that slows its backward pass on a CPU."""
    if not rows.is_cpu:
        return nn.functional.embedding_bag(features, rows, mode="sum")

    def forward(rows: Tensor) -> tuple[Tensor, Backward]:
        hidden = np.empty((len(features), rows.shape[1]), np.float32)
        _gather(as_array(rows), features.numpy(), hidden)
        return torch.from_numpy(hidden), backward

    def backward(gradient: Tensor) -> tuple[Tensor]:
        of_rows = np.zeros(rows.shape, np.float32)
        _scatter(as_array(gradient), features.numpy(), of_rows)
        return (torch.from_numpy(of_rows),)

    return compiled_layer(forward, rows)


@vectorised
def _gather(rows: Floats, features: Ints, hidden: Floats) -> None:
    for sample in range(len(features)):
        sum_rows(rows, features[sample], hidden[sample])


@vectorised
def _scatter(hidden: Floats, features: Ints, rows: Floats) -> None:
    for sample in range(len(features)):
        for feature in features[sample]:
            for unit in range(rows.shape[1]):
                rows[feature, unit] += hidden[sample, unit]
