"""Who plays: baselines, the round search, networks, the exact solver, and users' own agents."""

from .base import Agent
from .contracts import Algorithm, Task
from .loading import load_agent
from .solver.induction import solve

__all__ = ["Agent", "Algorithm", "Task", "load_agent", "solve"]
