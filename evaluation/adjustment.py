"""Take the luck of the dice out of a match's results, with a control variate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..agents.base import Agent
from ..agents.loading import AgentLike, load_agent, shipped_weights
from ..agents.search.agent import SearchAgent
from ..formats.errors import InputError
from ..formats.names import shipped
from ..game.arrays import Floats, Numbers
from ..game.deals import Stream, draw_keys
from ..game.setup import GameSetup
from .deals import Metrics, estimates, play_deals
from .stats.intervals import Estimate
from .watchers.luck import LuckWatcher

# The coefficients are fitted on a quarter as many deals as are reported, within these bounds.
FITTING_DEALS = 200, 1000
MAX_GAIN = 1e6  # Beyond this gain, the remaining variance is rounding error.


@dataclass(frozen=True)
class Gain:
    """The effect of the adjustment on one metric.

    Attributes:
        plain: The metric without the adjustment.
        coefficient: The multiple of the luck subtracted.
        gain: How many times as many games the plain metric needs for an equally narrow interval.
    """

    plain: Estimate
    coefficient: float
    gain: float | None


@dataclass(frozen=True)
class Adjustment:
    """How the luck was taken out of an evaluation.

    Attributes:
        values: The name of the agent whose values measured the luck.
        fitting_games: The number of further games on which the coefficients were fitted.
        figures: What the adjustment did to each metric.
    """

    values: str
    fitting_games: int
    figures: dict[str, Gain]


def load_values(name: AgentLike | None, setup: GameSetup) -> SearchAgent:
    """Return the agent whose values judge the games: `name`, else `best-v0`, else `general`."""
    if name is None:
        name = shipped("best-v0" if shipped_weights("best-v0", setup) else "general-v0")
    agent = load_agent(name, setup.source, setup.players)
    if not isinstance(agent, SearchAgent):
        raise InputError(
            f"values: {agent.name} has no values of positions; "
            "name a checkpoint of td, or best, general, greedy or optimal"
        )
    return agent


def without_luck(
    agents: Sequence[Agent], metrics: Metrics, luck: LuckWatcher, seed: int, threads: int
) -> tuple[Metrics, Adjustment]:
    """Return each metric less a multiple of the luck, and a description of that adjustment.

    The multiples are fitted on further deals, since a fit on the same deals would bias the means.
    """
    count = int(np.clip(len(metrics["score"]) // 4, *FITTING_DEALS))
    other_luck = LuckWatcher(luck.values, count)
    others = play_deals(agents, draw_keys(seed, Stream.FITTING, count), [other_luck], threads)
    adjusted, gains = {}, {}
    for name, plain in estimates(metrics).items():
        coefficient = fit_coefficient(others[name], other_luck.term())
        adjusted[name] = metrics[name] - coefficient * luck.term()
        gains[name] = Gain(plain, coefficient, variance_ratio(metrics[name], adjusted[name]))
    return adjusted, Adjustment(luck.values.name, others["score"].size, gains)


def adjusted_estimates(adjusted: Metrics, plain: Metrics) -> dict[str, Estimate]:
    """Return the intervals of the adjusted metrics.

    An agent that won every game, or none, shows nothing of its win rate's variance. That win rate
    therefore keeps the width of its plain interval.
    """
    found = estimates(adjusted)
    if "win_rate" in plain and np.ptp(plain["win_rate"]) == 0:
        mean, (_, low, high) = found["win_rate"].mean, estimates(plain)["win_rate"]
        if low is not None and high is not None:
            found["win_rate"] = Estimate(mean, min(low, mean), max(high, mean))
    return found


def fit_coefficient(metric: Numbers, luck: Floats) -> float:
    """Return the slope of a metric on the luck, over deals. Both arrays are (deals, seats).

    The slope is shrunk by its own uncertainty, and is zero if it lies within two standard errors
    of zero. So a measure of luck that does not predict these agents' results adds no noise.
    """
    y, x = (part.mean(axis=1) - part.mean() for part in (metric, luck))
    if x @ x < 1e-12 or x @ y == 0:
        return 0.0
    slope = x @ y / (x @ x)
    variance = np.sum((x * (y - slope * x)) ** 2) / (x @ x) ** 2  # White's estimator.
    return float(slope * max(1 - 4 * variance / slope**2, 0.0))


def variance_ratio(plain: Numbers, adjusted: Numbers) -> float | None:
    """Return the deals' plain variance over their adjusted one, or None if the former is zero."""
    before, after = (float(np.var(part.mean(axis=1))) for part in (plain, adjusted))
    return before / max(after, before / MAX_GAIN) if before > 1e-12 else None
