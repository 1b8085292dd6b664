"""Turn a search agent's action values into hints and a review of a game."""

import copy
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit

from ...agents.search.agent import SearchAgent, value_agent
from ...agents.solver.agent import OptimalAgent
from ...agents.solver.induction import optimum
from ...game.arrays import Floats, Ints
from ...game.records import Record
from ...game.state import States
from ...networks.value.objective import PER_POINT, PER_WIN
from .matches import solo_mean

Measure = Literal["chance to win", "final lead", "final score", "round score"]

# Points of expected lead per unit of log-odds of winning, as seen in games of `best`. With rivals,
# an action value is the chance to win plus a little for that lead.
LEAD_PER_LOG_ODDS = 5.0
DECIDED = 5.0  # A game is decided when the chance to win, or to lose, is below this percent.
SOLO_GAMES = 100  # Games played to measure an adviser's mean solo score.
_LOG_ODDS = np.linspace(-200, 200, 8001)
_VALUES = PER_WIN * expit(_LOG_ODDS) + PER_POINT * LEAD_PER_LOG_ODDS * _LOG_ODDS


class Assessment(NamedTuple):
    """The adviser's opinion of a batch of positions."""

    best: Ints  # The recommended action in each position.
    values: Floats  # Action values (positions, 88), with NaN where illegal.


class Hints(NamedTuple):
    """The numbers that a player is shown in one position."""

    best: int
    measure: Measure
    estimates: dict[int, float]  # The `measure` after each legal action.


class Verdict(NamedTuple):
    """The judgement of one move, by what its player knew."""

    step: int
    played: int
    better: int  # Equal to `played` if no action is worth more.
    loss: float  # What the move gave up, in the adviser's own measure.
    measure: Measure  # The measure of the next two fields.
    as_played: float
    at_best: float


class Adviser:
    """A judge of positions, built on any search agent."""

    def __init__(self, name: str, agent: SearchAgent) -> None:
        self.name, self.agent = name, agent
        self.measure: Measure = "final score" if agent.setup.players == 1 else "chance to win"
        if agent.weights is None and not isinstance(agent, OptimalAgent):
            self.measure = "round score"  # `greedy` looks no further than the end of the round.

    def assess(self, views: States) -> Assessment:
        """Search each position once, and return the best actions and all action values.

        Where the mover has as good as won, the agent is also asked for its own choice, which ends
        the game early. No action is valued above that choice, so ending a won game is no mistake.
        """
        values = self._judge.values(views)
        best = np.nanargmax(values, axis=1)
        if self.measure == "chance to win":
            won = _chance(np.nanmax(values, axis=1)) > 100 - 2 * DECIDED
            if won.any():
                best[won] = self.agent.choose(views.compress(won))
        return Assessment(best, np.minimum(values, values[np.arange(len(views)), best, None]))

    def hints(self, record: Record) -> Hints:
        """Return the hints for the last position of an unfinished game."""
        (best,), (values,) = self.assess(record.replay.views[-1:])
        measure, estimates = self._shown(values)
        legal = np.flatnonzero(np.isfinite(values)).tolist()
        return Hints(int(best), measure, {action: float(estimates[action]) for action in legal})

    def review(self, record: Record) -> list[Verdict]:
        """Return a verdict on every move. The dice that followed a move play no part in it."""
        verdicts = []
        rows = zip(record.actions, *self.assess(record.replay.views[:-1]), strict=True)
        for step, (played, best, values) in enumerate(rows):
            # Rounding drops the tiny differences that only break ties.
            better = int(best) if round(values[best] - values[played], 2) else played
            own = _chance(values) if self.measure == "chance to win" else values
            measure, shown = self._shown(values)
            loss = round(own[better].round(1) - own[played].round(1), 1)
            verdicts.append(Verdict(step, played, better, loss, measure, *shown[[played, better]]))
        return verdicts

    @cached_property
    def mean_solo_score(self) -> float:
        """The adviser's mean solo score on its sheet, exact for the solver."""
        if isinstance(self.agent, OptimalAgent):
            return optimum(self.agent.setup)
        return solo_mean(self.agent, SOLO_GAMES)

    def _shown(self, values: Floats) -> tuple[Measure, Floats]:
        """Convert one position's action values to the measure that tells its moves apart.

        In a decided game, every move has nearly the same chance, so the expected lead is shown.
        """
        if self.measure != "chance to win":
            return self.measure, values
        chances = _chance(values)
        if np.nanmax(chances) < DECIDED or np.nanmin(chances) > 100 - DECIDED:
            return "final lead", LEAD_PER_LOG_ODDS * _log_odds(values)
        return self.measure, chances

    @cached_property
    def _judge(self) -> SearchAgent:
        """The agent without its penalty for dragging out a won game.

        That penalty makes agents finish their games, but it would distort the chances to win.
        """
        agent = self.agent
        if agent.weights is None:
            return agent
        judge = copy.copy(agent)
        judge.value = value_agent(
            self.name, agent.setup, agent.weights, takes_safe_wins=False
        ).value
        return judge


def _log_odds(values: Floats) -> Floats:
    return np.interp(values, _VALUES, _LOG_ODDS)


def _chance(values: Floats) -> Floats:
    """Convert action values in a game with rivals to chances to win, in percent."""
    return 100 * expit(_log_odds(values))
