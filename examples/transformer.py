"""Train your own network with our learners: here, a transformer over the spaces and the dice.

Run these commands in this folder:

echt-spitze train ppo-cells env.sheet=mini@0-999 settings.network=transformer:Transformer --out run
echt-spitze eval run --sheet mini@test --code transformer:Transformer
"""

import torch
from torch import nn

from echt_spitze.networks.tensors import join_logits, split_observations


class Transformer(nn.Module):
    observation_version = 1

    def __init__(self, observation_size, players, width=32, depth=2):
        super().__init__()
        self.space, self.die, self.goal, self.table = (nn.LazyLinear(width) for _ in range(4))
        self.places = nn.Parameter(0.1 * torch.randn(25, width))
        layer = nn.TransformerEncoderLayer(width, 2, 2 * width, 0.0, batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, depth, enable_nested_tensor=False)
        self.mark, self.rest = nn.Linear(width, 1), nn.Linear(width, 3 + players)

    def forward(self, observations):
        seen = split_observations(observations)
        goals = self.goal(seen.goals).relu()
        by_set = torch.einsum("ngsrc,ngf->nrcf", seen.goal_spaces, goals)
        by_line = seen.lines[:, 0, :, None] + seen.lines[:, 1, None]
        spaces = self.space(torch.cat([*seen.spaces.unbind(1), by_line], 3)) + by_set
        table = self.table(seen.table) + goals.mean(1)
        tokens = [spaces.flatten(1, 2) + self.places, self.die(seen.dice), table[:, None]]
        spaces, dice, table = self.encoder(torch.cat(tokens, 1)).split([25, 6, 1], 1)
        grid, rest = spaces.unflatten(1, (5, 5)), self.rest(table[:, 0])
        lines = torch.stack([grid.mean(2), grid.mean(1)], 1)
        drafts = torch.einsum("ndf,nalf->ndal", dice, lines) / 8
        return join_logits(drafts, self.mark(grid)[..., 0], rest[:, :3]), rest[:, 3:]
