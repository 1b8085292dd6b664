"""A group baseline on shared deals, as in GRPO (Shao et al. 2024, arXiv:2402.03300).

Four games get the same sheet and dice, and each is judged against the other three. The luck of the
dice then cancels, and the policy needs no critic. From this folder, run:

    echt-spitze train ppo-cells algorithm=group_baseline:GroupBaseline env.players=1
"""

import numpy as np
from pydantic import Field

from echt_spitze.training import PPO


class GroupBaseline(PPO):
    class Settings(PPO.Settings):
        group: int = Field(4, ge=2)
        value_weight: float = 0.0

    def estimate_advantages(self, rollout):
        group = self.settings.group
        results = rollout.rewards.sum(0).reshape(-1, group, self.task.players)
        others = (results.sum(1, keepdims=True) - results) / (group - 1)
        by_seat = (results - others).reshape(-1, self.task.players)
        rollout.advantages = by_seat[np.arange(len(by_seat)), rollout.seats]
        rollout.used = rollout.played
