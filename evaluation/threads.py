"""Choose the number of PyTorch's threads for a match."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from ..agents.adapters import UserAgent
from ..agents.base import Agent
from ..agents.threads import playing


def torch_threads_for(agents: Sequence[Agent], threads: int | None) -> AbstractContextManager[None]:
    """Give PyTorch the `threads` that a user asked for if their code plays, and otherwise one."""
    has_users_code = any(
        isinstance(agent, UserAgent) or (agent.weights and agent.weights.facts.is_users)
        for agent in agents
    )
    return playing(threads if has_users_code else 1)
