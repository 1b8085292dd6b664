"""95% intervals for a mean. Each sample is one deal: games on the same dice are not independent."""

from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats


class Estimate(NamedTuple):
    """A mean and its 95% interval. One deal is too few for an interval, which is then None."""

    mean: float
    low: float | None
    high: float | None

    def text(self, form: str = ".2f") -> str:
        """Such as `0.50 (0.40 to 0.60)`."""
        interval = "" if self.low is None else f" ({self.low:{form}} to {self.high:{form}})"
        return f"{self.mean:{form}}{interval}"


def critical_t(samples: int) -> float:
    """How many standard errors a 95% interval spans on each side."""
    from scipy.special import stdtrit  # slow to import, and most commands never get here

    return float(stdtrit(samples - 1, 0.975))


def mean_interval(samples: Floats) -> Estimate:
    """Student's t interval."""
    mean, n = float(np.mean(samples)), len(samples)
    if n < 2:
        return Estimate(mean, None, None)
    half = critical_t(n) * float(np.std(samples, ddof=1)) / n**0.5
    return Estimate(mean, mean - half, mean + half)


def share_interval(samples: Floats) -> Estimate:
    """Wilson's interval for a mean from 0 to 1, which keeps a width even after a clean sweep.

    Deals count as the number of coin tosses that would give a mean with the same variance.
    """
    mean, n = float(np.clip(np.mean(samples), 0, 1)), len(samples)
    if n < 2:
        return Estimate(mean, None, None)
    variance, widest = float(np.var(samples, ddof=1)), mean * (1 - mean)
    tosses = n * widest / variance if variance > 1e-12 and widest > 0 else n
    return wilson(mean, tosses, critical_t(n))


def wilson(mean: float, tosses: float, critical: float = 1.959964) -> Estimate:
    """Wilson's interval for a share of heads."""
    pull, widest = critical**2 / tosses, mean * (1 - mean)
    centre = (mean + pull / 2) / (1 + pull)
    half = (pull * widest + pull**2 / 4) ** 0.5 / (1 + pull)
    return Estimate(mean, max(min(centre - half, mean), 0.0), min(max(centre + half, mean), 1.0))
