"""The agents that play by the round search, with points or with learnt values."""

import secrets
from typing import Any, Self

import numpy as np

from ...game.arrays import Floats, Ints
from ...game.observations.decoding import stacked
from ...game.setup import GameSetup
from ...game.state import ACTIONS, States
from ...networks.value import ValueFunction
from ...networks.weights import Weights
from ..base import Agent
from .choice import TIE
from .draft import Rivals
from .luck import measure_luck
from .points import Points
from .round_search import search_round
from .second_round import search_second_round
from .turn_values import thread_cache

RIVAL_NOISE = 1.5  # The softmax temperature that a learnt agent assumes for its rivals.
_NO_VALUES = np.zeros((0, ACTIONS))
_IGNORED = Rivals()


class SearchAgent(Agent):
    """An agent that plays the round search's best action under one value function."""

    def __init__(
        self, name: str, setup: GameSetup, value: ValueFunction, rivals: Rivals = _IGNORED
    ) -> None:
        super().__init__(name, setup)
        self.value = value
        self.rivals = rivals

    def on(self, setup: GameSetup) -> Self:
        moved = super().on(setup)
        if moved is not self:  # The search's cache knows a sheet only by its place in the pool.
            moved.value = self.value._replace(identity=secrets.randbits(62))  # type: ignore[attr-defined]
        return moved

    def choose(self, views: States) -> Ints:
        return self._search(views, _NO_VALUES)

    def values(self, views: States) -> Floats:
        """Return each action's value to the mover, as (views, 88) with NaN where it is illegal."""
        values = np.full((len(views), ACTIONS), np.nan)
        self._search(views, values)
        return values

    def shortfalls(self, views: States, actions: Ints) -> Floats:
        """Return how much value each legal action loses against the best one in its view."""
        values = self.values(views)
        return np.fmax.reduce(values, axis=1) - values[np.arange(len(views)), actions]

    def action_values(self, observation: Any) -> Floats:
        """Return the value of each action, for one observation or for a batch.

        In a solo game, a value is the expected final score. With rivals, it is the chance to win in
        percent, plus half the expected margin. For `greedy`, it is the expected score at the end of
        the round. The values of `optimal` are exact, so an action's regret is the highest value
        less that action's.

        Args:
            observation: One observation, as the dict from `env.last()` or as its array alone. A
                batch is a stack of such arrays, a list of such dicts, or a step of `GameBatch`, and
                may mix the sheets of the agent's pool.

        Returns:
            An array of shape (88,) for one observation, or (games, 88) for a batch. It is NaN where
                an action is illegal, and in the whole row of a game that has nothing to decide.

        Example:
            ```python
            import numpy as np

            from echt_spitze.agents import load_agent
            from echt_spitze.envs import GameBatch

            games = GameBatch(8, players=1, sheet="mini@0-3")
            values = load_agent("optimal", "mini@0-3").action_values(games.reset(seed=0))
            regrets = np.nanmax(values, axis=1) - values[np.arange(8), games.sample()]
            ```
        """
        agent, views, to_move = self.read(observation)
        values = np.full((len(to_move), ACTIONS), np.nan)
        values[to_move] = agent.values(views)
        return values[0] if np.ndim(stacked(observation)) == 1 else values

    def luck(self, states: States, actions: Ints, deals: Ints, replays: int) -> Floats:
        """Return each seat's gain over an average roll in each move, as (games, players)."""
        return self._luck_by(self.value, states, actions, deals, replays)

    def _luck_by(
        self, value: ValueFunction, states: States, actions: Ints, deals: Ints, replays: int
    ) -> Floats:
        luck = np.zeros((len(states), self.setup.players))
        arguments = self.setup.sheet_rules, value, self.rivals, thread_cache()
        measure_luck(*arguments, states, actions, deals, replays, luck)
        return luck

    def _search(self, views: States, values: Floats) -> Ints:
        """Return the best action of each view, and fill in `values` unless it is empty."""
        return self._search_by(self.value, views, values)

    def _search_by(self, value: ValueFunction, views: States, values: Floats) -> Ints:
        actions = np.empty(len(views), np.int64)
        search_round(
            self.setup.sheet_rules, value, self.rivals, thread_cache(), views, actions, values
        )
        return actions


class TwoRoundAgent(SearchAgent):
    """A search agent that looks one round further where a choice is close."""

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
    """Return the agent that plays for the highest expected score at the end of this round."""
    agent = SearchAgent("greedy-v0", setup, Points(secrets.randbits(62)))
    agent.any_sheet = True
    return agent


def value_agent(
    name: str, setup: GameSetup, weights: Weights, takes_safe_wins: bool = True
) -> SearchAgent:
    """Return an agent that plays by the weights of a value network.

    The agent counts a rival's gain as a loss that all other seats share equally. With
    `takes_safe_wins`, it ends the game whenever it can do so with a lead that a rival is unlikely
    to make up in one round.
    """
    weight = 1 / (setup.players - 1) if setup.players > 1 else 0.0
    assert weights.facts.value_function, "only a value network can play by the round search"
    value = weights.facts.value_function(setup, weights.arrays, takes_safe_wins, name)
    agent = SearchAgent(name, setup, value, Rivals(weight, RIVAL_NOISE))
    agent.weights, agent.any_sheet = weights, weights.any_sheet
    return agent
