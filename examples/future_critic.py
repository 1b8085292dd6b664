"""A critic that knows the dice to come (Mao et al. 2019, arXiv:1807.02264).

No move changes the dice, so a baseline may know them without biasing the gradient. The policy never
sees them, but the run is marked as privileged. From this folder, run:

    echt-spitze train ppo-cells algorithm=future_critic:FutureCritic env.players=1
"""

import torch
from torch import nn

from echt_spitze.training import PPO


class FutureCritic(PPO):
    class Settings(PPO.Settings):
        rounds: int = 3

    def __init__(self, task):
        super().__init__(task)
        dice = self.settings.rounds * 2 * (task.players + 2)
        size = self.network.feature_size + 12 * dice  # A die has one of 12 faces.
        self.critic = nn.Sequential(nn.Linear(size, 64), nn.ReLU(), nn.Linear(64, 1))
        self.optimiser.add_param_group({"params": self.critic.to(task.device).parameters()})

    def luck(self, batch):
        """Return what the dice to come add to the network's value."""
        dice = nn.functional.one_hot(batch.take(self.dice).long(), 12).flatten(1)
        return self.critic(torch.cat([batch.features.detach(), dice], 1))[:, 0]

    def estimate_advantages(self, rollout):
        self.dice = rollout.future_dice(self.settings.rounds)
        with torch.no_grad():
            for batch in self.minibatches(rollout, epochs=1):
                rollout.values.flat[batch.rows] += self.luck(batch).cpu().numpy()
        super().estimate_advantages(rollout)

    def loss(self, batch):
        loss, metrics = super().loss(batch)
        error = (batch.values.detach() + self.luck(batch) - batch.returns).square().mean()
        return loss + self.settings.value_weight * error, metrics | {"critic_loss": error}
