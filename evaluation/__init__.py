"""Matches between agents, and their results with confidence intervals."""

from .results import Evaluation, Tournament
from .round_robin import tournament
from .stats.intervals import Estimate
from .strength import evaluate

__all__ = ["Estimate", "Evaluation", "Tournament", "evaluate", "tournament"]
