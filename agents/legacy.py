"""Loads the agents and one-seat environments that release 0.1.0 pickled."""

from typing import Any

from ..formats.moved import moved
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
        "policies.PolicyAgent": "legacy.PolicyAgent",
        "searchers.SearchAgent": "legacy.SearchAgent",
        "seated.SeatedGames": "single_agent.seated.SeatedGames",
        "space_features.SpaceFeatures": "legacy.Discarded",
        "space_network.SpaceNetwork": "legacy.Discarded",
    },
)


class Discarded:
    """Stands in for a part of an agent that is built again from its weights."""

    def __new__(cls, *_: Any) -> "Discarded":
        return super().__new__(cls)


class SearchAgent:
    """Turns into today's agent as it is unpickled, as the next two classes do."""

    def __setstate__(self, old: dict[str, Any]) -> None:
        name, setting, weights = old["name"], old["setting"], old.get("weights")
        if weights is None:
            _become(self, load_agent(name, setting.sheet, setting.players))
        else:
            _become(self, from_weights(weights, name, setting))


class PolicyAgent:
    def __setstate__(self, old: dict[str, Any]) -> None:
        _become(self, from_weights(old["weights"], old["name"], old["setting"], old["sample"]))
        self._rng = old["_rng"]


class Arena:
    def __setstate__(self, old: dict[str, Any]) -> None:
        old["games"] = old.pop("table")
        self.__class__, self.__dict__ = arena.Arena, old  # type: ignore[assignment]


def _become(stand_in: Any, agent: Any) -> None:
    stand_in.__class__, stand_in.__dict__ = type(agent), vars(agent)
