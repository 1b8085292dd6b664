"""Magnetic mirror descent (Sokota et al. 2023, arXiv:2206.05825), as one more term in PPO's loss.

The term is the KL divergence from the policy to a "magnet", a copy of the policy that
follows it slowly. In self-play, that pull damps the cycles in which a policy chases itself.
From this folder, these commands train it, and compare it with the published baselines:

    echt-spitze train magnet.yaml settings.attraction=0.1 --code magnet:Magnet
    echt-spitze benchmark unseen-100k 'algorithms=[magnet.yaml]' --code magnet:Magnet
"""

import torch
from pydantic import Field

from echt_spitze.training import PPO


class Magnet(PPO):
    """PPO with a pull towards a moving average of its own weights."""

    class Settings(PPO.Settings):
        attraction: float = Field(0.05, ge=0, description="The weight of the KL term.")
        magnet_rate: float = Field(0.1, ge=0, le=1, description="Its step after each rollout.")

    def __init__(self, task):
        super().__init__(task)
        self.magnet = self.copy_network()  # The run saves and restores it.

    @torch.no_grad()
    def after_rollout(self, rollout):
        current = self.network.state_dict()  # With buffers, such as batch norm's statistics.
        for name, slow in self.magnet.state_dict().items():
            if slow.is_floating_point():
                slow.lerp_(current[name], self.settings.magnet_rate)
            else:
                slow.copy_(current[name])

    def loss(self, batch):
        loss, metrics = super().loss(batch)
        magnet_log_probs, _ = batch.run(self.magnet)
        # An illegal action has a probability of exactly 0, so it adds nothing to the sum.
        kl = (batch.probs * (batch.log_probs - magnet_log_probs)).sum(1).mean()
        return loss + self.settings.attraction * kl, metrics | {"magnet_kl": kl.item()}
