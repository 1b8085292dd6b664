"""The agents that play by the round search: `greedy`, `optimal`, and learnt values."""

from typing import Any

import numpy as np

from ...envs.game.setting import Setting
from ...envs.game.state import ACTIONS, Array
from ..base import Agent
from ..checkpoint import Weights
from ..value.learnt import Judge, learnt_judge, points_judge
from .backup import Rivals, search_all
from .luck import measure_luck
from .solver import perfect_judge
from .turns import scratch

RIVAL_NOISE = 1.5
_NO_VALUES = np.zeros((0, ACTIONS))
_IGNORED = Rivals()


class SearchAgent(Agent):
    """Plays the action that the round search finds best, by one judge of afterstates."""

    def __init__(
        self, name: str, setting: Setting, judge: Judge, rivals: Rivals = _IGNORED
    ) -> None:
        super().__init__(name, setting)
        self.judge = judge
        self.rivals = rivals

    def choose(self, views: Array) -> Array:
        return self._search(views, _NO_VALUES)

    def values(self, views: Array) -> Array:
        """What each action is worth to the mover: (views, 88), NaN where it is illegal."""
        values = np.full((len(views), ACTIONS), np.nan)
        self._search(views, values)
        return values

    def shortfalls(self, views: Array, actions: Array) -> Array:
        """How far each legal action falls short of the best one in its view."""
        values = self.values(views)
        return np.fmax.reduce(values, axis=1) - values[np.arange(len(views)), actions]

    def action_values(self, observation: Any) -> Array:
        """What each action is worth after one observation: (88,), NaN where it is illegal.

        Solo, this is the expected final score. With rivals it is the chance to win in percent,
        plus half the expected margin. For `greedy` it is the score at the end of the round.
        """
        return self.values(self.views_of(observation))[0]

    def luck(self, states: Array, actions: Array, deals: Array, replays: int) -> Array:
        """What the dice of these moves gave each seat beyond their mean: (games, players)."""
        luck = np.zeros((len(states), self.setting.players))
        search = self.setting.rules, self.judge, self.rivals, scratch()
        measure_luck(*search, states, actions, deals, replays, luck)
        return luck

    def _search(self, views: Array, values: Array) -> Array:
        actions = np.empty(len(views), np.int64)
        search_all(self.setting.rules, self.judge, self.rivals, scratch(), views, actions, values)
        return actions


def greedy_agent(setting: Setting) -> SearchAgent:
    return SearchAgent("greedy-v0", setting, points_judge(setting))


def optimal_agent(setting: Setting) -> SearchAgent:
    return SearchAgent("optimal", setting, perfect_judge(setting))


def value_agent(name: str, setting: Setting, weights: Weights, closes: bool = True) -> SearchAgent:
    """Plays with the weights of a `ValueNetwork`. A rival's gain costs each other seat equally.

    If it `closes`, it takes any chance to end the game further ahead than a rival would gain from
    the largest bonus and two stars.
    """
    weight = 1 / (setting.players - 1) if setting.players > 1 else 0.0
    judge = learnt_judge(setting, weights.arrays, name)
    if closes and setting.players > 1:
        largest = max(goal.large for goal in setting.sheet.goals)
        judge = judge._replace(safe_lead=largest + 2 * setting.sheet.star + 1)
    agent = SearchAgent(name, setting, judge, Rivals(weight, RIVAL_NOISE))
    agent.weights = weights
    return agent
