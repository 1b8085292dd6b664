"""The value network for any sheet, in PyTorch for training. `compiled` is its kernel."""

import numpy as np
import torch
from torch import Tensor, nn

from ....game.arrays import Floats, Records
from ....game.compiled import kernel
from ....game.compiled.vectors import LANES, load, store
from ....game.setup import GameSetup
from ...compiled_layers import as_array, compiled_layer
from ...weights import Weights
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
    """A graph network over spaces and groups. `compiled.Parameters` lists its weights."""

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
        """Return each afterstate's value, and the scale by which the loss divides its error."""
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
        # The chance to win does not shrink with a sheet's points, so its scale has a floor.
        return values, scales if solo else scales.clamp(min=10)

    def weights(self) -> Weights:
        """Return a copy of the weights, as a checkpoint stores them."""
        return Weights.of("general", {"inputs": "graph"}, self)

    def _hidden(self, graphs: Graphs) -> Tensor:
        """Return the head's hidden layer, as (afterstates, HALVES * LANES)."""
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
    """Multiply `rows` (sources, LANES) by a sparse matrix of `Link`s, to give (targets, LANES).

    On a CPU a kernel does this, because `index_add` needs an array with a row for each link.
    """
    if not rows.is_cpu:
        target, source, weight = (
            torch.tensor(links[name], device=rows.device) for name in ("target", "source", "weight")
        )
        return rows.new_zeros(targets, LANES).index_add(0, target, weight[:, None] * rows[source])

    def follow(starts: Tensor, backward: bool) -> Tensor:
        sums = torch.zeros(len(rows) if backward else targets, LANES)
        _follow(as_array(starts), links, backward, sums.numpy())
        return sums

    return compiled_layer(lambda rows: (follow(rows, False), lambda g: (follow(g, True),)), rows)


@kernel
def _follow(rows: Floats, links: Records, backward: bool, sums: Floats) -> None:
    for link in links:
        start, end = (link.target, link.source) if backward else (link.source, link.target)
        store(sums, end, load(sums, end) + link.weight * load(rows, start))
