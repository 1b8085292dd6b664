"""Prioritised level replay (Jiang et al. 2021, arXiv:2010.03934), with sheets as the levels.

PPO plays more often on the sheets where it has most to learn. From this folder, run:

    echt-spitze train level_replay.yaml env.sheet=mini@0-255 --code level_replay:LevelReplay
"""

from typing import Literal

import numpy as np
from pydantic import Field

from echt_spitze.training import PPO


class LevelReplay(PPO):
    class Settings(PPO.Settings):
        # A sheet's score: its mean absolute advantage, as in the paper, or its exact regret.
        priority: Literal["advantage", "regret"] = "advantage"
        temperature: float = Field(0.1, gt=0)  # The paper's β. Lower favours the top ranks.
        staleness: float = Field(0.1, ge=0, le=1)  # The share of replays that go by age.

    def __init__(self, task):
        super().__init__(task)
        self.scores = np.zeros(self.sheet_count)
        self.ages = np.zeros(self.sheet_count)  # Rollouts since a sheet was played; 0 if never.

    def after_rollout(self, rollout):
        settings, sheets = self.settings, rollout.sheets[rollout.used]
        errors = rollout.regrets if settings.priority == "regret" else np.abs(rollout.advantages)
        moves = np.bincount(sheets, minlength=self.sheet_count)
        totals = np.bincount(sheets, errors[rollout.used], self.sheet_count)
        self.scores = np.where(moves > 0, totals / np.maximum(moves, 1), self.scores)
        self.ages = np.where(moves > 0, 1, self.ages + (self.ages > 0))
        if not (seen := self.ages > 0).any():
            return None

        ranks = 1 + np.argsort(np.argsort(-self.scores[seen]))
        by_rank, by_age = ranks ** (-1 / settings.temperature), self.ages[seen]
        replay = (1 - settings.staleness) * by_rank / by_rank.sum()
        replay += settings.staleness * by_age / by_age.sum()
        # A game is a replay as often as a sheet has been seen. Otherwise it takes an unseen sheet.
        weights = np.full(self.sheet_count, 1 / self.sheet_count)
        weights[seen] = seen.mean() * replay
        self.set_sheet_weights(weights)
        return {"effective_sheets": 1 / np.square(weights).sum()}
