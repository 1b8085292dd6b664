"""Matches, and what they show."""

from .intervals import Estimate
from .round_robin import Tournament, tournament
from .strength import Evaluation, evaluate

__all__ = ["Estimate", "Evaluation", "Tournament", "evaluate", "tournament"]
