"""This module compares algorithms over several tasks and seeds.

The methods follow Agarwal et al. (2021), "Deep reinforcement learning at the edge of the
statistical precipice". The *scores* of an algorithm on one task are an array with one entry for
each seed. On a pool the array is (seeds, sheets), and intervals then treat the sheets as a random
sample too. Functions that aggregate over tasks take a list of such arrays.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, stdtrit

from ...game.arrays import Floats
from .intervals import Estimate, critical_t, wilson

MIN_SEEDS = 5  # With fewer seeds than this, no interval is given.
RESAMPLES = 10_000


def mean_over_seeds(scores: Floats) -> Estimate:
    """Return one task's mean, with Student's interval, or Welch's over both seeds and sheets."""
    return _welch(_by_seed(scores), [_by_sheet(scores)])


def mean_gap(scores: Floats, others: Floats) -> Estimate:
    """Return how much higher the same runs score on one set of sheets than on another."""
    return _welch(_by_seed(scores) - _by_seed(others), [_by_sheet(scores), _by_sheet(others)])


def interquartile_mean(scores: Sequence[Floats]) -> Estimate:
    """Return the mean of the middle half of all runs, with a stratified bootstrap interval."""
    from scipy.stats import trim_mean  # This module is slow to import.

    mean = float(trim_mean(np.concatenate([*map(_by_seed, scores)]), 0.25))
    if min(map(len, scores)) < MIN_SEEDS:
        return Estimate(mean, None, None)
    low, high = _bounds(trim_mean(np.hstack(_resampled(scores)), 0.25, axis=1), scores)
    return Estimate(mean, min(float(low), mean), max(float(high), mean))


def performance_profile(scores: Sequence[Floats], thresholds: Floats) -> Floats:
    """Return the share of runs that score above each threshold, on a task drawn at random.

    The result has one row with a column for each threshold. With enough seeds it has two more rows,
    which hold the ends of the 95% interval.
    """

    def shares(tasks: Sequence[Floats]) -> Floats:
        return np.mean([(task[..., None] > thresholds).mean(axis=-2) for task in tasks], axis=0)

    found = shares([*map(_by_seed, scores)])
    if min(map(len, scores)) < MIN_SEEDS:
        return found[None]
    return np.vstack([found, _bounds(shares(_resampled(scores, RESAMPLES // 5)), scores)])


def chance_to_beat(scores: Sequence[Floats], others: Sequence[Floats]) -> Estimate:
    """Return the chance that a run beats a run of the other algorithm, on a task drawn at random.

    A tie counts as half a win. A bootstrap would claim certainty after five wins in five, so the
    interval is Wilson's. It is valid because a task's share of wins varies no more than the share
    of heads in as many coin tosses as there are seeds (Birnbaum and Klose).
    """
    tasks = [(_by_seed(a), _by_seed(b)) for a, b in zip(scores, others, strict=True)]
    mean = float(np.mean([np.sign(np.subtract.outer(a, b)).mean() / 2 + 0.5 for a, b in tasks]))
    seeds = np.array([min(len(a), len(b)) for a, b in tasks])
    if seeds.min() < MIN_SEEDS:
        return Estimate(mean, None, None)
    return wilson(mean, float(len(tasks) ** 2 / np.sum(1 / seeds)))


def _by_seed(scores: Floats) -> Floats:
    return np.reshape(scores, (len(scores), -1)).mean(axis=1)


def _by_sheet(scores: Floats) -> Floats:
    return np.reshape(scores, (len(scores), -1)).mean(axis=0)


def _welch(seeds: Floats, sheets: Sequence[Floats]) -> Estimate:
    """Return the mean of `seeds`, with Welch's interval over the seeds and the samples of sheets.

    The variance of the mean is the sum of the variances from `seeds` and from each array in
    `sheets`. Noise that belongs to one seed on one sheet is counted in both, so the interval errs
    on the wide side.
    """
    mean = float(np.mean(seeds))
    if len(seeds) < MIN_SEEDS:
        return Estimate(mean, None, None)
    samples = [sample for sample in (seeds, *sheets) if len(sample) > 1]
    parts = np.array([np.var(sample, ddof=1) / len(sample) for sample in samples])
    if parts.sum() == 0:
        return Estimate(mean, mean, mean)
    freedom = 1 / np.sum((parts / parts.sum()) ** 2 / [len(sample) - 1 for sample in samples])
    half = float(stdtrit(freedom, 0.975) * parts.sum() ** 0.5)
    return Estimate(mean, mean - half, mean + half)


def _resampled(scores: Sequence[Floats], times: int = RESAMPLES) -> list[Floats]:
    """Return, for each task, its runs' means after drawing seeds and sheets with replacement.

    Each array has the shape (times, seeds). Tasks with equally many sheets get the same draw of
    sheets, because such tasks often share their test sheets.
    """
    rng, drawn = np.random.default_rng(0), list[Floats]()
    for task in (np.reshape(task, (len(task), -1)) for task in scores):
        seeds, sheets = task.shape
        counts = np.random.default_rng(sheets).multinomial(sheets, [1 / sheets] * sheets, times)
        means = counts @ task.T / sheets
        drawn.append(np.take_along_axis(means, rng.choice(seeds, (times, seeds)), axis=1))
    return drawn


def _bounds(resampled: Floats, scores: Sequence[Floats]) -> Floats:
    """Return the ends of Hesterberg's expanded percentile interval of a bootstrap.

    With only a few seeds, the plain 2.5% and 97.5% points would lie too close together, so this
    interval moves them outward.
    """
    seeds = min(map(len, scores))
    tail = ndtr(-critical_t(seeds) * (seeds / (seeds - 1)) ** 0.5)
    return np.quantile(resampled, [tail, 1 - tail], axis=0)
