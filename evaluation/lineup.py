"""Load the agents of a match, so that one seed fixes all their random choices."""

import copy
import os
from collections.abc import Sequence

from ..agents.base import Agent, RandomAgent
from ..agents.loading import AgentLike, load_agent
from ..formats.errors import one_of, warn
from ..formats.users_code import AllowedCode
from ..game.actions import ILLEGAL_MODES
from ..game.deals import Stream, draw_keys
from ..game.setup import GameSetup
from .illegal_moves import forgiven


def load_agents(
    names: Sequence[AgentLike],
    setup: GameSetup,
    seed: int,
    sample: bool = False,
    code: AllowedCode = (),
    illegal: str = "raise",
) -> list[Agent]:
    """Load agents whose random choices follow from `seed`, and differ from one another's.

    With `illegal="replace"`, a user's agent plays a random legal move in place of an illegal one.
    """
    one_of("way to treat illegal moves", illegal, ILLEGAL_MODES)
    agents: list[Agent] = []
    own_seeds = (draw_keys(seed, Stream.CHOICES, len(names)) % 2**31).tolist()
    for name, own in zip(names, own_seeds, strict=True):
        agent = load_agent(name, setup.source, setup.players, own, sample=sample, code=code)
        if not isinstance(name, str | os.PathLike):
            if isinstance(agent, RandomAgent) or _is_policy(agent):
                agent = copy.copy(agent)  # The caller's object keeps its generator and `sample`.
            if sample and _is_policy(agent):
                vars(agent)["sample"] = True
            agent.reseed(own)
        agents.append(forgiven(agent, seed + len(agents)) if illegal == "replace" else agent)
    if sample and not any(map(_is_policy, agents)):
        warn("sample changes nothing here: it applies only to our policy networks, such as ppo")
    return agents


def seen_sheets(agent: Agent) -> int | None:
    """Return how many of its sheets the agent trained on, or None if none."""
    return int(agent.has_seen(agent.setup.source).sum()) or None


def _is_policy(agent: Agent) -> bool:
    """Return whether `agent` is a `PolicyAgent`, without the slow import of that class."""
    return isinstance(getattr(agent, "sample", None), bool)
