"""Comparing algorithms over tasks and seeds, after Agarwal et al. (2021), "Deep reinforcement
learning at the edge of the statistical precipice".

An algorithm's *scores* are a list with an array for each task, which has a score for each seed.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from ...envs.arrays import Floats
from .intervals import Estimate, critical_t, mean_interval, wilson

MIN_SEEDS = 5  # with fewer, no interval is given
RESAMPLES = 10_000


def mean_over_seeds(scores: Floats) -> Estimate:
    """One task's mean, with Student's interval."""
    estimate = mean_interval(scores)
    return estimate if len(scores) >= MIN_SEEDS else Estimate(estimate.mean, None, None)


def interquartile_mean(scores: Sequence[Floats]) -> Estimate:
    """The mean of the middle half of all runs, with a stratified bootstrap interval.

    The bootstrap draws seeds within each task. Its 2.5% and 97.5% points would be too close
    together for a few seeds, so they are moved out (Hesterberg's expanded percentile interval).
    """
    from scipy.stats import trim_mean  # slow to import

    mean, seeds = float(trim_mean(np.concatenate(scores), 0.25)), min(map(len, scores))
    if seeds < MIN_SEEDS:
        return Estimate(mean, None, None)
    rng = np.random.default_rng(0)
    drawn = np.hstack([rng.choice(task, (RESAMPLES, len(task))) for task in scores])
    tail = ndtr(-critical_t(seeds) * (seeds / (seeds - 1)) ** 0.5)
    low, high = np.quantile(trim_mean(drawn, 0.25, axis=1), [tail, 1 - tail])
    return Estimate(mean, min(float(low), mean), max(float(high), mean))


def chance_to_beat(scores: Sequence[Floats], others: Sequence[Floats]) -> Estimate:
    """The chance that a run beats one of the other algorithm on a random task. A tie is half.

    A bootstrap would be certain after five wins in five. But a task's share varies no more than
    one of as many coin tosses as there are seeds (Birnbaum and Klose), so Wilson's interval holds.
    """
    tasks = list(zip(scores, others, strict=True))
    mean = float(np.mean([np.sign(np.subtract.outer(a, b)).mean() / 2 + 0.5 for a, b in tasks]))
    seeds = np.array([min(len(a), len(b)) for a, b in tasks])
    if seeds.min() < MIN_SEEDS:
        return Estimate(mean, None, None)
    return wilson(mean, float(len(tasks) ** 2 / np.sum(1 / seeds)))
