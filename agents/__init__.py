"""The agents: baselines, searches, networks, the solver and users' own."""

from .base import Agent
from .contracts import Algorithm, Task
from .loading import load_agent
from .solver.induction import solve
from .text import TextAgent

__all__ = ["Agent", "Algorithm", "Task", "TextAgent", "load_agent", "solve"]
