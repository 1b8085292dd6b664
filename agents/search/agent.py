"""The agents that play by the round search: `greedy`, `optimal`, and learnt values."""

import secrets
from typing import Any, Self

import numpy as np

from ...game.arrays import Floats, Ints
from ...game.observations.decoding import stacked
from ...game.setup import GameSetup
from ...game.state import ACTIONS, States
from ...networks.value import ValueFunction
from ...networks.value.general import KIND as GENERAL
from ...networks.value.general import general_values
from ...networks.value.learnt import NO_SAFE_LEAD, learnt_values, safe_lead
from ...networks.weights import Weights
from ..base import Agent
from .choice import TIE
from .draft import Rivals
from .luck import measure_luck
from .points import Points
from .round_search import search
from .second_round import search_second_round
from .turn_values import thread_cache

RIVAL_NOISE = 1.5
VALUE_KINDS = ("values", GENERAL)  # the kinds of `Weights` that `value_agent` plays with
_NO_VALUES = np.zeros((0, ACTIONS))
_IGNORED = Rivals()


class SearchAgent(Agent):
    """Plays the action that the round search finds best, by one value function."""

    def __init__(
        self, name: str, setup: GameSetup, value: ValueFunction, rivals: Rivals = _IGNORED
    ) -> None:
        super().__init__(name, setup)
        self.value = value
        self.rivals = rivals

    def on(self, setup: GameSetup) -> Self:
        moved = super().on(setup)
        if moved is not self:  # the cache knows a sheet by its place in the pool
            moved.value = self.value._replace(identity=secrets.randbits(62))  # type: ignore[attr-defined]
        return moved

    def choose(self, views: States) -> Ints:
        return self._search(views, _NO_VALUES)

    def values(self, views: States) -> Floats:
        """Each action's value to the mover: (views, 88), NaN where it is illegal."""
        values = np.full((len(views), ACTIONS), np.nan)
        self._search(views, values)
        return values

    def shortfalls(self, views: States, actions: Ints) -> Floats:
        """How far each legal action falls short of the best one in its view."""
        values = self.values(views)
        return np.fmax.reduce(values, axis=1) - values[np.arange(len(views)), actions]

    def action_values(self, observation: Any) -> Floats:
        """Each action's value after one observation: (88,), or (games, 88) after a stack of them.

        It is NaN where the action is illegal.

        Solo, this is the expected final score. With rivals it is the chance to win in percent,
        plus half the expected margin. For `greedy` it is the score at the end of the round.
        """
        agent, views, to_move = self.read(observation)
        values = np.full((len(to_move), ACTIONS), np.nan)
        values[to_move] = agent.values(views)
        return values[0] if np.ndim(stacked(observation)) == 1 else values

    def luck(self, states: States, actions: Ints, deals: Ints, replays: int) -> Floats:
        """What the dice of these moves gave each seat beyond their mean: (games, players)."""
        luck = np.zeros((len(states), self.setup.players))
        arguments = self.setup.sheet_rules, self.value, self.rivals, thread_cache()
        measure_luck(*arguments, states, actions, deals, replays, luck)
        return luck

    def _search(self, views: States, values: Floats) -> Ints:
        actions = np.empty(len(views), np.int64)
        search(
            self.setup.sheet_rules, self.value, self.rivals, thread_cache(), views, actions, values
        )
        return actions


class TwoRoundAgent(SearchAgent):
    """Plays as `agent` does, but looks a round further where a choice is close."""

    def __init__(self, agent: SearchAgent) -> None:
        super().__init__(agent.name, agent.setup, agent.value, agent.rivals)
        self.weights = agent.weights

    def choose(self, views: States) -> Ints:
        values = self.values(views)
        return np.argmax(values >= np.fmax.reduce(values, axis=1, keepdims=True) - TIE, axis=1)

    def values(self, views: States) -> Floats:
        values = super().values(views)
        arguments = self.setup.sheet_rules, self.value, self.rivals, thread_cache()
        search_second_round(*arguments, views, values)
        return values


def greedy_agent(setup: GameSetup) -> SearchAgent:
    agent = SearchAgent("greedy-v0", setup, Points(secrets.randbits(62)))
    agent.any_sheet = True
    return agent


def value_agent(
    name: str, setup: GameSetup, weights: Weights, takes_safe_wins: bool = True
) -> SearchAgent:
    """Plays with the weights of either value network. A rival's gain costs each other seat equally.

    If it `takes_safe_wins`, it ends the game whenever it can do so with a `safe_lead`.
    """
    weight = 1 / (setup.players - 1) if setup.players > 1 else 0.0
    value: ValueFunction
    if weights.kind == GENERAL:
        value = general_values(weights.arrays, takes_safe_wins, name)
    else:
        lead = safe_lead(setup.rules) if takes_safe_wins and setup.players > 1 else NO_SAFE_LEAD
        value = learnt_values(setup, weights.arrays, name)._replace(safe_lead=lead)
    agent = SearchAgent(name, setup, value, Rivals(weight, RIVAL_NOISE))
    agent.weights, agent.any_sheet = weights, weights.any_sheet
    return agent
