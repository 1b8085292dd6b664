"""Hints for a position and a review of a game, from a search agent's action values."""

import copy
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit

from ...agents.search.agent import SearchAgent, value_agent
from ...game.arrays import Floats, Ints
from ...game.records import Record
from ...game.state import States
from ...networks.value.objective import PER_POINT, PER_WIN

Measure = Literal["chance to win", "final score"]

# With rivals, an action value is the chance to win plus a little for the expected margin. In games
# of `best-v0`, that margin is about this many points times the log-odds of winning.
MARGIN_PER_LOG_ODDS = 5.0
_LOG_ODDS = np.linspace(-12, 12, 2401)
_VALUES = PER_WIN * expit(_LOG_ODDS) + PER_POINT * MARGIN_PER_LOG_ODDS * _LOG_ODDS


class Assessment(NamedTuple):
    """What the adviser makes of some views. The last two are (views, 88), NaN where illegal."""

    best: Ints  # the action that it would play
    values: Floats  # in `unit_of(adviser)`, without its penalty for dragging a game out
    estimates: Floats  # the same in `measure_of(adviser)`, which is what players are shown


class Verdict(NamedTuple):
    """One move of a game, judged on what its player knew."""

    step: int
    played: int
    better: int  # `played` itself if no action is worth more
    cost: float  # the value given up
    estimate: float  # of the action played
    loss: float  # how much higher the better action's estimate is


def measure_of(adviser: SearchAgent) -> Measure:
    return "final score" if adviser.setup.players == 1 else "chance to win"


def unit_of(adviser: SearchAgent) -> str:
    """What the adviser's action values mean."""
    return {
        "final score": "expected final score",
        "chance to win": "chance to win in percent, plus half the expected margin",
    }[measure_of(adviser)]


def assess(adviser: SearchAgent, views: States) -> Assessment:
    """No action is valued above the adviser's choice, so ending a won game is never a fault."""
    best, values = adviser.choose(views), _without_penalty(adviser).values(views)
    values = np.minimum(values, values[np.arange(len(views)), best, None])
    if measure_of(adviser) != "chance to win":
        return Assessment(best, values, values)
    return Assessment(best, values, 100 * expit(np.interp(values, _VALUES, _LOG_ODDS)))


def hints(adviser: SearchAgent, record: Record) -> dict[int, float]:
    """The adviser's own action values in the game's last position."""
    return by_action(adviser.values(record.replay.views[-1:])[0])


def by_action(numbers: Floats) -> dict[int, float]:
    return {int(action): float(numbers[action]) for action in np.flatnonzero(np.isfinite(numbers))}


def review(adviser: SearchAgent, record: Record) -> list[Verdict]:
    """How far each move falls short of the adviser's. The dice that followed play no part."""
    verdicts = []
    rows = zip(record.actions, *assess(adviser, record.replay.views[:-1]), strict=True)
    for step, (played, best, values, estimates) in enumerate(rows):
        cost = round(float(values[best] - values[played]), 2)  # rounding drops mere tie-breaks
        better = int(best) if cost else played
        estimate, top = (round(float(estimates[action]), 1) for action in (played, better))
        verdicts.append(Verdict(step, played, better, cost, estimate, round(top - estimate, 1)))
    return verdicts


def _without_penalty(agent: SearchAgent) -> SearchAgent:
    assert agent.weights is not None  # every adviser is a value network
    twin = copy.copy(agent)
    twin.value = value_agent(agent.name, agent.setup, agent.weights, takes_safe_wins=False).value
    return twin
