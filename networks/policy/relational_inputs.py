"""The inputs of the network `relational`: an observation as a graph, with counts at its nodes.

Nothing here has weights, so a learner computes it once for all epochs. A *group* is a row, a column
or a set. In tensor shapes, n is the batch, S is the number of spaces on a side, and G is the number
of groups on both sides. The mover's side comes first.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ...game.state import EXTRA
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
    """Return the sizes, which grow with the players because each seat's marks are inputs."""
    group = 11 + 6 * players
    return Sizes(12 + players, group, 43 + 2 * group + 6 * players, 10 + 2 * players)


class SheetInputs(NamedTuple):
    """The inputs that describe the sheets, which do not depend on the dice.

    Attributes:
        spaces: (n, 2 S, inputs). The first inputs say whether the space is open, is open and no
            bubble, and is an open bubble with an open space behind it.
        groups: (n, G, inputs), which count each group's spaces by their kind and their marks.
        members: (n, G, 2 S), the open spaces of each group.
        points: (n, 2, G), with the points on offer for the lines, and then those for the sets.
        table: (n, inputs), with the rounds left, the rules, and sums over groups and goals.
    """

    spaces: Tensor
    groups: Tensor
    members: Tensor
    points: Tensor
    table: Tensor


class TurnInputs(NamedTuple):
    """The inputs that describe the dice and the phase.

    Attributes:
        dice: (n, dice, inputs), with each die's X, joker and slot, the phase, and who is active.
        gates: (n, 2, dice, GATES, size), for the columns and then the rows. The gates are always
            1, whether another die on the table shows the line's number, and whether one with an X
            does. A joker shows every number.
        placed: (n, dice, 2, size), 1 for the mover's die and the line that it lies on.
        marks: (n, S, MARK_INPUTS), with the Xs of the dice that meet at each space.
        offered: (n, 88), 1 for the actions that this phase and these dice offer.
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


class _Goals(NamedTuple):
    """The parts of `Tensors.goals`, as (n, features, goals)."""

    is_set: Tensor
    is_shape: Tensor
    large: Tensor
    small: Tensor
    firsts: Tensor
    seconds: Tensor
    drawings: Tensor

    @classmethod
    def of(cls, seen: Tensors) -> "_Goals":
        return cls(*seen.goals.mT.split([1, 1, 1, 1, 4, 4, 25], 1))


def read_sheet(seen: Tensors, grid: Grid, sets: int, players: int) -> SheetInputs:
    """Return the inputs for sheets up to the grid's size, with up to `sets` sets."""
    size, table, goals = grid.size, _Table.of(seen), _Goals.of(seen)
    planes = seen.spaces.movedim(-1, 0)[..., :size, :size].flatten(3)  # (features, n, side, S)
    marked, (fresh, blocked, _, exists, bubble, hive) = planes[:players], planes[4:]
    unmarked, hive_points = exists - marked, hive * table.hive[..., None]
    is_open = unmarked[0] - blocked
    pops, near = bubble * is_open, pad(is_open[:, :1], (0, 0, 0, 1))
    plain, linked, covered = is_open - pops, pops * is_open.flip(1), pops.flip(1) * is_open

    lines = torch.block_diag(grid.lines, grid.lines).expand(len(exists), -1, -1)
    members = torch.cat([lines, seen.goal_spaces[:, :sets, :, :size, :size].flatten(2)], 1)
    counted = (exists, near, pops, covered, blocked, fresh, plain - covered, *unmarked)
    counts = torch.stack(counted, 1).flatten(2) @ members.mT
    on_offer = torch.lerp(goals.large, goals.small, goals.firsts.amax(1, keepdim=True))
    by_set = torch.cat([on_offer, on_offer - goals.small], 1) * goals.is_set
    bonus, lead = pad(by_set[..., :sets], (4 * size, 0)).chunk(2, 1)
    stars = pad(table.star[..., None] * counts[:, :1, : 4 * size].clamp(max=1), (0, sets))
    points = torch.cat([stars, bonus], 1)
    groups = _groups(counts, torch.cat([points, lead], 1), grid)

    rows, columns = seen.lines[:, :, :size, 6:].unbind(1)
    per_icon = torch.cat([bonus, bonus.sign()], 1) / counts[:, 7:8].clamp(min=1)
    spaces = (
        *(is_open, plain, linked, linked.maximum(covered), covered, near, hive, hive_points),
        near * (rows @ columns.mT).flatten(1)[:, None],  # The row and the column have one number.
        plain @ grid.neighbours / 4,
        marked[0] @ grid.neighbours / 4,
        *marked[1:],
        *(per_icon @ members).unflatten(2, (2, -1)).flip(2).unbind(1),  # The set behind the space.
    )

    done = goals.firsts + goals.seconds
    rounds = table.rounds_left.sum(1, keepdim=True) + 1 - table.phase[:, EXTRA, None]
    to_end = table.sets_to_end.argmax(1, keepdim=True) + 1 - (done * goals.is_set).sum(2)
    open_shapes = on_offer * goals.is_shape * (1 - done[:, :1])
    sums = (
        (-rounds / grid.counts.T.square()).exp(),  # Stays in range in a longer game.
        rounds / 10,
        *(table.phase[:, EXTRA, None], table.active[:, :players]),
        *(table.same_side[:, : players - 1], table.star, table.hive, table.chain, table.faces),
        (points @ groups).flatten(1) / 4,
        grid.one_hot(to_end[:, :players])[:, :2].flatten(1),
        (goals.firsts * goals.large + goals.seconds * goals.small)[:, :players].sum(2) / 2,
        (marked * (bubble + 10 * hive_points)).sum((2, 3)).T / 10,
        open_shapes.sum(2) / 2,
        (goals.drawings * open_shapes).sum(2) / 2,
        is_open.sum(2) / 12,
    )
    return SheetInputs(
        torch.stack(spaces, 1).flatten(2).mT.contiguous(),
        groups,
        members * is_open.flatten(1)[:, None],
        points,
        torch.cat(sums, 1),
    )


def _groups(counts: Tensor, points: Tensor, grid: Grid) -> Tensor:
    """Return the inputs (n, G, inputs) of the groups, from their counts (n, kinds, G).

    The spaces that each seat has not marked are one-hot from 0 to 4, and the plain spaces that
    have no bubble behind them from 0 to 2.
    """
    amounts, flags, plain, unmarked = counts.split([4, 2, 1, counts.shape[1] - 7], 1)
    exact = torch.cat([grid.one_hot(unmarked + 1).flatten(1, 2), unmarked / 3, unmarked == 4], 1)
    blocked, fresh = flags.clamp(max=1).chunk(2, 1)
    parts = (amounts[:, 1:] / 2, blocked, fresh * exact[:, :1], exact, points)
    return torch.cat([*parts, grid.one_hot(plain[:, 0] + 1)[:, :3]], 1).mT.contiguous()


def read_turn(seen: Tensors, size: int, players: int) -> TurnInputs:
    """Return the inputs for sheets of at most this size."""
    table, dice, lines = _Table.of(seen), seen.dice[:, : players + 2], seen.lines[:, :, :size]
    on_table, has_x, joker, numbers, twins, taken = dice[..., :10].split([1, 1, 1, 5, 1, 1], 2)
    shows = (numbers + joker) @ lines[..., 6:].flatten(1, 2).mT * on_table  # (n, dice, lines)
    shown = torch.stack([shows, shows * has_x], 2)
    by_all = shown.sum(1, keepdim=True)
    gates = pad((by_all - shown).clamp(max=1), (0, 0, 1, 0), value=1)

    draft, reroll, mark, extra = table.phase[:, :4, None].unbind(1)
    own_line, x_line = lines[..., 2], by_all[:, 0, 1].clamp(max=1).unflatten(1, (2, size))
    (own_row, own_column), (x_row, x_column) = own_line.unbind(1), x_line.unbind(1)
    other_x = own_row[..., None] * x_column[:, None] + x_row[..., None] * own_column[:, None]
    other_x, own_x = other_x.flatten(1) * mark, (taken * has_x).sum(1) * mark
    marks = torch.broadcast_tensors(
        mark, own_x + other_x, own_x * other_x, extra, table.xs_left[:, 1:], extra * table.chain
    )

    counts = (on_table * torch.cat([has_x, joker], 2)).sum(1)
    turn = torch.cat([draft, table.active[:, :players], counts / 2, table.faces[:, 5:]], 1)
    slots = torch.eye(players + 2, device=dice.device).expand(len(dice), -1, -1)
    return TurnInputs(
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
