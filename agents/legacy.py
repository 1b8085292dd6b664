"""Loads the agents and one-seat environments that release 0.1.0 pickled."""

from typing import Any

from ..envs.arrays import Ints
from ..envs.game.state import States
from ..formats.moved import moved
from .base import Agent
from .loading import from_weights, load_agent
from .single_agent import arena

moved(
    __package__,
    {
        "arena.Arena": "legacy.Arena",
        "gymnasium_view.SeatEnv": "single_agent.gymnasium_envs.SeatEnv",
        "gymnasium_view.SeatVectorEnv": "single_agent.gymnasium_envs.SeatVectorEnv",
        "judges.Judge": "legacy.Discarded",
        "plain_network.PlainNetwork": "legacy.Discarded",
        "policies.PolicyAgent": "legacy.OldAgent",
        "searchers.SearchAgent": "legacy.OldAgent",
        "seated.SeatedGames": "single_agent.seated.SeatedGames",
        "space_features.SpaceFeatures": "legacy.Discarded",
        "space_network.SpaceNetwork": "legacy.Discarded",
    },
)


class Discarded:
    """Stands in for a part of an agent that is built again from its weights."""

    def __new__(cls, *_: Any) -> "Discarded":
        return super().__new__(cls)


class OldAgent(Agent):
    """Turns into today's search agent or policy agent as it is unpickled."""

    def __setstate__(self, old: dict[str, Any]) -> None:
        name, setting, weights = old["name"], old["setting"], old.get("weights")
        if weights is None:
            agent = load_agent(name, setting.sheet, setting.players)
        else:
            agent = from_weights(weights, name, setting, old.get("sample", False))
        generator = {"_rng": old["_rng"]} if "_rng" in old else {}
        self.__class__, self.__dict__ = type(agent), vars(agent) | generator  # type: ignore[assignment]

    def choose(self, views: States) -> Ints:
        raise NotImplementedError("no object stays of this class")


class Arena:
    """Turns into today's `Arena` as it is unpickled."""

    def __setstate__(self, old: dict[str, Any]) -> None:
        old["games"] = old.pop("table")
        self.__class__, self.__dict__ = arena.Arena, old  # type: ignore[assignment]
