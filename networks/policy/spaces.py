"""The network `spaces` for one sheet: a policy that is built for this game.

It scores each space, and then scores each action by the spaces that the action leads to. A space's
score has a term for the space itself, and one for each line, set and shape that it would advance.

- A mark's logit is its space's score, plus that of the neighbours which its Xs could mark.
- A draft's logit pools the spaces where its line crosses the other dice.
- The logit for keeping the dice compares the spaces that they reach with the whole line.

The next seat's sheet is scored too, so that the policy can weigh the dice that it leaves. Tensor
shapes use the letters of `space_features`, but here the batch B comes last. That lets PyTorch use
vector instructions, for which the other axes are too short.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ...game.arrays import Floats
from ...game.setup import GameSetup
from ...game.sheets.geometry import LINES, SIDE, SPACES, WIDTH
from ...game.state import DICE, States
from .batch_last import batch_last, highest
from .network import MASKED_LOGIT, PolicyNetwork
from .space_features import (
    LACKING,
    Features,
    SheetTables,
    features,
    plane,
    sheet_tables,
    summary_size,
)

# A factor on the scores, so that small steps in the weights can make a decisive policy.
SHARPNESS = 3.0


class SpaceNetwork(PolicyNetwork):
    """A policy for one sheet. Its hidden layers give the terms of the spaces' scores."""

    kind = "spaces"
    fewest_rows_for_a_thread = 400
    neighbours: Tensor  # (50, 25): where extra marks may follow each space.
    advances: Tensor  # (50, groups): how much each space does for each group.

    def __init__(self, setup: GameSetup, layers: tuple[int, ...], values: int) -> None:
        super().__init__(values, layers=list(layers))
        self.tables, self.sheets = sheet_tables(setup), min(setup.players, 2)
        inputs = summary_size(setup, self.tables)
        self.hidden = nn.Sequential()
        for width, next_width in pairwise((inputs, *layers)):
            self.hidden.extend([nn.Linear(width, next_width), nn.ReLU()])
        sheets, kinds = self.sheets, 2 * (1 + len(setup.sheet.goals)) * LACKING
        self.outputs = {
            "by_space": sheets * SPACES,
            "by_nearness": sheets * kinds,
            "draft_mix": 4,
            "keep_mix": 2 * sheets,
            "value_mix": values * 2 * sheets,
            "keep": 1,
            "pass": 1,
            "value": values,
        }
        self.head = nn.Linear(layers[-1], sum(self.outputs.values()))
        nn.init.normal_(self.head.weight, std=0.01 / layers[-1] ** 0.5)
        nn.init.zeros_(self.head.bias)
        self.by_space = nn.Parameter(torch.zeros(SPACES, 1))  # Both sheets share these two.
        self.by_nearness = nn.Parameter(torch.zeros(kinds, 1))
        self.per_x = nn.Parameter(torch.tensor([0.0, 0.3, 0.5]))
        for name, table in _matrices(setup, self.tables).items():
            self.register_buffer(name, torch.tensor(table, dtype=torch.float32), persistent=False)

    def prepare(self, setup: GameSetup, states: States) -> tuple[Tensor, ...]:
        return self.tensors(*features(setup, self.tables, states))

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        seen, sheets = _turned(Features(*prepared)), self.sheets
        head = torch.addmm(self.head.bias[:, None], self.head.weight, self.hidden(seen.summary).T)
        out = dict(zip(self.outputs, head.split(list(self.outputs.values())), strict=True))
        scores = self._scores(seen, out["by_space"], out["by_nearness"])
        reach, again = self._along_lines(seen, gain(scores) * seen.open[:, None])
        kept, own, *rivals = highest(reach, 3), *reach.unbind()

        mix = 1 + out["draft_mix"]
        drafts = mix[0] * kept[0] + mix[1] * own.mean(2) + mix[2] * again[0]
        if rivals:
            drafts = drafts - mix[3] * self._left_to_rival(seen, rivals[0])
        unused = drafts.new_zeros(LINES * (DICE - len(seen.xs)), len(seen.summary))

        # Each sheet's best gain with the current dice, and its mean gain after a re-roll.
        prospects = torch.stack([highest(x * seen.placements, 1, 2) for x in (kept, again)], 1)
        prospects = prospects.flatten(0, 1)
        signs = prospects.new_tensor([1, -1, -1, 1])[: 2 * sheets, None]
        keep = out["keep"] + ((signs + out["keep_mix"]) * prospects).sum(0)
        value_mix = out["value_mix"].unflatten(0, (self.valued_seats, -1))
        values = out["value"] + (value_mix * prospects.detach()).sum(1) / SHARPNESS

        marks = scores[0].gather(0, seen.xs_at[None])[0]
        logits = [drafts.flatten(0, 1), unused, keep, torch.zeros_like(keep), marks, out["pass"]]
        return torch.cat(logits).T.contiguous().masked_fill(seen.illegal, MASKED_LOGIT), values.T

    def _scores(self, seen: Features, by_space: Tensor, by_nearness: Tensor) -> Tensor:
        """Score each current side's spaces with 0, 1 and 2 Xs to follow: (P, MAX_MARKS, 25, B)."""
        by_sheet = self.sheets, -1
        by_nearness = by_nearness.unflatten(0, by_sheet) + SHARPNESS * self.by_nearness
        by_groups = self.advances @ by_nearness.gather(1, seen.nearness)
        both_sides = by_space.unflatten(0, by_sheet) + self.by_space + by_groups
        alone = SHARPNESS * _current_side(both_sides, seen.on_back)
        nearby = self.neighbours @ (gain(alone) * seen.open).square()
        nearby = (_current_side(nearby, seen.on_back) + 1e-4).sqrt()  # A soft maximum.
        return alone[:, None] + self.per_x[:, None, None] * nearby[:, None]

    @staticmethod
    def _along_lines(seen: Features, gains: Tensor) -> tuple[Tensor, Tensor]:
        """Return two gains for putting each die on each line.

        The first, (P, D, 10, D, B), is the gain where the line crosses each other die. The second,
        (P, D, 10, B), is the mean gain along the line.
        """
        grid = gains.unflatten(2, (WIDTH, WIDTH))
        lines = torch.cat([grid, grid.transpose(2, 3)], 2)
        lines = torch.cat([lines, highest(lines, 3).unsqueeze(3)], 3)  # A joker takes the best.
        table = nn.functional.pad(lines.flatten(1, 3), (0, 0, 1, 0))
        reach = table.gather(1, seen.crossings.flatten(1, 3)).view(seen.crossings.shape)
        without, with_x, _ = lines.mean(3).split(1, 1)
        return reach, torch.addcmul(without, with_x - without, seen.xs[:, None])

    @staticmethod
    def _left_to_rival(seen: Features, reach: Tensor) -> Tensor:
        """Return (D, 1, B), the rival's best gain if the mover takes each die away."""
        pairs = highest(reach * seen.placements[1, :, :, None], 1)
        others = 1 - torch.eye(len(pairs), device=pairs.device)
        return highest(pairs * (others[:, :, None] * others[:, None])[..., None], 1, 2)[:, None]


def _matrices(setup: GameSetup, tables: SheetTables) -> dict[str, Floats]:
    rules, bubbles = setup.rules, plane(setup.rules["bubbles"])[:, None]
    near, behind, members = (
        np.array([plane(board) for board in boards])
        for boards in (rules["neighbours"], rules["behind"], tables.boards)
    )
    places = np.where(tables.kinds > 0, np.bincount(tables.kinds)[tables.kinds], 1)
    return {
        "neighbours": (near[:, :SIDE] + near[:, SIDE:]) * (1 - bubbles),
        "advances": (members.T + (behind * bubbles) @ members.T) * places**-0.5,
    }


def _turned(seen: Features) -> Features:
    """Move the batch to the last axis, and convert to the types that indices and sums need."""
    indices = {
        n: batch_last(getattr(seen, n), torch.int64) for n in ("nearness", "crossings", "xs_at")
    }
    flags = {n: batch_last(getattr(seen, n)) for n in ("on_back", "open", "xs", "placements")}
    return seen._replace(**indices, **flags)


def _current_side(planes: Tensor, on_back: Tensor) -> Tensor:
    """Pick each player's current side (P, 25, B) from both sides (P, 50, B)."""
    front, back = planes.split(SIDE, 1)
    return torch.lerp(front, back, on_back)


def gain(score: Tensor) -> Tensor:
    """Return a smooth `max(score, 0)`. A player may pass, so a bad space costs nothing."""
    return (score + (score.square() + 2).sqrt()) / 2
