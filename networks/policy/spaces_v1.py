"""The network `spaces` for any sheet, which scores actions by the spaces that they lead to.

The hidden layers read a summary of the position, and give a weight for each feature of a space.
A space's score is the weighted sum of its features. Tensor shapes use the letters of
`space_features_v1`.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from ...game.setup import GameSetup
from ...game.sheets.geometry import LINES, SIDE, WIDTH, adjacent, line_board
from ...game.state import KEEP, States
from . import space_features_v1 as described
from .network import MASKED_LOGIT, PolicyNetwork
from .space_features import plane
from .space_features_v1 import SPACE_FEATURES
from .spaces import SHARPNESS, gain


class SpaceNetworkV1(PolicyNetwork):
    """A policy built for this game, which plays any sheet."""

    kind = "spaces-v1"
    fewest_rows_for_a_thread = 200
    scales: Tensor  # Factors that bring each feature of a space to a size near 1.
    neighbours: Tensor  # (25, 25), whether two spaces are adjacent.
    on_line: Tensor  # (25, 10), whether a space lies on a line.

    def __init__(self, setup: GameSetup, layers: tuple[int, ...], values: int) -> None:
        super().__init__(values, layers=list(layers))
        self.sheets = sheets = min(setup.players, 2)
        self.hidden = nn.Sequential()
        inputs = described.GAME_SUMMARY + sheets * described.SHEET_SUMMARY
        for width, next_width in pairwise((inputs, *layers)):
            self.hidden.extend([nn.Linear(width, next_width), nn.ReLU()])
        self.outputs = {
            "by_feature": sheets * 2 * SPACE_FEATURES,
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
        self.by_feature = nn.Parameter(torch.zeros(2, SPACE_FEATURES))  # Shared by both sheets.
        self.per_x = nn.Parameter(torch.tensor([[0.0], [0.3], [0.5]]))
        for name, table in _tables().items():
            self.register_buffer(name, table, persistent=False)

    def prepare(self, setup: GameSetup, states: States) -> tuple[Tensor, ...]:
        *features, legal = self.tensors(*described.features(setup, states))
        return *features, legal.bool()

    def forward(self, *prepared: Tensor) -> tuple[Tensor, Tensor]:
        summary, spaces, reach, lines, xs, legal = prepared
        head = self.head(self.hidden(summary))
        out = dict(zip(self.outputs, head.split(list(self.outputs.values()), 1), strict=True))
        scores = self._scores(spaces.float(), out["by_feature"])
        gains = gain(scores) * spaces[:, :, described.OPEN, None]

        # Each draft's gains with the current dice, and its mean gain after a re-roll.
        reached = _look_up(gains, reach.flatten(2)).unflatten(2, (WIDTH, -1))
        kept = reached.amax(2)
        size = WIDTH * summary[:, described.SIZE, None, None]
        again = _look_up(gains[:, :, :2] @ self.on_line, lines) / size
        by_die = kept.unflatten(2, (-1, LINES)).amax(3)

        mix = (1 + out["draft_mix"]).split(1, 1)
        drafts = mix[0] * kept[:, 0] + mix[1] * reached[:, 0].mean(1) + mix[2] * again[:, 0]
        if self.sheets > 1:  # Taking a die keeps it from the rival.
            drafts = drafts + (mix[3] * by_die[:, 1]).repeat_interleave(LINES, 1) / 2

        prospects = torch.stack([by_die.amax(2), again.amax(2)], 2).flatten(1)
        signs = prospects.new_tensor([1, -1, -1, 1])[: 2 * self.sheets]
        keep = out["keep"] + ((signs + out["keep_mix"]) * prospects).sum(1, keepdim=True)
        value_mix = out["value_mix"].unflatten(1, (self.valued_seats, -1))
        values = out["value"] + (value_mix * prospects.detach()[:, None]).sum(2) / SHARPNESS

        marks = scores[:, 0].gather(1, xs.long()[:, None])[:, 0]
        drafts = nn.functional.pad(drafts, (0, KEEP - drafts.shape[1]))
        logits = torch.cat([drafts, keep, torch.zeros_like(keep), marks, out["pass"]], 1)
        return torch.where(legal, logits, MASKED_LOGIT), values

    def _scores(self, spaces: Tensor, by_feature: Tensor) -> Tensor:
        """Score each space with 0, 1 and 2 Xs to follow, as (batch, P, MAX_MARKS, 25)."""
        weights = by_feature.unflatten(1, (self.sheets, 2, -1)) + SHARPNESS * self.by_feature
        alone, with_x = ((weights * self.scales) @ spaces).unbind(2)
        is_plain = spaces[:, :, described.OPEN] - spaces[:, :, described.BUBBLE]
        nearby = (gain(alone) * is_plain).square() @ self.neighbours
        following = (with_x + (nearby + 1e-4).sqrt()) * is_plain  # The root is a soft maximum.
        return torch.addcmul(alone[:, :, None], self.per_x, following[:, :, None])


def _look_up(table: Tensor, indices: Tensor) -> Tensor:
    """Return entries of a (batch, P, Xs, n) table, numbered from 1. Index 0 gives 0."""
    return nn.functional.pad(table.flatten(2), (1, 0)).gather(2, indices.long())


def _tables() -> dict[str, Tensor]:
    scales = torch.ones(SPACE_FEATURES)
    scales[described.POINTS :] = described.POINT
    scales[described.NEIGHBOURS : described.SET_CONTESTED] = 0.25
    cells = [divmod(space, WIDTH) for space in range(SIDE)]
    near = [[other in adjacent(cell, diagonals=True) for other in cells] for cell in cells]
    lines = [torch.from_numpy(plane(line_board(0, line, WIDTH))[:SIDE]) for line in range(LINES)]
    return {
        "scales": scales,
        "neighbours": torch.tensor(near).float(),
        "on_line": torch.stack(lines, 1),
    }
