"""Matches, and what they show."""

from .round_robin import Tournament, tournament
from .stats.intervals import Estimate
from .strength import Evaluation, evaluate

__all__ = ["Estimate", "Evaluation", "Tournament", "evaluate", "tournament"]
