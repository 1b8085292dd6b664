"""Matches, and what they show."""

from ..formats.moved import moved
from .round_robin import Tournament, tournament
from .stats.intervals import Estimate
from .strength import Evaluation, evaluate

moved(
    __package__,
    {
        "intervals.Estimate": "stats.intervals.Estimate",
        "luck.Adjustment": "watchers.luck.Adjustment",
        "luck.Gain": "watchers.luck.Gain",
        "regret.Regret": "watchers.regret.Regret",
    },
)

__all__ = ["Estimate", "Evaluation", "Tournament", "evaluate", "tournament"]
