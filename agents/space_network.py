"""A policy built for this game. It scores spaces, and each action by the spaces that it leads to.

A space's score is what the network thinks of the space itself, plus what it thinks of each line,
set and shape that marking it would advance. Then

- a mark's logit is its space's score, plus that of the neighbours which its Xs could mark;
- a draft's logit pools the spaces where its line crosses the other dice;
- the re-roll compares the spaces that the common dice reach with the whole line.

The next seat's sheet is scored too, so that the policy can weigh what it leaves to them.
Shapes are named as in `space_features`.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from ..envs.geometry import LINES, SIDE, SPACES, WIDTH
from ..envs.observation import blank
from ..envs.setting import Setting
from ..envs.state import DICE
from .policies import ILLEGAL, PolicyNetwork
from .space_features import JOKER_PLACE, LACKING, Features, SpaceFeatures, current_side, plane

SHARPNESS = 3.0  # scales the scores, so that small steps in the weights can make a firm policy
MIXES = 8


class SpaceNetwork(PolicyNetwork):
    kind = "spaces"
    neighbours: Tensor  # (25, 50): extra marks on the first may follow a mark on the second

    def __init__(self, setting: Setting, layers: tuple[int, ...]) -> None:
        super().__init__(setting, layers)
        self.features = SpaceFeatures(setting)
        inputs = self.features(*map(torch.from_numpy, blank(setting, 1))).summary.shape[1]
        self.hidden = nn.Sequential()
        for width, next_width in pairwise((inputs, *layers)):
            self.hidden.extend([nn.Linear(width, next_width), nn.ReLU()])
        sheets, kinds = self.features.sheets, 2 * (1 + self.features.goals) * LACKING
        self.sizes = [sheets * SPACES, sheets * kinds, MIXES, 2, 1 + 2 * sheets]
        self.head = nn.Linear(layers[-1], sum(self.sizes))
        nn.init.normal_(self.head.weight, std=0.01 / layers[-1] ** 0.5)
        nn.init.zeros_(self.head.bias)
        self.by_nearness = nn.Parameter(torch.zeros(kinds))  # shared by both sheets
        self.by_space = nn.Parameter(torch.zeros(SPACES))
        self.per_x = nn.Parameter(torch.tensor([[0.0], [0.3], [0.5]]))
        rules = setting.rules[0]
        plain = torch.tensor(plane(int(rules["spaces"] & ~rules["bubbles"]))).float()
        neighbours = torch.tensor([plane(int(board)) for board in rules["neighbours"]]).float()
        neighbours = (plain[:, None] * neighbours).T
        self.register_buffer("neighbours", neighbours[:SIDE] + neighbours[SIDE:], persistent=False)

    def prepare(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, ...]:
        return self.features(observations, masks)

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        seen = Features(*prepared)
        outputs = self.head(self.hidden(seen.summary)).split(self.sizes, 1)
        by_space, by_nearness, mix, (keep_bias, passing), critic = (
            *outputs[:3],
            outputs[3].split(1, 1),
            outputs[4],
        )
        scores = self._scores(seen, by_space, by_nearness)
        reach, again = self._along_lines(
            seen, nn.functional.softplus(scores) * seen.open[:, :, None]
        )
        kept, mix = reach.amax(4), (1 + mix)[..., None, None].unbind(1)

        drafts = mix[0] * kept[:, 0] + mix[1] * reach[:, 0].mean(3) + mix[2] * again[:, 0]
        prospects = (torch.stack([kept, again], 2) * seen.placements[:, :, None]).amax((3, 4))
        keep = keep_bias + mix[3][:, 0] * prospects[:, 0, :1] - mix[4][:, 0] * prospects[:, 0, 1:]
        if self.features.sheets > 1:
            drafts = drafts - mix[5] * self._left_to_rival(seen, reach[:, 1])
            keep = keep - mix[6][:, 0] * prospects[:, 1, :1] + mix[7][:, 0] * prospects[:, 1, 1:]
        drafts = nn.functional.pad(drafts.flatten(1), (0, LINES * (DICE - self.features.dice)))
        marks = scores[:, 0].gather(1, seen.xs_at)[:, 0]
        logits = torch.cat([drafts, keep, torch.zeros_like(keep), marks, passing], 1)
        value = critic[:, 0] + (critic[:, 1:] * prospects.flatten(1).detach()).sum(1) / SHARPNESS
        return logits.masked_fill(~seen.mask, ILLEGAL), value

    def _scores(self, seen: Features, by_space: Tensor, by_nearness: Tensor) -> Tensor:
        """Each space of the current sides, with 0, 1 and 2 Xs to follow: (B, P, 3, 25)."""
        by_sheet = len(by_space), self.features.sheets, -1
        groups = (by_nearness.reshape(by_sheet) + SHARPNESS * self.by_nearness).gather(
            2, seen.nearness
        )
        both_sides = by_space.reshape(by_sheet) + self.by_space + groups @ self.features.advances
        alone = SHARPNESS * current_side(both_sides, seen.on_back)
        nearby = (nn.functional.softplus(alone) * seen.open).square() @ self.neighbours
        nearby = (current_side(nearby, seen.on_back) + 1e-4).sqrt()
        return alone[:, :, None] + self.per_x * nearby[:, :, None]

    @staticmethod
    def _along_lines(seen: Features, gains: Tensor) -> tuple[Tensor, Tensor]:
        """For each own die and line: the gain with each other die, and the mean along the line.

        Returns (B, P, D, 10, D) and (B, P, D, 10).
        """
        grid = gains.unflatten(3, (WIDTH, WIDTH))
        lines = torch.cat([grid, grid.transpose(3, 4)], 3)
        lines = torch.cat([lines, lines.amax(4, keepdim=True)], 4)  # (B, P, 3, 10, 6)
        xs = (seen.xs[:, :, None] + seen.xs[:, None])[:, None, :, None]
        line = torch.arange(LINES, device=xs.device)[:, None]
        index = (xs * LINES + line) * (JOKER_PLACE + 1) + seen.places[:, :, None]
        reach = lines.flatten(2).gather(2, index.flatten(2)).view(index.shape)
        own_xs = seen.xs[:, None, :, None].expand(index.shape[:4])
        return reach * seen.usable[:, None, :, None], lines.mean(4).gather(2, own_xs)

    @staticmethod
    def _left_to_rival(seen: Features, reach: Tensor) -> Tensor:
        """The rival's best gain without each die: (B, D, 1)."""
        pairs = (reach * seen.placements[:, 1, :, :, None]).amax(2)
        others = 1 - torch.eye(pairs.shape[1], device=pairs.device)
        return (pairs[:, None] * (others[:, :, None] * others[:, None])).amax((2, 3))[..., None]
