"""Your own network in our learners: a small convolutional one. From this folder:

echt-spitze train ppo env.sheet=mini settings.network=conv_network:ConvNetwork --out runs/conv
echt-spitze eval runs/conv --code conv_network:ConvNetwork
"""

import torch
from torch import Tensor, nn

from echt_spitze.envs import OBSERVATION_PARTS

PLANES = [OBSERVATION_PARTS[name] for name in ("marks", "targets", "bubbles", "hives", "icons")]


class ConvNetwork(nn.Module):
    def __init__(self, observation_size: int, players: int) -> None:
        super().__init__()
        self.board = nn.Sequential(nn.LazyConv2d(8, 3, padding=1), nn.ReLU(), nn.Flatten())
        self.body = nn.Sequential(nn.Linear(8 * 25 + observation_size, 128), nn.ReLU())
        self.logits, self.values = nn.Linear(128, 88), nn.Linear(128, players)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (n, 88), which get masked, and values (n, players), the observer's first."""
        planes = torch.cat([part.of(observations).flatten(1, -3) for part in PLANES], 1)
        hidden = self.body(torch.cat([self.board(planes), observations], 1))
        return self.logits(hidden), self.values(hidden)
