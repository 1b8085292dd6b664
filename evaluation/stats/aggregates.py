"""Compare algorithms over several tasks, seeds and sheets.

The statistics follow Agarwal et al. (2021), "Deep reinforcement learning at the edge of the
statistical precipice". The *scores* of an algorithm on one task are an array with one entry for
each seed. On a pool the array is (seeds, sheets), and intervals then treat the sheets as a random
sample too. Functions that aggregate over tasks take a list of such arrays.

Tasks are not independent, because they use the same seeds and often the same test sheets. Tasks
that have equally many seeds are therefore taken to share them, and the same goes for sheets. If
they do not in fact share them, the intervals are still valid.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ...game.arrays import Floats
from .intervals import Estimate, critical_t, wilson

MIN_SEEDS = 5  # The fewest seeds that get an interval.
RESAMPLES = 500  # Enough, since the bootstrap estimates only a variance.


def mean_over_seeds(scores: Floats) -> Estimate:
    """Return one task's mean, with an interval over the seeds and the sheets."""
    return _sum_of_means([scores])


def mean_gap(scores: Floats, others: Floats) -> Estimate:
    """Return how much higher the same runs score on one set of sheets than on another."""
    return _sum_of_means([scores, -others])


def mean_difference(scores: Sequence[Floats], others: Sequence[Floats]) -> Estimate:
    """Return how much higher one algorithm scores than another, on average over the tasks.

    The difference is paired, so all arrays must hold the same seeds, and both lists the same
    sheets. Whatever a seed or a sheet does to both algorithms cancels, which narrows the interval.
    """
    by_sheet_count: dict[int, Floats] = defaultdict(lambda: np.zeros(()))
    for own, other in zip(map(_table, scores), map(_table, others), strict=True):
        by_sheet_count[own.shape[1]] = by_sheet_count[own.shape[1]] + (own - other) / len(scores)
    return _sum_of_means([*by_sheet_count.values()])


def interquartile_mean(scores: Sequence[Floats]) -> Estimate:
    """Return the mean of the middle half of all runs, with a bootstrap interval."""
    from scipy.stats import trim_mean  # Slow to import.

    mean, by_seed, resampled = _bootstrap(lambda runs: trim_mean(np.hstack(runs), 0.25, 1), scores)
    sizes = min(map(len, scores)), max(_table(task).shape[1] for task in scores)
    return _student(float(mean), [by_seed, resampled.var()], sizes)


def performance_profile(scores: Sequence[Floats], thresholds: Floats) -> Floats:
    """Return the share of runs that score above each threshold, on a task drawn at random.

    The result has one row with a column for each threshold. With enough seeds it has two more rows,
    which hold the ends of the 95% interval.
    """

    def shares(runs: Sequence[Floats]) -> Floats:
        return np.mean([(task[..., None] > thresholds).mean(axis=1) for task in runs], axis=0)

    found, by_seed, resampled = _bootstrap(shares, scores)
    if min(map(len, scores)) < MIN_SEEDS:
        return found[None]
    points = zip(found, by_seed, resampled.T, strict=True)
    return np.array([_share(*point, scores=scores) for point in points]).T


def chance_to_beat(scores: Sequence[Floats], others: Sequence[Floats]) -> Estimate:
    """Return the chance that a run beats a run of the other algorithm, on a task drawn at random.

    A tie counts as half a win.
    """

    def chance(runs: Sequence[Floats]) -> Floats:
        tasks = zip(runs[: len(scores)], runs[len(scores) :], strict=True)
        signs = [np.sign(own[:, :, None] - other[:, None]).mean((1, 2)) for own, other in tasks]
        return np.mean(signs, axis=0) / 2 + 0.5

    mean, by_seed, resampled = _bootstrap(chance, both := [*scores, *others])
    if min(map(len, both)) < MIN_SEEDS:
        return Estimate(float(mean), None, None)
    return _share(float(mean), float(by_seed), resampled, both)


def _table(scores: Floats) -> Floats:
    """Return scores in the shape (seeds, sheets), also if they are from one sheet."""
    return np.reshape(scores, (len(scores), -1))


def _sheet_effects(table: Floats) -> Floats:
    """Return how far each sheet's mean lies from the overall mean, without the noise of its games.

    The differences between seeds already contain that noise, and it must not be counted twice. So
    the deviations are shrunk until they have the variance that the analysis of variance assigns to
    the sheets themselves.
    """
    centred = table - table.mean(axis=1, keepdims=True)
    effects = centred.mean(axis=0)
    if len(table) < 2 or not effects.any():
        return effects
    noise = centred.var(axis=0, ddof=1).mean() / len(table)
    return effects * max(1 - noise / effects.var(), 0) ** 0.5


def _sum_of_means(scores: Sequence[Floats]) -> Estimate:
    """Return the sum of the means of tables that share their seeds, but not their sheets."""
    tables = [*map(_table, scores)]
    by_seed = np.sum([table.mean(axis=1) for table in tables], axis=0)
    samples = [by_seed, *map(_sheet_effects, tables)]
    variances = [each.var() / max(len(each) - 1, 1) for each in samples]
    return _student(float(by_seed.mean()), variances, [*map(len, samples)])


def _student(mean: float, variances: Sequence[Any], sizes: Sequence[int]) -> Estimate:
    """Return Student's interval for a mean whose variance is a sum.

    Each of the `variances` comes from a sample of the given size. The first sample is the seeds.
    The degrees of freedom are Satterthwaite's.
    """
    if sizes[0] < MIN_SEEDS:
        return Estimate(mean, None, None)
    if (variance := float(np.sum(variances))) == 0:
        return Estimate(mean, mean, mean)
    shares, freedoms = np.divide(variances, variance), np.maximum(np.subtract(sizes, 1), 1)
    half = float(stdtrit(1 / np.sum(shares**2 / freedoms), 0.975)) * variance**0.5
    return Estimate(mean, mean - half, mean + half)


def _bootstrap(
    statistic: Callable[[Sequence[Floats]], Floats], scores: Sequence[Floats]
) -> tuple[Floats, Floats, Floats]:
    """Return a statistic of the runs' means, its variance over seeds, and its resamples of sheets.

    `statistic` takes an array (resamples, seeds) for each task, and returns one result for each
    resample. A bootstrap of n seeds finds only (n - 1) / n of their variance, which is corrected.
    """
    runs, other_seeds, other_sheets = [], [], []
    for table in map(_table, scores):
        (seeds, sheets), means = table.shape, table.mean(axis=1)
        drawn_seeds = np.random.default_rng([0, seeds]).choice(seeds, (RESAMPLES, seeds))
        drawn_sheets = np.random.default_rng([1, sheets]).choice(sheets, (RESAMPLES, sheets))
        runs.append(means[None])
        other_seeds.append(means[drawn_seeds])
        other_sheets.append(means + _sheet_effects(table)[drawn_sheets].mean(axis=1, keepdims=True))
    seeds = max(min(map(len, scores)), 2)
    by_seed = statistic(other_seeds).var(axis=0) * seeds / (seeds - 1)
    return statistic(runs)[0], by_seed, statistic(other_sheets)


def _share(mean: float, variance: float, resampled: Floats, scores: Sequence[Floats]) -> Estimate:
    """Return the interval of a share of runs, given what `_bootstrap` found for it.

    The seeds give Wilson's interval for as many coin tosses as would have their `variance`. A
    bootstrap sees no variance in a task whose few runs all agree, so the variance is at least that
    of one run's weight. If all runs of all tasks agree, each seed counts as one toss. The sheets
    give a percentile interval, and on each side the two half-widths are added in squares.
    """
    seeds, least = min(map(len, scores)), sum(map(len, scores)) ** -2.0
    if mean in (0, 1):
        over_seeds = wilson(mean, seeds)
    else:
        over_seeds = wilson(mean, mean * (1 - mean) / max(variance, least), critical_t(seeds))
    over_sheets = np.quantile(resampled, [0.025, 0.975])
    below, above = np.hypot(np.array(over_seeds[1:]) - mean, over_sheets - mean).tolist()
    return Estimate(mean, max(mean - below, 0.0), min(mean + above, 1.0))
