"""Comparing algorithms over tasks and seeds, after Agarwal et al. (2021), "Deep reinforcement
learning at the edge of the statistical precipice".

A task's *scores* are an array with one for each seed. On pools it is (seeds, sheets), and
intervals take the sheets for a sample too. An algorithm has a list of them, one for each task.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, stdtrit

from ...game.arrays import Floats
from .intervals import Estimate, critical_t, wilson

MIN_SEEDS = 5  # with fewer, no interval is given
RESAMPLES = 10_000


def mean_over_seeds(scores: Floats) -> Estimate:
    """One task's mean, with Student's interval, or Welch's over both seeds and sheets."""
    return _welch(_by_seed(scores), [_by_sheet(scores)])


def mean_gap(scores: Floats, others: Floats) -> Estimate:
    """How far the same runs score higher on some sheets than on others."""
    return _welch(_by_seed(scores) - _by_seed(others), [_by_sheet(scores), _by_sheet(others)])


def interquartile_mean(scores: Sequence[Floats]) -> Estimate:
    """The mean of the middle half of all runs, with a stratified bootstrap interval."""
    from scipy.stats import trim_mean  # slow to import

    mean = float(trim_mean(np.concatenate([*map(_by_seed, scores)]), 0.25))
    if min(map(len, scores)) < MIN_SEEDS:
        return Estimate(mean, None, None)
    low, high = _bounds(trim_mean(np.hstack(_resampled(scores)), 0.25, axis=1), scores)
    return Estimate(mean, min(float(low), mean), max(float(high), mean))


def performance_profile(scores: Sequence[Floats], thresholds: Floats) -> Floats:
    """The share of runs above each threshold, on a task drawn at random.

    Returns (1, thresholds), or with enough seeds two more rows for the ends of its interval.
    """

    def shares(tasks: Sequence[Floats]) -> Floats:
        return np.mean([(task[..., None] > thresholds).mean(axis=-2) for task in tasks], axis=0)

    found = shares([*map(_by_seed, scores)])
    if min(map(len, scores)) < MIN_SEEDS:
        return found[None]
    return np.vstack([found, _bounds(shares(_resampled(scores, RESAMPLES // 5)), scores)])


def chance_to_beat(scores: Sequence[Floats], others: Sequence[Floats]) -> Estimate:
    """The chance that a run beats one of the other algorithm on a random task. A tie is half.

    A bootstrap would be certain after five wins in five. But a task's share varies no more than
    one of as many coin tosses as there are seeds (Birnbaum and Klose), so Wilson's interval holds.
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
    """The mean of `seeds`, whose variance is theirs plus that of each sample of `sheets`.

    Noise that belongs to one seed on one sheet is in both, so the interval errs on the wide side.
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
    """For each task, its runs' means with seeds and sheets drawn again: (times, seeds).

    Tasks with equally many sheets get the same draw of them, as they often share their test sheets.
    """
    rng, drawn = np.random.default_rng(0), list[Floats]()
    for task in (np.reshape(task, (len(task), -1)) for task in scores):
        seeds, sheets = task.shape
        counts = np.random.default_rng(sheets).multinomial(sheets, [1 / sheets] * sheets, times)
        means = counts @ task.T / sheets
        drawn.append(np.take_along_axis(means, rng.choice(seeds, (times, seeds)), axis=1))
    return drawn


def _bounds(resampled: Floats, scores: Sequence[Floats]) -> Floats:
    """A bootstrap's 2.5% and 97.5% points would be too close together for a few seeds.

    So they are moved out, which is Hesterberg's expanded percentile interval.
    """
    seeds = min(map(len, scores))
    tail = ndtr(-critical_t(seeds) * (seeds / (seeds - 1)) ** 0.5)
    return np.quantile(resampled, [tail, 1 - tail], axis=0)
