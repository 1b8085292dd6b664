"""What the space network derives from an observation, using tables of the printed layout.

In shapes, D is the dice in play and P the sheets that are scored: the mover's and, with rivals,
the next seat's. The batch B comes last, where it lets torch use vector instructions; the other
dimensions are too short for that. A *group* is a line, a set, or one place for a shape.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...envs.game.setting import Setting
from ...envs.game.state import EXTRA, WITH_X
from ...envs.observations.parts import OBSERVATION_PARTS
from ...envs.sheets import geometry
from ...envs.sheets.geometry import LINES, SIDE, SPACES, WIDTH

LACKING = 6  # a group lacks 0 (done or blocked) to 5 or more marks
JOKER_PLACE = WIDTH


class Features(NamedTuple):
    summary: Tensor  # (inputs, B) for the hidden layers
    nearness: Tensor  # (P, groups, B) the kind of group, whether it is claimed, and what it lacks
    on_back: Tensor  # (P, 1, B)
    open: Tensor  # (P, 25, B) on the current side
    places: Tensor  # (P, 10, D, B) where along each line each die crosses it
    xs: Tensor  # (D, B)
    usable: Tensor  # (D, D, B) whether the second die is on the table, and is not the first
    placements: Tensor  # (P, D, 10, B) each die and line that the seat has, or could yet take
    xs_at: Tensor  # (25, B) the Xs left after marking each space


def plane(board: int) -> np.ndarray:
    return ((int(board) >> np.arange(SPACES)) & 1).astype(np.float32)


def current_side(planes: Tensor, on_back: Tensor) -> Tensor:
    """(P, 50, B) -> (P, 25, B)"""
    front, back = planes.split(SIDE, 1)
    return torch.lerp(front, back, on_back)


class SpaceFeatures(nn.Module):
    members: Tensor  # (groups, 50)
    advances: Tensor  # (50, groups) how much choosing a space does for the group
    kinds: Tensor  # (groups,) 0 for a line, or 1 + the goal
    spaces: Tensor  # (50, 1)
    hives: Tensor  # (50, 1)
    place_of: Tensor  # (10, 12) for a side and number: where along each line it crosses
    carries: Tensor  # (10, 12) for a side and number: whether it may be placed on each line

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        sheet, rules = setting.sheet, setting.rules
        self.players, self.goals = setting.players, len(sheet.goals)
        self.sheets, self.dice = min(self.players, 2), self.players + 2
        lines = (geometry.line_board(side, line, sheet.size) for side, line in np.ndindex(2, LINES))
        groups = [(0, board, 1.0) for board in lines if board]
        self.lines_and_sets = len(groups) + len(sheet.icons)
        for kind, goal in enumerate(sheet.goals, 1):
            groups += [(kind, board, len(goal.boards) ** -0.5) for board in goal.boards]
        kinds, boards, weights = zip(*groups, strict=True)
        members = np.array([plane(board) for board in boards])
        popped = np.array([plane(b) for b in rules["behind"]]) * plane(rules["bubbles"])[:, None]
        place_of = np.full((LINES, 2, WITH_X), JOKER_PLACE)
        for line, side in np.ndindex(LINES, 2):
            numbers = sheet.sides[side].numbers(1 - line // WIDTH)
            place_of[line, side, list(numbers)] = range(sheet.size)
        tables = {
            "members": members,
            "advances": (members.T + popped @ members.T) * weights,
            "spaces": plane(rules["spaces"])[:, None],
            "hives": plane(rules["hives"])[:, None],
            "place_of": place_of.reshape(LINES, -1),
            "carries": (rules["lines_for"].ravel() >> np.arange(LINES)[:, None]) & 1,
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32), persistent=False)
        self.register_buffer("kinds", torch.tensor(kinds), persistent=False)

    def forward(self, observations: Tensor) -> Features:
        columns = observations.T.contiguous()

        def part(name: str, first: int | None = None) -> Tensor:
            where, shape = OBSERVATION_PARTS[name]
            return columns[where].unflatten(0, shape)[:first].float()

        all_marks, sides = part("marks", self.players).flatten(1, 3), part("sides", self.players)
        marks, on_back = all_marks[: self.sheets], sides[: self.sheets, 1:]
        blocked = self.hives * all_marks.amax(0) * (1 - marks)
        won = (part("large", self.players) + part("small", self.players))[:, : self.goals]
        by_group = nn.functional.pad(won, (0, 0, 1, 0)).index_select(1, self.kinds)
        is_live = 1 - (self.members @ blocked + by_group[: self.sheets]).sign()
        lacks = (self.members @ (1 - marks)).clamp(max=LACKING - 1) * is_live
        few = lacks[:, : self.lines_and_sets]
        summary = [all_marks, sides[:, 1], won, few.sign() / few.clamp(min=1)]
        summary += [part("phase"), part("active"), part("rounds_left")]

        xs, on_table = part("xs", self.dice), part("on_table", self.dice)
        shown = sides[: self.sheets, None, :, None] * part("numbers", self.dice)[:, None]
        shown = shown.flatten(2, 3)  # (P, D, 12, B): each die's number, on each seat's side
        places = (self.place_of @ shown).transpose(1, 2)
        drafted, lines = part("drafted", self.sheets)[:, : self.dice], part("lines", self.sheets)
        could_take = (self.carries @ shown) * (on_table * (1 - drafted.sum(1, True)))[:, :, None]
        first_xs = self._xs_at(places[0], xs * on_table, lines[0]) + (xs * drafted[0]).sum(0)
        return Features(
            summary=torch.cat([each.flatten(0, -2) for each in summary]),
            nearness=((2 * self.kinds[:, None] + by_group.amax(0)) * LACKING + lacks).long(),
            on_back=on_back,
            open=current_side(self.spaces - marks - blocked, on_back),
            places=places.long(),
            xs=xs,
            usable=on_table * (1 - torch.eye(self.dice, device=xs.device))[..., None],
            placements=drafted[:, :, None] * lines.flatten(1, 2)[:, None] + could_take,
            xs_at=torch.lerp(first_xs, part("xs_left")[1], part("phase")[EXTRA]).long(),
        )

    @staticmethod
    def _xs_at(places: Tensor, common_xs: Tensor, line: Tensor) -> Tensor:
        """Which spaces of the mover's line (2, 5, B) a common die with an X reaches: (25, B)."""
        crossing = (places * line.flatten(0, 1)[:, None]).sum(0)
        along = torch.arange(WIDTH, device=line.device)[:, None, None]
        has_x = (((crossing == along) | (crossing == JOKER_PLACE)) * common_xs).amax(1)
        return (line[0][:, None] * has_x + has_x[:, None] * line[1]).flatten(0, 1)
