"""The inputs of the network `cells`: an observation's planes and their pooled counts.

Nothing here has weights, so a learner computes it once for all epochs. In tensor shapes, n is the
batch, S is the number of spaces on a side, and L is the number of its rows and columns.
"""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from ...game.sheets.geometry import WIDTH
from ..tensors import Tensors

SPACE_INPUTS, LINE_INPUTS, DIE_INPUTS, TABLE_INPUTS = 35, 4, 3, 129


class Grid(nn.Module):
    """The matrices that pool over a side of `size` x `size` spaces.

    They are buffers, so they follow a network to its device, but checkpoints leave them out.

    Attributes:
        lines: (L, S), the spaces on each row and on each column.
        same_line: (S, S), the number of lines that two spaces share.
        neighbours: (S, S), the spaces that touch, diagonals included.
        across: (L, 2 S), which copies a value by line to the spaces. The first S entries get that
            of their column, and the others get that of their row.
        along: (2 S, L), which sums the first S entries by row, and the others by column.
        counts: (4, 1), the numbers 1 to 4.
    """

    lines: Tensor
    same_line: Tensor
    neighbours: Tensor
    across: Tensor
    along: Tensor
    counts: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        eye, band = torch.eye(size), torch.ones(size, size).tril(1).triu(-1)
        rows, columns = eye.repeat_interleave(size, 1), eye.repeat(1, size)
        lines = torch.cat([rows, columns])
        matrices = {
            "lines": lines,
            "same_line": lines.T @ lines,
            "neighbours": torch.kron(band, band) - torch.eye(size * size),
            "across": torch.block_diag(rows, columns).roll(size * size, 1),
            "along": torch.block_diag(rows.T, columns.T),
            "counts": torch.arange(1.0, 5)[:, None],
        }
        for name, matrix in matrices.items():
            self.register_buffer(name, matrix, persistent=False)

    def one_hot(self, counts: Tensor) -> Tensor:
        """Encode counts (..., k) as flags (..., 4, k) for the values 1 to 4."""
        return (counts.unsqueeze(-2) == self.counts).to(counts.dtype)


class Grids(nn.Module):
    """A `Grid` for every sheet size, indexed by size."""

    def __init__(self) -> None:
        super().__init__()
        for size in range(1, WIDTH + 1):
            self.add_module(str(size), Grid(size))

    def __getitem__(self, size: int) -> Grid:
        return cast(Grid, self._modules[str(size)])


class CellInputs(NamedTuple):
    """What the network reads of a batch of observations.

    Attributes:
        spaces: (n, S, SPACE_INPUTS) for the mover's side. The first input says whether the space
            is open, and all inputs are 0 if it is not.
        sets: (n, sets, S), the spaces that carry each icon.
        lines: (n, LINE_INPUTS, L), whether at least one die on the table shows the line's number,
            whether two do, whether one with an X does, and whether the mover's die lies on the
            line.
        dice: (n, dice, DIE_INPUTS), with each die's X, its joker, and how many others match it.
        table: (n, TABLE_INPUTS), with the turn, the points, and sums over spaces, goals and dice.
    """

    spaces: Tensor
    sets: Tensor
    lines: Tensor
    dice: Tensor
    table: Tensor


def cell_inputs(seen: Tensors, grid: Grid, sets: int, dice: int) -> CellInputs:
    """Return the inputs for games up to the grid's size, with up to `sets` sets and `dice` dice."""
    size = grid.size
    planes = seen.spaces.movedim(-1, 0)[..., :size, :size].flatten(3)  # (features, n, side, S)
    icons = seen.goal_spaces[:, :sets, :, :size, :size].flatten(2)  # (n, sets, 2 S)
    lines = seen.lines[:, :, :size].flatten(1, 2).mT  # (n, features, L)
    unmarked = (planes[7] - planes[:2]).transpose(0, 1)  # The mover's and the next seat's.
    by_line = grid.one_hot(unmarked @ grid.lines.T)  # (n, seat, side, 4, L)
    by_set, by_goal = _goals(seen.goals.mT, unmarked.flatten(2) @ icons.mT, grid)
    near_icons = icons[..., : size * size]
    spaces = _spaces(planes, lines, by_line[:, 0] @ grid.lines, by_set @ near_icons, grid)

    shown, with_x, own_die = lines[:, :3].unbind(1)
    by_die = torch.cat([seen.dice[:, :dice, 1:3], seen.dice[:, :dice, 8:9]], 2)
    sums = (
        spaces[:, :7].sum(2) / 10,
        (planes[:4] * (1 + planes[8])).sum((2, 3)).T / 30,  # A marked bubble counts twice.
        by_line.sum(4).flatten(1) / 3,
        (by_die * seen.dice[:, :dice, :1]).sum(1),
        by_goal,
    )
    return CellInputs(
        spaces.mT.contiguous(),
        near_icons,
        torch.stack([shown, shown - 1, with_x, own_die], 1).clamp(0, 1),
        by_die,
        torch.cat([seen.table, *sums], 1),
    )


def _goals(goals: Tensor, unmarked: Tensor, grid: Grid) -> tuple[Tensor, Tensor]:
    """Return inputs by set (n, 9, sets), and sums over all goals.

    `goals` is (n, features, goals). `unmarked` (n, 2, sets) counts the icons that the mover and
    the next seat have not marked.
    """
    _, is_shape, large, small, firsts, seconds, drawings = goals.split([1, 1, 1, 1, 4, 4, 25], 1)
    untaken, done, sets = 1 - firsts.amax(1, keepdim=True), firsts + seconds, unmarked.shape[2]
    on_offer = torch.lerp(small, large, untaken)
    counts = grid.one_hot(unmarked[:, 0])
    race = unmarked.diff(dim=1).clamp(-2, 2) * untaken[..., :sets] / 2
    by_set = torch.cat([counts, counts * on_offer[..., :sets], race], 1)
    sums = (
        by_set.sum(2) / 2,
        (done * (1 - is_shape)).sum(2) / 2,
        (firsts * large + seconds * small).sum(2) / 2,
        (drawings * (on_offer * (1 - done[:, :1]))).sum(2) / 2,
    )
    return by_set, torch.cat(sums, 1)


def _spaces(planes: Tensor, lines: Tensor, by_line: Tensor, by_set: Tensor, grid: Grid) -> Tensor:
    """Return the inputs (n, SPACE_INPUTS, S) of the spaces of the mover's side.

    `by_line` (n, side, 4, S) and `by_set` (n, 9, S) hold what was pooled over each space's groups.
    """
    marked, rival, second, third, _, blocked, target, exists, bubble, hive = planes
    is_open = exists - marked - blocked
    near, far = is_open.unbind(1)
    near_bubble, far_bubble = (is_open * bubble).unbind(1)
    linked = near_bubble * far  # A bubble joins its space to the space behind it.
    rows, columns = lines[:, 6:].chunk(2, 2)
    own = (
        *(near, near_bubble, far_bubble, linked, far, hive[:, 0], target[:, 0]),
        *(rival[:, 0], (second + third)[:, 0] / 2),
        (rows.mT @ columns).flatten(1),  # 1 if the row and the column have the same number.
        (near - near_bubble) @ grid.neighbours / 4,
        marked[:, 0] @ grid.neighbours / 4,
    )
    pooled = torch.stack([near_bubble, far_bubble * near, blocked[:, 0]], 1) @ grid.same_line / 3
    parts = (
        *(torch.stack(own, 1), pooled, lines[:, :3] @ grid.lines),
        *(by_line[:, 0], by_line[:, 1] * linked[:, None], by_set),
    )
    return torch.cat(parts, 1) * near[:, None]
