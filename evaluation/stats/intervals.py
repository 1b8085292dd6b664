"""95% confidence intervals for a mean.

Each sample should be the mean of all games on one deal, because games with the same dice are not
independent.
"""

from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats


class Estimate(NamedTuple):
    """A mean and its 95% confidence interval.

    Attributes:
        mean: The mean of the samples.
        low: The lower end of the interval, or None if there are too few samples for one.
        high: The upper end of the interval, or None if there are too few samples for one.

    Example:
        ```python
        from echt_spitze.evaluation import evaluate

        mean, low, high = evaluate("greedy", sheet="mini", games=100).win_rate
        assert low <= mean <= high
        ```
    """

    mean: float
    low: float | None
    high: float | None

    def text(self, form: str = ".2f") -> str:
        """Return text such as `0.50 (0.40 to 0.60)`, with each number in the format `form`."""
        interval = "" if self.low is None else f" ({self.low:{form}} to {self.high:{form}})"
        return f"{self.mean:{form}}{interval}"


def critical_t(samples: int) -> float:
    """Return how many standard errors a 95% interval spans on each side of the mean."""
    from scipy.special import stdtrit  # SciPy is slow to import, and few commands need it.

    return float(stdtrit(samples - 1, 0.975))


def mean_interval(samples: Floats) -> Estimate:
    """Return the mean of `samples` with Student's t interval."""
    mean, n = float(np.mean(samples)), len(samples)
    if n < 2:
        return Estimate(mean, None, None)
    half = critical_t(n) * float(np.std(samples, ddof=1)) / n**0.5
    return Estimate(mean, mean - half, mean + half)


def share_interval(samples: Floats) -> Estimate:
    """Return the mean of samples from 0 to 1, with Wilson's interval.

    Unlike Student's interval, this one has a width even if every sample is 0 or every sample is 1.
    The samples count as the number of coin tosses whose mean would have the same variance.
    """
    mean, n = float(np.clip(np.mean(samples), 0, 1)), len(samples)
    if n < 2:
        return Estimate(mean, None, None)
    variance, widest = float(np.var(samples, ddof=1)), mean * (1 - mean)
    tosses = n * widest / variance if variance > 1e-12 and widest > 0 else n
    return wilson(mean, tosses, critical_t(n))


def wilson(mean: float, tosses: float, critical: float = 1.959964) -> Estimate:
    """Return Wilson's interval for a coin that showed heads in the share `mean` of its tosses."""
    pull, widest = critical**2 / tosses, mean * (1 - mean)
    centre = (mean + pull / 2) / (1 + pull)
    half = (pull * widest + pull**2 / 4) ** 0.5 / (1 + pull)
    return Estimate(mean, max(min(centre - half, mean), 0.0), min(max(centre + half, mean), 1.0))
