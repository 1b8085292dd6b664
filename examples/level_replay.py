"""Prioritised level replay (Jiang et al. 2021, arXiv:2010.03934), with sheets as the levels.

PPO plays more often on the sheets where it has most to learn. From this folder, run:

    echt-spitze train level_replay.yaml env.sheet=mini@0-255 --code level_replay:LevelReplay
"""

from typing import Literal

import numpy as np
from pydantic import Field

from echt_spitze.training import PPO


class LevelReplay(PPO):
    """This is PPO with a curriculum over the sheets of its pool."""

    class Settings(PPO.Settings):
        priority: Literal["advantage", "regret"] = Field(
            "advantage",
            description="A sheet's score is the mean absolute advantage of its moves, as in the "
            "paper, or their exact regret, which needs solo games on small sheets.",
        )
        temperature: float = Field(1.0, gt=0, description="A lower value favours the top ranks.")
        staleness: float = Field(
            0.3, ge=0, le=1, description="This share of games goes to sheets not played lately."
        )

    def __init__(self, task):
        super().__init__(task)
        self.scores = np.full(self.sheet_count, np.inf)  # Sheets that are still unseen rank first.
        self.ages = np.zeros(self.sheet_count)  # This counts the rollouts since a sheet was seen.

    def after_rollout(self, rollout):
        settings, sheets = self.settings, rollout.sheets[rollout.used]
        errors = rollout.regrets if settings.priority == "regret" else np.abs(rollout.advantages)
        moves = np.bincount(sheets, minlength=self.sheet_count)
        totals = np.bincount(sheets, errors[rollout.used], self.sheet_count)
        seen = moves > 0
        self.scores[seen] = totals[seen] / moves[seen]
        self.ages = np.where(seen, 1, self.ages + 1)

        # A sheet's rank is the number of sheets that score at least as much, so ties are equal.
        ranks = np.searchsorted(np.sort(-self.scores), -self.scores, side="right")
        by_rank = (ranks.min() / ranks) ** (1 / settings.temperature)
        weights = (1 - settings.staleness) * by_rank / by_rank.sum()
        weights += settings.staleness * self.ages / self.ages.sum()
        self.set_sheet_weights(weights)
        return {"effective_sheets": 1 / np.square(weights).sum()}
