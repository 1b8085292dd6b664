"""The afterstate value network in PyTorch, where it is trained. `learnt` plays with it."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...game.arrays import Floats, Ints
from ...game.compiled import kernel, vectorised
from ...game.compiled_sheets import Rules
from ...game.setup import GameSetup
from ...game.state import States
from ..weights import Weights
from .learnt import PER_POINT, PER_WIN, POINT_SCALE, sum_rows
from .patterns import LAST_STAGE, STAGES, Layout, describe, layout_for


class Afterstates(NamedTuple):
    """A batch: the state at the start of each one's round, its seat, and its board of new marks."""

    states: States
    seats: Ints
    fresh: Ints

    def take(self, rows: Ints) -> "Afterstates":
        return Afterstates(self.states.take(rows), self.seats[rows], self.fresh[rows])


class ValueNetwork(nn.Module):
    """One hidden layer over the features of `patterns`, and a last layer for each stage.

    It predicts the margin still to come and its spread. The two give the chance to win.
    """

    any_sheet = False

    def __init__(self, setup: GameSetup, width: int) -> None:
        super().__init__()
        self.rules, self.layout = setup.rules, layout_for(setup)[0]
        self.solo = setup.players == 1
        self.rows = nn.Parameter(0.01 * torch.randn(int(self.layout["size"]), width))
        self.lead = nn.Parameter(0.05 * torch.randn(width))
        self.head = nn.Parameter(0.05 * torch.randn(2, width + 1))
        self.stage_heads = nn.Parameter(torch.zeros(STAGES, 2, width + 1))  # added to `head`
        self.head.data[1, width] = 1.5

    def forward(self, afterstates: Afterstates) -> tuple[Tensor, Tensor | float]:
        """Each afterstate's value, and the size of error in it that counts as 1."""
        batch = len(afterstates.states)
        inputs = (
            np.empty((batch, self.layout["active"]), np.int32),
            np.empty(batch, np.float32),
            np.empty(batch, np.int64),
        )
        _describe_all(self.rules, self.layout, afterstates, *inputs)
        features, leads, stages = (torch.from_numpy(x).to(self.rows.device) for x in inputs)
        if features.is_cpu:
            hidden = _SumOfRows.apply(self.rows, features)
        else:
            hidden = nn.functional.embedding_bag(features, self.rows, mode="sum")
        if not self.solo:
            hidden = torch.addr(hidden, leads / POINT_SCALE, self.lead)
        heads = (self.head + self.stage_heads).flatten(0, 1)
        outputs = nn.functional.linear(hidden.relu(), heads[:, :-1], heads[:, -1])
        to_come, spread = outputs_at(POINT_SCALE * outputs, stages)
        if self.solo:
            return leads + to_come * (stages != LAST_STAGE), POINT_SCALE
        return values_of_margins(leads + to_come, spread), POINT_SCALE

    def weights(self) -> Weights:
        return Weights.of("values", {"width": len(self.lead)}, self)


def outputs_at(outputs: Tensor, stages: Tensor) -> tuple[Tensor, ...]:
    """(batch, 2 * STAGES) -> the margin to come and its spread, each by its stage's last layer."""
    return outputs.gather(1, torch.stack([2 * stages, 2 * stages + 1], 1)).unbind(1)


def values_of_margins(margins: Tensor, spreads: Tensor) -> Tensor:
    """`learnt.value_of_margin` for a batch."""
    chances = 0.5 + 0.5 * margins * torch.rsqrt(margins**2 + spreads**2 + 1)
    return PER_WIN * chances + PER_POINT * margins


@kernel
def _describe_all(
    rules: Rules, layout: Layout, batch: Afterstates, features: Ints, leads: Floats, stages: Ints
) -> None:
    for index in range(len(features)):
        state, seat, fresh = batch.states[index], batch.seats[index], batch.fresh[index]
        leads[index], stages[index] = describe(rules, layout, state, seat, fresh, features[index])


class _SumOfRows(torch.autograd.Function):
    """`embedding_bag`, without the sort that makes its backward pass slow on a CPU."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, features: Tensor) -> Tensor:
        ctx.features, ctx.shape = features.numpy(), rows.shape
        hidden = np.empty((len(features), rows.shape[1]), np.float32)
        _gather(rows.detach().numpy(), ctx.features, hidden)
        return torch.from_numpy(hidden)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        rows = np.zeros(ctx.shape, np.float32)
        _scatter(gradients[0].contiguous().numpy(), ctx.features, rows)
        return torch.from_numpy(rows), None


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
