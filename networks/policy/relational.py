"""The network `relational`, which reads both sides of a sheet as a graph.

Spaces, groups (rows, columns and sets) and the table each have features, and pass messages to each
other. Only the heads see the dice. Nothing computes what a move would do. In tensor shapes, n is
the batch, S is the number of spaces on a side, and G is the number of groups.
"""

from collections.abc import Callable
from itertools import zip_longest

import torch
from pydantic import Field
from torch import Tensor, nn

from ...formats.schema import Model, Whole
from ...game.sheets.geometry import WIDTH
from ...game.sheets.model import MAX_ICONS
from ..kinds import MAX_LAYERS
from ..tensors import join_logits, split_observations
from .cell_inputs import Grid, Grids
from .relational_inputs import (
    GATES,
    MARK_INPUTS,
    SheetInputs,
    TurnInputs,
    input_sizes,
    read_sheet,
    read_turn,
)

# A factor on the logits, so that a learning rate low enough for the hidden layers still makes the
# policy decisive within a few hundred steps.
_GAIN = 3.0
_CAP = 25.0  # The bound on the scores in a soft maximum. exp(_GAIN * _CAP) must fit in a float32.


class Relational(nn.Module):
    """A policy that passes messages between the spaces, lines and sets of both sides of a sheet.

    Args:
        observation_size: The length of version 1 observations: 2005.
        players: The number of players.
        width: The features of each space, line and set.
        blocks: The rounds of messages.
        values: How many seats get a value, starting with the observer. The default is all.

    Attributes:
        feature_size: The length of the output `features`.

    Example:
        ```python
        import torch
        from echt_spitze.envs import GameBatch
        from echt_spitze.networks import Relational

        now = GameBatch(8, players=2, sheet="mini@0-9").reset(seed=0)
        logits, values, outputs = Relational(2005, players=2)(torch.as_tensor(now.observation))
        assert (logits.shape, values.shape) == ((8, 88), (8, 2))
        ```
    """

    observation_version = 1
    fewest_rows_for_a_thread = 100

    class Settings(Model):
        """The keys under `settings.network_settings`."""

        width: Whole = Field(
            32, ge=4, le=256, description="The features of each space, line and set."
        )
        blocks: Whole = Field(1, ge=1, le=MAX_LAYERS, description="The rounds of messages.")

    def __init__(
        self,
        observation_size: int,
        players: int,
        width: int = 32,
        blocks: int = 1,
        values: int | None = None,
    ) -> None:
        super().__init__()
        sizes, self.players, self.feature_size = input_sizes(players), players, 4 * width
        self.grids, self.norm = Grids(), _norm(2 * width)
        self.table = nn.Linear(sizes.table, 2 * width)
        self.context = nn.Linear(2 * width, 2 * width)
        self.group = nn.Linear(sizes.group, width, bias=False)
        self.space = nn.Linear(sizes.space, width, bias=False)
        self.group_layers = nn.ModuleList(_GroupLayer(width) for _ in range(blocks))
        self.space_layers = nn.ModuleList(_SpaceLayer(width) for _ in range(blocks - 1))
        self.policy = _PolicyHead(width, sizes.die)
        self.value = _ValueHead(width, values or players)
        with torch.no_grad():
            self.group.weight *= 3
            self.space.weight *= 2

    def precompute(
        self, observations: Tensor, size: int = WIDTH, sets: int = MAX_ICONS
    ) -> tuple[Tensor, ...]:
        """Return the inputs that involve no weights, for sheets up to this size and these sets."""
        seen = split_observations(observations)
        sheet = read_sheet(seen, self.grids[size], sets, self.players)
        return *sheet, *read_turn(seen, size, self.players)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """Run the network.

        Args:
            *inputs: Observations (n, 2005), or what `precompute` made of them.

        Returns:
            Unmasked logits (n, 88), values (n, values), and a dict with `features`: the hidden
            features of the table, and the sums of those of the lines and of the sets.
        """
        inputs = inputs if inputs[1:] else self.precompute(inputs[0])
        sheet, turn = SheetInputs(*inputs[:5]), TurnInputs(*inputs[5:])
        grid = self.grids[turn.gates.shape[-1]]
        table = self.norm(self.table(sheet.table).relu_())
        for_groups, for_spaces = self.context(table)[:, None].chunk(2, 2)
        groups = self.group(sheet.groups).add_(for_groups).relu_()
        spaces = _hear(self.space(sheet.spaces), groups, sheet).add_(for_spaces).relu_()
        for group_layer, space_layer in zip_longest(self.group_layers, self.space_layers):
            groups, table, sums = group_layer(spaces, groups, table, sheet)
            if space_layer:  # After the last groups, the policy's head takes this layer's place.
                spaces = space_layer(spaces, groups, table, sheet, grid)
        features = torch.cat([table, sums], 1)
        logits = self.policy(spaces, groups, sheet, turn, grid)
        return _GAIN * logits, self.value(features, logits, turn), {"features": features}


class _GroupLayer(nn.Module):
    """Messages to each group from its open spaces and the table, and then to the table."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.context = nn.Linear(2 * width, width)
        self.own = nn.Linear(width, width, bias=False)
        self.heard = nn.Linear(width, width, bias=False)
        self.table = nn.Linear(4 * width, 2 * width)
        self.norm, self.table_norm = _norm(width), _norm(2 * width)
        with torch.no_grad():
            self.heard.weight *= 0.5

    def forward(
        self, spaces: Tensor, groups: Tensor, table: Tensor, sheet: SheetInputs
    ) -> tuple[Tensor, Tensor, Tensor]:
        update = self.own(groups).add_(self.heard(sheet.members @ spaces))
        groups = self.norm(groups + update.add_(self.context(table)[:, None]).relu_())
        sums = (sheet.points @ groups).flatten(1) / 6
        table = self.table_norm(table + self.table(torch.cat([table, sums], 1)).relu_())
        return groups, table, sums


class _SpaceLayer(nn.Module):
    """Messages to each space from its groups, open neighbours, the space behind and the table."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.context = nn.Linear(2 * width, width)
        self.group = nn.Linear(width, width, bias=False)
        self.own = nn.Linear(width, width, bias=False)
        self.send = nn.Linear(width, 2 * (width // 4), bias=False)
        self.heard = nn.Linear(2 * (width // 4), width, bias=False)
        self.norm = _norm(width)

    def forward(
        self, spaces: Tensor, groups: Tensor, table: Tensor, sheet: SheetInputs, grid: Grid
    ) -> Tensor:
        spaces = _hear(spaces, self.group(groups), sheet)
        normal = self.norm(spaces)
        sent = self.send(normal) * sheet.spaces[..., :1]
        around, behind = sent.unflatten(1, (2, -1)).chunk(2, 3)
        heard = torch.cat([grid.neighbours / 3 @ around.relu(), behind.flip(1)], 3).flatten(1, 2)
        update = self.own(normal).add_(self.heard(heard)).add_(self.context(table)[:, None])
        return spaces + update.relu_()


class _PolicyHead(nn.Module):
    """The logits. A mark's comes from its space, and a draft's from the spaces of its line.

    Each space gets a few scores, to which a bubble adds those of the space behind it. They are
    pooled over neighbours, and then along each line under each die's gates. A small network turns
    that into the logits of the draft, and of keeping and re-rolling once the die lies there.
    """

    def __init__(self, width: int, die_inputs: int) -> None:
        super().__init__()
        channels, self.hidden = 2 + width // 8, 8 + width // 2
        self.space = nn.Linear(width, 1 + channels)
        self.group = nn.Linear(width, 1 + channels, bias=False)
        self.around = nn.Linear(channels, channels, bias=False)
        self.mark = nn.Linear(2 * channels, MARK_INPUTS, bias=False)
        self.line = nn.Linear(GATES * channels, self.hidden + 3, bias=False)
        self.die = nn.Linear(die_inputs, self.hidden, bias=False)
        self.out = nn.Linear(self.hidden, 3, bias=False)
        with torch.no_grad():  # The first policy is nearly uniform.
            for layer in (self.space, self.group, self.mark, self.out):
                layer.weight *= 0.1
            self.space.bias.fill_(0.1)
            self.line.weight[self.hidden :] = 1 / (GATES * channels)

    def forward(
        self, spaces: Tensor, groups: Tensor, sheet: SheetInputs, turn: TurnInputs, grid: Grid
    ) -> Tensor:
        size = grid.size
        is_open, plain, linked = sheet.spaces[:, : size * size, :3].split(1, 2)
        near, far = _hear(self.space(spaces), self.group(groups), sheet).chunk(2, 1)
        common, own = near.addcmul(far, linked).tensor_split([1], 2)
        own = own + common
        around = _best(own, plain, lambda each: (each.mT @ grid.neighbours).mT) * plain
        marks = common[..., 0] + (self.mark(torch.cat([own, around], 2)) * turn.marks).sum(2)

        def along_lines(each: Tensor) -> Tensor:
            by_row = each.unflatten(1, (size, size))
            by_line = torch.stack([by_row.transpose(1, 2), by_row], 1)
            return torch.einsum("nadgk,naklc->ndalgc", turn.gates, by_line).flatten(4)

        pooled = _best(own + self.around(around), is_open, along_lines)
        hidden, direct = self.line(pooled).split([self.hidden, 3], 4)
        pairs = direct + self.out((hidden + self.die(turn.dice)[:, :, None, None]).relu_())
        drafts, rerolls = pairs.split([1, 2], 4)
        rerolls = turn.placed.flatten(1)[:, None] @ rerolls.flatten(1, 3)
        others = nn.functional.pad(rerolls[:, 0], (0, 1))
        logits = join_logits(drafts[..., 0], marks.unflatten(1, (size, size)), others)
        return logits * turn.offered


class _ValueHead(nn.Module):
    """The values: what the sheets are worth, plus a learnt multiple of the best logit on offer."""

    def __init__(self, width: int, values: int) -> None:
        super().__init__()
        self.out = nn.Linear(4 * width, 2 * values)
        with torch.no_grad():
            self.out.weight *= 0.1
            self.out.bias[values] = 1

    def forward(self, features: Tensor, logits: Tensor, turn: TurnInputs) -> Tensor:
        worth, scale = self.out(features).chunk(2, 1)
        return worth + scale * _best(logits, turn.offered, lambda each: each.sum(1, True)) / 10


def _hear(spaces: Tensor, messages: Tensor, sheet: SheetInputs) -> Tensor:
    """Add each group's message, times its points, to the features of its open spaces."""
    return spaces.baddbmm(sheet.members.mT, messages * sheet.points.sum(1)[..., None])


def _norm(width: int) -> nn.Module:
    return nn.LayerNorm(width, elementwise_affine=False)


def _best(scores: Tensor, mask: Tensor, add_up: Callable[[Tensor], Tensor]) -> Tensor:
    """Return a soft maximum (log-sum-exp) of the unmasked scores, over whatever `add_up` sums.

    Each maximum includes a score of 0, so it exists where nothing is summed. The scores are capped
    smoothly, so no exponential overflows.
    """
    weights = (_GAIN * _CAP * (scores / _CAP).tanh()).exp() * mask
    return (add_up(weights) + 1).log() / _GAIN
