"""The network `cells`, which plays any sheet and never computes what a move would do.

All spaces share one small network, and exchange features along lines, sets and neighbours. A
mark's logit is read from its space, and a draft's logit from the spaces of its line.

Activations have the shape (channels, n, S), for n observations and S spaces. Each layer and each
pooling is then one large matrix product, which a CPU computes far faster than many small ones.
"""

import torch
from pydantic import Field
from torch import Tensor, nn

from ...formats.schema import Model, Whole
from ...game.sheets.geometry import WIDTH
from ...game.sheets.model import MAX_ICONS
from ..kinds import MAX_LAYERS
from ..tensors import join_logits, split_observations
from .cell_inputs import DIE_INPUTS, SPACE_INPUTS, TABLE_INPUTS, Grid, Grids, cell_inputs

_CHANNELS = 8  # Channels that a line pools from its spaces.
_MESSAGE = 2  # Channels that a space sends to each of its neighbours, its lines and its set.
# Factors on the logits, so that a learning rate low enough for the hidden layers still makes the
# policy decisive within a few hundred steps.
_GAIN, _DIRECT_GAIN = 3.0, 8.0


class Cells(nn.Module):
    """A small policy whose weights are shared between the spaces of the mover's side.

    Args:
        observation_size: The length of version 1 observations: 2005.
        players: The number of players.
        width: The features of each space.
        blocks: The rounds of messages between the spaces.
        values: How many seats get a value, starting with the observer. The default is all.

    Attributes:
        feature_size: The length of the output `features`.

    Example:
        ```python
        import torch
        from echt_spitze.envs import GameBatch
        from echt_spitze.networks import Cells

        now = GameBatch(8, players=2, sheet="mini@0-9").reset(seed=0)
        logits, values, outputs = Cells(2005, players=2)(torch.as_tensor(now.observation))
        assert (logits.shape, values.shape) == ((8, 88), (8, 2))
        ```
    """

    observation_version = 1
    fewest_rows_for_a_thread = 200

    class Settings(Model):
        """The keys under `settings.network_settings`."""

        width: Whole = Field(32, ge=4, le=256, description="The features of each space.")
        blocks: Whole = Field(
            1, ge=0, le=MAX_LAYERS, description="The rounds of messages between the spaces."
        )

    def __init__(
        self,
        observation_size: int,
        players: int,
        width: int = 32,
        blocks: int = 1,
        values: int | None = None,
    ) -> None:
        super().__init__()
        values = values or players
        self.width, self.feature_size, self.players = width, 3 * width, players
        self.grids = Grids()
        self.table = nn.Linear(TABLE_INPUTS, 2 * width)
        self.context_sizes = [width, _CHANNELS, _CHANNELS, 3, values, values * _CHANNELS]
        self.context = nn.Linear(2 * width, sum(self.context_sizes))
        self.space = nn.Linear(SPACE_INPUTS, width + 1, bias=False)  # One output skips to the head.
        self.blocks = nn.ModuleList(_Block(width) for _ in range(blocks))
        self.head = nn.Linear(width, 1 + _CHANNELS)
        self.die = nn.Linear(DIE_INPUTS, _CHANNELS, bias=False)
        with torch.no_grad():  # The first policy is nearly uniform.
            self.space.weight.mul_(2)[width] = 0
            self.context.weight[width:] *= 0.1
            self.context.bias[width:] = 0
            self.head.weight *= 0.3
            self.die.weight *= 0.1

    def precompute(
        self, observations: Tensor, size: int = WIDTH, sets: int = MAX_ICONS
    ) -> tuple[Tensor, ...]:
        """Return the inputs that involve no weights, for sheets up to this size and these sets."""
        seen = split_observations(observations)
        return tuple(cell_inputs(seen, self.grids[size], sets, self.players + 2))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """Run the network.

        Args:
            *inputs: Observations (n, 2005), or what `precompute` made of them.

        Returns:
            Unmasked logits (n, 88), values (n, values), and a dict with `features`: the hidden
            features of the table, and their mean over the open spaces.
        """
        spaces, sets, lines, dice, table = inputs if inputs[1:] else self.precompute(inputs[0])
        size = lines.shape[2] // 2
        grid, is_open = self.grids[size], spaces[..., 0].contiguous()
        table = self.table(table).relu_()
        context = self.context(table).split(self.context_sizes, 1)
        for_spaces, for_drafts, for_keeping, others, values, for_values = context

        first = self.space.weight @ spaces.flatten(0, 1).T
        hidden, direct = first.unflatten(1, is_open.shape).split(self.width)
        hidden = (hidden + for_spaces.T[..., None]).relu_()
        for block in self.blocks:
            hidden = block(hidden, is_open, sets, grid)
        marks, channels = (_GAIN * _layer(self.head, hidden)).split([1, _CHANNELS])
        marks = marks.add(direct, alpha=_DIRECT_GAIN)

        by_line = _pool_lines(nn.functional.softplus(marks + channels) * is_open, lines, grid)
        drafts = (self.die(dice) + for_drafts[:, None] + 2 / _CHANNELS) @ by_line
        own_line = (by_line * lines[:, 3:]).sum(2)
        keep = (own_line * for_keeping).sum(1, keepdim=True)
        others = _GAIN * others + nn.functional.pad(keep, (0, 2))
        logits = join_logits(drafts.unflatten(2, (2, size)), marks.view(-1, size, size), others)
        by_seat = for_values.unflatten(1, (-1, _CHANNELS)) * own_line.detach()[:, None]
        pooled = (is_open[:, None] @ hidden.permute(1, 2, 0))[:, 0]
        pooled = pooled / is_open.sum(1, keepdim=True).clamp(min=1)
        return logits, values + by_seat.sum(2) / 3, {"features": torch.cat([table, pooled], 1)}


class _Block(nn.Module):
    """A residual layer in which each space hears from open neighbours, lines and icon sets."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, width + 3 * _MESSAGE)
        self.heard = nn.Linear(3 * _MESSAGE, width, bias=False)

    def forward(self, hidden: Tensor, is_open: Tensor, sets: Tensor, grid: Grid) -> Tensor:
        own, messages = _layer(self.own, hidden).split([len(hidden), 3 * _MESSAGE])
        to_neighbours, to_lines, to_set = (messages * is_open).chunk(3)
        heard = (
            to_neighbours.relu() @ grid.neighbours,
            to_lines @ grid.same_line,
            (to_set.transpose(0, 1) @ sets.mT @ sets).transpose(0, 1),
        )
        mixed = torch.addmm(own.flatten(1), self.heard.weight / 3, torch.cat(heard).flatten(1))
        return hidden + mixed.relu_().view_as(hidden)


def _layer(layer: nn.Linear, inputs: Tensor) -> Tensor:
    """Apply a linear layer to the first axis of `inputs`."""
    outputs = torch.addmm(layer.bias[:, None], layer.weight, inputs.flatten(1))
    return outputs.unflatten(1, inputs.shape[1:])


def _pool_lines(channels: Tensor, lines: Tensor, grid: Grid) -> Tensor:
    """Pool (channels, n, S) along each line into (n, channels, L), by the root of summed squares.

    Two channels pool all of a line's spaces. The others pool only the spaces whose other line has
    a number that one die shows, that two dice show, or that a die with an X shows.
    """
    once, twice, with_x, _ = lines.unbind(1)
    always = torch.ones_like(once)
    gates = torch.stack([once, once, once, twice, with_x, with_x, always, always]) @ grid.across
    gated = gates.unflatten(2, (2, -1)) * channels.square()[:, :, None]
    return (gated.flatten(2) @ grid.along + 1e-4).sqrt().transpose(0, 1)
