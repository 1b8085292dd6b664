"""Taking the luck of the dice out of a metric, with a control variate whose mean is zero."""

from dataclasses import dataclass

import numpy as np

from ...agents.loading import AgentLike, load_agent, shipped_weights
from ...agents.search.agent import SearchAgent
from ...formats.errors import InputError
from ...game.arrays import Floats, Numbers
from ...game.setup import GameSetup
from ..match import Moves
from ..stats.intervals import Estimate

REPLAYS = 32  # imagined rolls that stand for the mean of a first roll, with rivals
MAX_GAIN = 1e6  # beyond this, only rounding is left of the variance


@dataclass(frozen=True)
class Gain:
    plain: Estimate  # the metric without the adjustment
    coefficient: float
    gain: float | None  # how many times the games the plain metric needs for the same interval


@dataclass(frozen=True)
class Adjustment:
    values: str
    fitting_games: int
    figures: dict[str, Gain]


def load_values(name: AgentLike | None, setup: GameSetup) -> SearchAgent:
    """The agent whose values measure the rolls: the one named, else `best-v0`, else `general`."""
    if name is None:
        name = "best-v0" if shipped_weights("best-v0", setup) else "general-v0"
    agent = load_agent(name, setup.source, setup.players)
    if not isinstance(agent, SearchAgent):
        raise InputError(
            f"values: {agent.name} has no values to measure a roll by; "
            "name a checkpoint of td, or best, general, greedy or optimal"
        )
    return agent


class LuckWatcher:
    """Adds up each roll's value less the mean, in the games of `play_deals`."""

    def __init__(self, values: SearchAgent, deals: int) -> None:
        self.values, self.players = values, values.setup.players
        self.luck = np.zeros((deals * self.players, self.players))

    def __call__(self, moves: Moves) -> None:
        luck = self.values.luck(moves.before, moves.actions, moves.deals, REPLAYS)
        self.luck[moves.games] += luck

    def term(self) -> Floats:
        """The measured seat's luck less its rivals' mean luck: (deals, seats)."""
        luck = self.luck.reshape(-1, self.players, self.players)
        own = np.diagonal(luck, axis1=1, axis2=2)
        return own - (luck.sum(axis=2) - own) / max(self.players - 1, 1)


def fit_coefficient(metric: Numbers, luck: Floats) -> float:
    """The slope of a metric on the luck, over deals, both (deals, seats).

    It is shrunk by its own uncertainty, to zero within two standard errors, so that values which
    say nothing of these agents add no noise.
    """
    y, x = (part.mean(axis=1) - part.mean() for part in (metric, luck))
    if x @ x < 1e-12 or x @ y == 0:
        return 0.0
    slope = x @ y / (x @ x)
    variance = np.sum((x * (y - slope * x)) ** 2) / (x @ x) ** 2  # White's, of the slope
    return float(slope * max(1 - 4 * variance / slope**2, 0.0))


def variance_ratio(plain: Numbers, adjusted: Numbers) -> float | None:
    """How many times less the deals' means vary once adjusted. None if they did not vary."""
    before, after = (float(np.var(part.mean(axis=1))) for part in (plain, adjusted))
    return before / max(after, before / MAX_GAIN) if before > 1e-12 else None
