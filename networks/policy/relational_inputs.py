"""The inputs of the network `relational`: an observation as a graph, with counts at its nodes.

Nothing here has weights, so a learner computes it once for all epochs. A *group* is a row, a column
or a set. In tensor shapes, n is the batch, S is the number of spaces on a side, and G is the number
of groups on both sides. The mover's side comes first.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ..tensors import Tensors, join_logits
from .cell_inputs import Grid

MARK_INPUTS, GATES = 6, 3


class Sizes(NamedTuple):
    """The number of inputs of a space, a group, the table and a die."""

    space: int
    group: int
    table: int
    die: int


def input_sizes(players: int) -> Sizes:
    group = 11 + 6 * players
    return Sizes(12 + players, group, 43 + 2 * group + 6 * players, 10 + 2 * players)


class Sheet(NamedTuple):
    """What the network reads of the sheets. It is the same whatever the dice show.

    Attributes:
        spaces: (n, 2 S, inputs). The first inputs say whether the space is open, is open and no
            bubble, is an open bubble with an open space behind it, and is either of such a pair.
        groups: (n, G, inputs), which count each group's spaces by their kind and their marks.
        members: (n, G, 2 S), which says which open spaces belong to each group.
        points: (n, 2, G), with the points on offer for the lines, and then those for the sets.
        table: (n, inputs), with the rounds left, the rules, and sums over groups and goals.
    """

    spaces: Tensor
    groups: Tensor
    members: Tensor
    points: Tensor
    table: Tensor


class Turn(NamedTuple):
    """What the network reads of the dice and the phase.

    Attributes:
        dice: (n, dice, inputs), with each die's X, joker and slot, the phase, and who is active.
        gates: (n, 2, dice, GATES, size), for the columns and then the rows. The gates are always
            1, whether another die on the table shows the line's number, and whether one with an X
            does. A joker shows every number.
        placed: (n, dice, 2, size), which is 1 for the mover's die and the line that it lies on.
        marks: (n, S, MARK_INPUTS), with the Xs of the dice that meet at each space.
        offered: (n, 88), which is 1 for the actions that this phase and these dice offer.
    """

    dice: Tensor
    gates: Tensor
    placed: Tensor
    marks: Tensor
    offered: Tensor


class _Table(NamedTuple):
    """The parts of `Tensors.table`."""

    phase: Tensor
    xs_left: Tensor
    active: Tensor
    seated: Tensor
    rounds_left: Tensor
    same_side: Tensor
    side: Tensor
    star: Tensor
    hive: Tensor
    chain: Tensor
    sets_to_end: Tensor
    faces: Tensor

    @classmethod
    def of(cls, seen: Tensors) -> "_Table":
        return cls(*seen.table.split([5, 2, 4, 4, 20, 3, 1, 1, 1, 1, 8, 7], 1))


def read_sheet(seen: Tensors, grid: Grid, sets: int, players: int) -> Sheet:
    """Return the inputs for sheets with at most this grid's size and this many sets."""
    size, table = grid.size, _Table.of(seen)
    planes = seen.spaces.movedim(-1, 0)[..., :size, :size].flatten(3)  # (features, n, side, S)
    fresh, blocked, _, exists, bubble, hive = planes[4:]
    unmarked = exists - planes[:players]
    is_open = unmarked[0] - blocked
    bubble, near = bubble * is_open, torch.stack([is_open[:, 0], 0 * is_open[:, 1]], 1)
    plain, linked, hidden = is_open - bubble, bubble * is_open.flip(1), bubble.flip(1) * is_open
    rows, columns = seen.lines[:, :, :size, 6:].unbind(1)
    spaces = (
        *(is_open, plain, linked, linked.maximum(hidden), hidden, near, hive),
        hive * table.hive[..., None],
        near * (rows @ columns.mT).flatten(1)[:, None],  # The row and the column have one number.
        plain @ grid.neighbours / 4,
        planes[0] @ grid.neighbours / 4,
        *planes[1:players],
    )

    lines = torch.block_diag(grid.lines, grid.lines).expand(len(exists), -1, -1)
    members = torch.cat([lines, seen.goal_spaces[:, :sets, :, :size, :size].flatten(2)], 1)
    counted = (exists, near, bubble, hidden, blocked, fresh, plain - hidden, *unmarked)
    counts = torch.stack(counted, 1).flatten(2) @ members.mT

    is_set, is_shape, large, small, firsts, seconds, drawings = seen.goals.mT.split(
        [1, 1, 1, 1, 4, 4, 25], 1
    )
    on_offer, done = torch.lerp(large, small, firsts.amax(1, keepdim=True)), firsts + seconds
    stars = table.star[..., None] * counts[:, :1, : 4 * size].clamp(max=1)
    pad = torch.nn.functional.pad
    at_risk = pad(((on_offer - small) * is_set)[..., :sets], (4 * size, 0))
    points = torch.cat(
        [pad(stars, (0, sets)), pad((on_offer * is_set)[..., :sets], (4 * size, 0))], 1
    )
    groups = _groups(counts, torch.cat([points, at_risk], 1), grid)

    urgency = torch.cat([points[:, 1:], points[:, 1:].sign()], 1) / counts[:, 7:8].clamp(min=1)
    behind = (urgency @ members).unflatten(2, (2, -1)).flip(2)
    rounds = table.rounds_left.sum(1, keepdim=True) + 1 - table.phase[:, 3:4]
    to_end = table.sets_to_end.argmax(1, keepdim=True) + 1 - (done * is_set).sum(2)[:, :players]
    open_shapes = on_offer * is_shape * (1 - done[:, :1])
    sums = (
        (-rounds / grid.counts.T.square()).exp(),
        rounds / 10,
        *(table.phase[:, 3:4], table.active[:, :players], table.same_side[:, : players - 1]),
        *(table.star, table.hive, table.chain, table.faces),
        (points @ groups).flatten(1) / 4,
        grid.one_hot(to_end)[:, :2].flatten(1),
        (firsts * large + seconds * small)[:, :players].sum(2) / 2,
        (planes[:players] * (planes[8] + 10 * table.hive[..., None] * hive)).sum((2, 3)).T / 10,
        open_shapes.sum(2) / 2,
        (drawings * open_shapes).sum(2) / 2,
        is_open.sum(2) / 12,
    )
    return Sheet(
        torch.cat([torch.stack(spaces, 1), behind], 1).flatten(2).mT.contiguous(),
        groups,
        members * is_open.flatten(1)[:, None],
        points,
        torch.cat(sums, 1),
    )


def _groups(counts: Tensor, points: Tensor, grid: Grid) -> Tensor:
    """Return the inputs (n, G, inputs) of the groups, from their counts (n, kinds, G)."""
    amounts, flags, plain, unmarked = counts.split([4, 2, 1, counts.shape[1] - 7], 1)
    exact = torch.cat([grid.one_hot(unmarked + 1).flatten(1, 2), unmarked / 3, unmarked == 4], 1)
    blocked, fresh = flags.clamp(max=1).chunk(2, 1)
    parts = (amounts[:, 1:] / 2, blocked, fresh * exact[:, :1], exact, points)
    return torch.cat([*parts, grid.one_hot(plain[:, 0] + 1)[:, :3]], 1).mT.contiguous()


def read_turn(seen: Tensors, size: int, players: int) -> Turn:
    """Return the inputs for sheets of at most this size."""
    table, dice, lines = _Table.of(seen), seen.dice[:, : players + 2], seen.lines[:, :, :size]
    on_table, has_x, joker, numbers, twins, taken = dice[..., :10].split([1, 1, 1, 5, 1, 1], 2)
    shows = (numbers + joker) @ lines[..., 6:].flatten(1, 2).mT * on_table  # (n, dice, lines)
    shown = torch.stack([shows, shows * has_x], 2)
    by_all = shown.sum(1, keepdim=True)
    gates = torch.nn.functional.pad((by_all - shown).clamp(max=1), (0, 0, 1, 0), value=1)

    draft, reroll, mark, extra = table.phase[:, :4, None].unbind(1)
    own_line, x_line = lines[..., 2], by_all[:, 0, 1].clamp(max=1).unflatten(1, (2, size))
    other_x = torch.stack([own_line[:, 0], x_line[:, 0]], 2) @ torch.stack(
        [x_line[:, 1], own_line[:, 1]], 1
    )
    other_x, own_x = other_x.flatten(1) * mark, (taken * has_x).sum(1) * mark
    marks = torch.broadcast_tensors(
        mark, own_x + other_x, own_x * other_x, extra, table.xs_left[:, 1:], extra * table.chain
    )

    counts = (on_table * torch.cat([has_x, joker], 2)).sum(1)
    turn = torch.cat([draft, table.active[:, :players], counts / 2, table.faces[:, 5:]], 1)
    slots = torch.eye(players + 2, device=dice.device).expand(len(dice), -1, -1)
    return Turn(
        torch.cat([has_x, joker, twins, slots, turn[:, None].expand(-1, players + 2, -1)], 2),
        gates.unflatten(3, (2, size)).movedim(3, 1).flip(1).contiguous(),
        taken[..., None] * own_line[:, None],
        torch.stack(marks, 2),
        join_logits(
            (shows * draft[..., None]).unflatten(2, (2, size)),
            seen.spaces[:, 0, ..., 6] * (mark + extra)[..., None],
            torch.cat([reroll, reroll, 1 - draft - reroll], 1),
        ),
    )
