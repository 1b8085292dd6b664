"""Agents that look ahead with the rules. `round_search` is the place to start reading."""

from .draft import Rivals  # pickles of release 0.1.0 look for it here

__all__ = ["Rivals"]
