"""What the space network derives from an observation, using tables of the printed layout.

Shapes use B for the batch, D for the dice in play, and P for the sheets that are scored: the
mover's and, with rivals, the next seat's. A *group* is a line, a set, or one place for a shape.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..envs import geometry
from ..envs.geometry import LINES, SIDE, SPACES, WIDTH
from ..envs.observation import OBSERVATION_PARTS
from ..envs.setting import Setting
from ..envs.state import EXTRA, WITH_X

LACKING = 6  # a group lacks 0 (done or blocked) to 5 or more marks
JOKER_PLACE = WIDTH


class Features(NamedTuple):
    summary: Tensor  # (B, inputs) for the hidden layers
    nearness: Tensor  # (B, P, groups) the kind of group, whether it is claimed, and what it lacks
    on_back: Tensor  # (B, P, 1)
    open: Tensor  # (B, P, 25) of the current side
    places: Tensor  # (B, P, 10, D) where along each line each die crosses it
    xs: Tensor  # (B, D)
    usable: Tensor  # (B, D, D) whether the second die is on the table, and is not the first
    placements: Tensor  # (B, P, D, 10) each die and line that the seat has, or could yet take
    xs_at: Tensor  # (B, 1, 25) the Xs left after marking each space
    mask: Tensor  # (B, 88)


def plane(board: int) -> list[int]:
    return [board >> space & 1 for space in range(SPACES)]


class SpaceFeatures(nn.Module):
    members: Tensor  # (groups, 50)
    advances: Tensor  # (groups, 50) how much choosing a space does for the group
    kinds: Tensor  # (groups,) 0 for a line, or 1 + the goal
    place_of: Tensor  # (2 sides, 10, 6 numbers) where along a line that number crosses it
    carries: Tensor  # (2 sides, 6 numbers, 10) whether a die may be placed on the line

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        sheet, rules = setting.sheet, setting.rules[0]
        self.players, self.sheets, self.dice = (
            setting.players,
            min(setting.players, 2),
            setting.players + 2,
        )
        self.goals = len(sheet.goals)
        lines = (geometry.line_board(side, line, sheet.size) for side, line in np.ndindex(2, LINES))
        groups = [(0, board, 1.0) for board in lines if board]
        self.summarised = len(groups) + len(sheet.icons)
        for kind, goal in enumerate(sheet.goals, 1):
            groups += [(kind, board, len(goal.boards) ** -0.5) for board in goal.boards]
        kinds, boards, weights = zip(*groups, strict=True)
        members = np.array([plane(board) for board in boards], np.float32)
        popped = np.array([plane(int(board)) for board in rules["behind"]], np.float32)
        popped *= np.array(plane(int(rules["bubbles"])))[:, None]
        place_of = np.full((2, LINES, WITH_X), JOKER_PLACE)
        for side, line in np.ndindex(2, LINES):
            numbers = sheet.sides[side].numbers(1 - line // WIDTH)
            place_of[side, line, list(numbers)] = range(sheet.size)
        tables = {
            "members": members,
            "advances": np.array(weights, np.float32)[:, None] * (members + members @ popped.T),
            "kinds": np.array(kinds),
            "place_of": place_of,
            "carries": (rules["lines_for"][..., None] >> np.arange(LINES) & 1).astype(np.float32),
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.from_numpy(table), persistent=False)

    def forward(self, observations: Tensor, masks: Tensor) -> Features:
        def part(name: str, first: int | None = None) -> Tensor:
            return OBSERVATION_PARTS[name].of(observations)[:, :first].float()

        all_marks = part("marks", self.players).flatten(2)
        marks, sides = all_marks[:, : self.sheets], part("sides", self.players)[..., 1]
        blocked = (part("hives").flatten(1) * all_marks.amax(1))[:, None] * (1 - marks)
        won = (part("large", self.players) + part("small", self.players))[..., : self.goals]
        lacks = self._lacks(marks, blocked, won[:, : self.sheets])
        claimed = nn.functional.pad(won.amax(1), (1, 0))[:, None, self.kinds]
        closeness = lacks[..., : self.summarised]
        summary = [all_marks, sides, won, closeness.sign() / closeness.clamp(min=1)]
        summary += [part("phase"), part("active"), part("rounds_left")]

        side = sides[:, : self.sheets].long()
        free = part("spaces").flatten(1)[:, None] - marks - blocked
        numbers = part("numbers", self.dice).argmax(2)
        xs, on_table = part("xs", self.dice), part("on_table", self.dice)
        places = self.place_of[side].gather(
            3, numbers[:, None, None].expand(-1, self.sheets, LINES, -1)
        )
        drafted = part("drafted", self.sheets)[..., : self.dice]
        lines = part("lines", self.sheets).flatten(2)
        could_take = self.carries[side[..., None], numbers[:, None]] * on_table[:, None, :, None]
        has_drafted = drafted.sum(2)[..., None, None]
        in_extra = part("phase")[:, EXTRA, None] > 0
        first_xs = self._xs_at(places[:, 0], xs, on_table, drafted[:, 0], lines[:, 0])
        return Features(
            summary=torch.cat([each.flatten(1) for each in summary], 1),
            nearness=((2 * self.kinds + claimed) * LACKING + lacks).long(),
            on_back=side[..., None] > 0,
            open=current_side(free, side[..., None] > 0),
            places=places,
            xs=xs.long(),
            usable=on_table[:, None] * (1 - torch.eye(self.dice, device=xs.device)),
            placements=drafted[..., None] * lines[:, :, None] + (1 - has_drafted) * could_take,
            xs_at=torch.where(in_extra, part("xs_left")[:, 1:], first_xs).long()[:, None],
            mask=masks > 0,
        )

    def _lacks(self, marks: Tensor, blocked: Tensor, won: Tensor) -> Tensor:
        lacks = ((1 - marks) @ self.members.T).clamp(max=LACKING - 1)
        done = nn.functional.pad(won, (1, 0))[..., self.kinds]
        return lacks * (blocked @ self.members.T + done == 0)

    @staticmethod
    def _xs_at(
        places: Tensor, xs: Tensor, on_table: Tensor, drafted: Tensor, line: Tensor
    ) -> Tensor:
        """The Xs of a first mark, (B, 25). Only the spaces of the mover's line mean anything."""
        crossing = (places * line[..., None]).sum(1, keepdim=True)
        along = torch.arange(WIDTH, device=xs.device)[:, None]
        reached = (crossing == along) | (crossing == JOKER_PLACE)
        count = (reached * (xs * on_table)[:, None]).amax(2) + (xs * drafted).sum(1, keepdim=True)
        is_row = line[:, :WIDTH].sum(1)[:, None, None] > 0
        return torch.where(is_row, count[:, None, :], count[:, :, None]).flatten(1)


def current_side(planes: Tensor, on_back: Tensor) -> Tensor:
    """(..., 50) -> (..., 25)"""
    return torch.where(on_back, planes[..., SIDE:], planes[..., :SIDE])
