"""The general network in PyTorch, where it is trained. `compiled` plays with it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ....game.arrays import Floats, Records
from ....game.compiled import kernel
from ....game.compiled.vectors import LANES, load, store
from ....game.setup import GameSetup
from ...weights import Weights
from ..general import KIND
from ..network import Afterstates, outputs_at, values_of_margins
from .compiled import FOR_GROUPS, FOR_HEAD, FOR_SPACES, OUTPUT_SCALE, SHAPES, SUM_SCALE, bounded
from .graphs import (
    INTO_CONTEXT,
    INTO_GROUPS,
    INTO_HEAD,
    INTO_SPACES,
    LISTS,
    MAX_LINKS,
    SUM_OF_GROUPS,
    SUM_OF_SPACES,
    Graphs,
    Link,
    fill_graphs,
)


class GeneralNetwork(nn.Module):
    """Its parameters are those of `compiled.Parameters`."""

    any_sheet = True

    def __init__(self, setup: GameSetup) -> None:
        super().__init__()
        self.setup = setup

        def normal(name: str, deviation: float) -> nn.Parameter:
            return nn.Parameter(deviation * torch.randn(SHAPES[name]))

        self.context, self.head = normal("context", 0.03), normal("head", 0.02)
        self.group, self.space = normal("group", 0.15), normal("space", 0.15)
        self.message, self.sums = normal("message", 0.15), normal("sums", 0.1)
        self.output, self.stage_outputs = normal("output", 0.05), normal("stage_outputs", 0)
        self.stage_biases = normal("stage_biases", 0)
        self.stage_biases.data[:, 1] = 1.5

    def forward(self, afterstates: Afterstates) -> tuple[Tensor, Tensor]:
        """Each afterstate's value, and the size of error in it that counts as 1."""
        batch = len(afterstates.states)
        graphs = Graphs(
            np.empty((LISTS, MAX_LINKS * batch), Link.dtype),
            np.empty(LISTS, np.int64),
            np.empty(batch, np.float32),
            np.empty(batch, np.float32),
            np.empty(batch, np.int64),
            np.empty((2, batch), np.float32),
        )
        fill_graphs(self.setup.sheet_rules, *afterstates, graphs)
        leads, units, stages, bounds = (
            torch.from_numpy(x).to(self.head.device) for x in graphs[2:]
        )
        last_layers = (self.output + self.stage_outputs).flatten(0, 1).flatten(1)
        outputs = nn.functional.linear(self._hidden(graphs), last_layers, self.stage_biases.ravel())
        scales, solo = OUTPUT_SCALE * units, self.setup.players == 1
        to_come, spread = outputs_at(outputs, stages)
        margins = leads + scales * bounded(to_come, *(bounds / scales))
        values = margins if solo else values_of_margins(margins, scales * spread)
        return values, scales if solo else scales.clamp(min=10)  # the chance to win has one scale

    def weights(self) -> Weights:
        return Weights.of(KIND, {"inputs": "graph"}, self)

    def _hidden(self, graphs: Graphs) -> Tensor:
        """The head's hidden layer: (afterstates, HALVES * LANES)."""
        batch, groups, spaces = len(graphs.leads), *graphs.lengths[[SUM_OF_GROUPS, SUM_OF_SPACES]]

        def linked(which: int, targets: int, *sources: Tensor) -> Tensor:
            rows = torch.cat(sources) if len(sources) > 1 else sources[0]
            return _sum_links(rows, graphs.links[which, : graphs.lengths[which]], targets)

        context = [linked(INTO_CONTEXT, batch, table) for table in self.context]
        hidden = linked(INTO_GROUPS, groups, self.group, context[FOR_GROUPS]).relu_()
        messages = hidden @ self.message
        inboxes = linked(INTO_SPACES, spaces, self.space, context[FOR_SPACES], messages)
        sides = linked(SUM_OF_SPACES, 2 * batch, inboxes.relu_()).view(batch, 2 * LANES)
        sums = SUM_SCALE * torch.cat([sides, linked(SUM_OF_GROUPS, batch, messages)], 1)
        halves = [
            torch.addmm(known + linked(INTO_HEAD, batch, table), sums, matrix)
            for known, table, matrix in zip(context[FOR_HEAD:], self.head, self.sums, strict=True)
        ]
        return torch.cat(halves, 1).relu_()


def _sum_links(rows: Tensor, links: Records, targets: int) -> Tensor:
    """(sources, LANES) -> (targets, LANES): a sparse matrix, given as `Link`s, times `rows`."""
    if rows.is_cpu:
        return _SumOfLinks.apply(rows, links, targets)
    target, source, weight = (
        torch.tensor(links[name], device=rows.device) for name in ("target", "source", "weight")
    )
    return rows.new_zeros(targets, LANES).index_add(0, target, weight[:, None] * rows[source])


class _SumOfLinks(torch.autograd.Function):
    """It spares a CPU the array with a row for each link that `index_add` needs."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, links: Records, targets: int) -> Tensor:
        ctx.links, ctx.sources = links, len(rows)
        sums = torch.zeros(targets, LANES)
        _follow(rows.detach().contiguous().numpy(), links, False, sums.numpy())
        return sums

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        sums = torch.zeros(ctx.sources, LANES)
        _follow(gradients[0].contiguous().numpy(), ctx.links, True, sums.numpy())
        return sums, None, None


@kernel
def _follow(rows: Floats, links: Records, backward: bool, sums: Floats) -> None:
    for link in links:
        start, end = (link.target, link.source) if backward else (link.source, link.target)
        store(sums, end, load(sums, end) + link.weight * load(rows, start))
