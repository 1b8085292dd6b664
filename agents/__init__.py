"""Who plays: baselines, the round search, networks, the exact solver, and users' own agents."""

from . import legacy  # noqa: F401
from .base import Agent
from .loading import load_agent
from .plugins import Algorithm, Task
from .search.solver import solve

__all__ = ["Agent", "Algorithm", "Task", "load_agent", "solve"]
