"""Matches, and what they show."""

from .intervals import Estimate
from .strength import Evaluation, evaluate

__all__ = ["Estimate", "Evaluation", "evaluate"]
