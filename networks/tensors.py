"""Two helpers for writing a network that shares its weights between the spaces of a sheet.

`split_observations` turns flat observations into tensors by space, line, die and goal, and
`join_logits` turns logits by space and line into those of the 88 actions. Neither computes what a
move would do. Both need PyTorch.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..formats.errors import InputError
from ..game.observations.parts import ALL_PARTS, NUMBER_BITS, SIZE
from ..game.sheets.geometry import SIDE, SPACES, WIDTH
from ..game.sheets.model import MAX_ICONS, MAX_SHAPES
from ..game.state import DICE, GOALS

__all__ = ["Tensors", "join_logits", "split_observations"]


class Tensors(NamedTuple):
    """A batch of n observations as float32 tensors. Points are divided by 10.

    Seats count from the observer. Side 0 is the side that the observer is on, and side 1 is
    mirrored, so that `[:, 1, row, column]` is the space behind `[:, 0, row, column]`. A sheet
    that is smaller than 5 x 5 fills the top left, and whatever does not exist has only zeros.

    Attributes:
        spaces: (n, 2, 5, 5, 10), by side, row and column. The features are whether each of the
            four seats has marked the space, and whether it was marked this round, is blocked, can
            be marked with the dice as they lie, exists, is a bubble and is a beehive.
        lines: (n, 2, 5, 11), for the rows and then the columns of side 0. The features are how
            many dice on the table show the line's number, how many of those have an X, whether
            each of the four seats has put its die on the line, and the number (one-hot).
        dice: (n, 6, 13), by slot. The features are whether the die is on the table, has an X, and
            is a joker; its number (one-hot); how many other dice on the table show that number;
            and whether each of the four seats has taken it.
        goals: (n, 16, 37), for the icon sets and then the shapes. The features are whether the
            goal is a set and is a shape; its large and its small bonus; whether each of the four
            seats has won the large bonus, and the small one; and a shape's drawing (25).
        goal_spaces: (n, 16, 2, 5, 5), 1 where a space carries the icon of a set.
        table: (n, 57), with the phase, the extra marks left, whose turn it is, the sides, the
            rounds left, the points for a star and a beehive, the other rules of the sheet, and how
            often each number and an X appear on the faces of the dice.
    """

    spaces: Tensor
    lines: Tensor
    dice: Tensor
    goals: Tensor
    goal_spaces: Tensor
    table: Tensor


def split_observations(observations: Tensor) -> Tensors:
    """Turn version 1 observations into tensors by space, line, die and goal.

    Args:
        observations: A tensor (n, 2005) of any type. A network gets these if its class has the
            attribute `observation_version = 1`.

    Returns:
        The tensors, on the same device and with the observer's side first.

    Example:
        ```python
        import torch
        from echt_spitze.envs import GameBatch
        from echt_spitze.networks.tensors import split_observations

        now = GameBatch(8, players=2, sheet="mini", version=1).reset(seed=0)
        seen = split_observations(torch.as_tensor(now.observation))
        assert seen.spaces.shape == (8, 2, 5, 5, 10)
        ```
    """
    if observations.ndim != 2 or observations.shape[1] != SIZE:
        raise InputError(
            f"split_observations needs version 1 observations of the shape (n, {SIZE}), not "
            f"{tuple(observations.shape)}; give your network the attribute observation_version = 1"
        )
    part = _Parts(observations.float())
    planes = _turned_planes(part)
    spaces, icons = planes.split([planes.shape[1] - MAX_ICONS, MAX_ICONS], 1)
    goal_spaces = nn.functional.pad(icons, (0, 0) * 3 + (0, GOALS - MAX_ICONS))
    lines, dice = _lines_and_dice(part)
    return Tensors(spaces.movedim(1, -1), lines, dice, _goals(part), goal_spaces, _table(part))


def join_logits(drafts: Tensor, marks: Tensor, others: Tensor) -> Tensor:
    """Join logits by line and by space into those of the 88 actions.

    A network may leave out the last dice, lines, rows and columns, where a game has fewer.

    Args:
        drafts: (n, 6, 2, 5), for putting each die on each row and then on each column.
        marks: (n, 5, 5), for marking each space of the observer's side.
        others: (n, 3), for keeping the dice, re-rolling them, and passing.

    Returns:
        The logits (n, 88), without a mask.

    Example:
        ```python
        import torch
        from echt_spitze.networks.tensors import join_logits

        logits = join_logits(torch.zeros(8, 6, 2, 5), torch.ones(8, 5, 5), torch.zeros(8, 3))
        assert logits[0, 62:87].sum() == 25
        ```
    """
    drafts, marks = _padded(drafts, "drafts", DICE, 2, WIDTH), _padded(marks, "marks", WIDTH, WIDTH)
    others = _padded(others, "others", 3)
    return torch.cat([drafts, others[:, :2], marks, others[:, 2:]], 1)


def _padded(logits: Tensor, name: str, *shape: int) -> Tensor:
    """Pad a batch of logits with zeros until each has this shape, and flatten each."""
    missing = [wanted - size for wanted, size in zip(shape, logits.shape[1:], strict=False)]
    if logits.ndim != 1 + len(shape) or min(missing) < 0:
        wanted = ", ".join(map(str, shape))
        raise InputError(f"join_logits needs {name} of (n, {wanted}), not {tuple(logits.shape)}")
    if any(missing):
        logits = nn.functional.pad(logits, [end for more in missing[::-1] for end in (0, more)])
    return logits.flatten(1)


class _Parts:
    """The parts of a batch of observations, by name."""

    def __init__(self, observations: Tensor) -> None:
        self.observations = observations
        self._tens = 2.0 ** torch.arange(NUMBER_BITS, device=observations.device) / 10

    def __getitem__(self, name: str) -> Tensor:
        place = ALL_PARTS[name]
        return self.observations[:, place.slice].unflatten(1, place.shape)

    def between(self, first: str, last: str) -> Tensor:
        """Return the parts from `first` to `last`, flat."""
        return self.observations[:, ALL_PARTS[first].slice.start : ALL_PARTS[last].slice.stop]

    def tens(self, name: str) -> Tensor:
        """Return a part that holds binary numbers, as those numbers divided by 10."""
        return (self[name] * self._tens).sum(-1)


def _turned_planes(part: _Parts) -> Tensor:
    """Return the planes of `Tensors.spaces` and of the icons as (n, planes, 2, 5, 5)."""
    flat = torch.cat([part.between("marks", "targets"), part.between("spaces", "icons")], 1)
    planes = flat.unflatten(1, (-1, SPACES))
    order = _space_order(part["sides"][:, 0, 1].long(), part["spaces"][:, 0, 0].sum(1).long())
    return planes.gather(2, order[:, None].expand_as(planes)).unflatten(2, (2, WIDTH, WIDTH))


def _space_order(sides: Tensor, sizes: Tensor) -> Tensor:
    """Return the spaces (n, 50) of each observer's side, and then those behind them.

    A table made on the host would be shorter, but a CUDA graph could not copy it to the device.
    """
    cells = torch.arange(SIDE, device=sides.device)
    columns, start, sizes = cells % WIDTH, SIDE * sides[:, None], sizes[:, None]
    near, behind = start + cells, SIDE - start + (cells - 2 * columns - 1) + sizes
    return torch.cat([near, behind.where(columns < sizes, near)], 1)


def _lines_and_dice(part: _Parts) -> tuple[Tensor, Tensor]:
    on_table, xs, numbers = part["on_table"][..., None], part["xs"][..., None], part["numbers"]
    shown = numbers.mT @ torch.cat([on_table, on_table * xs], 2)  # Counts of dice by number.
    front, back = part["line_numbers"].unbind(1)
    printed = torch.lerp(front, back, part["sides"][:, 0, 1, None, None, None])
    matches = (printed.flatten(1, 2) @ shown[:, 1:]).unflatten(1, (2, WIDTH))
    twins = numbers @ shown[..., :1] - on_table
    return (
        torch.cat([matches, part["lines"].movedim(1, -1), printed], 3),
        torch.cat([on_table, xs, numbers, twins, part["drafted"].mT], 2),
    )


def _goals(part: _Parts) -> Tensor:
    is_set = nn.functional.pad(part["icons"].flatten(2).amax(2), (0, GOALS - MAX_ICONS))
    drawings = part["shapes"].flatten(2)
    places = is_set.sum(1, keepdim=True).long() + torch.arange(MAX_SHAPES, device=is_set.device)
    drawings = drawings.new_zeros(len(drawings), GOALS, SIDE).scatter_(
        1, places[..., None].expand_as(drawings), drawings
    )
    facts = is_set, drawings.amax(2), part.tens("large_points"), part.tens("small_points")
    return torch.cat([torch.stack(facts, 2), part["large"].mT, part["small"].mT, drawings], 2)


def _table(part: _Parts) -> Tensor:
    numbers = [part.tens(name)[:, None] for name in ("star_points", "hive_points")]
    in_play = part["on_table"] + part["drafted"].sum(1)
    faces = torch.cat([part["faces"].mean(2), part["face_xs"].mean(2, keepdim=True)], 2)
    return torch.cat(
        [
            *(part[name] for name in ("phase", "xs_left", "active", "seated", "rounds_left")),
            part["sides"][:, 1:, 1] * part["sides"][:, :1, 1]
            + part["sides"][:, 1:, 0] * part["sides"][:, :1, 0],
            part["sides"][:, :1, 1],
            *numbers,
            part.between("chain", "sets_to_end"),
            (faces * in_play[..., None]).mean(1),
        ],
        1,
    )
