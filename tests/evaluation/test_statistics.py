"""Each statistic on a case that is small enough to work out by hand or to look up."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from echt_spitze.evaluation.adjustment import fit_coefficient, variance_ratio
from echt_spitze.evaluation.deals import estimates
from echt_spitze.evaluation.match import margins, win_shares
from echt_spitze.evaluation.stats.aggregates import (
    chance_to_beat,
    interquartile_mean,
    mean_difference,
    mean_gap,
    mean_over_seeds,
    performance_profile,
)
from echt_spitze.evaluation.stats.intervals import mean_interval, share_interval, wilson
from echt_spitze.evaluation.stats.ratings import fit_ratings, rate


def test_students_interval():
    half = 2.776445 * math.sqrt(2.5 / 5)  # A table gives this t for 4 degrees of freedom.
    assert mean_interval(np.array([1, 2, 3, 4, 5])) == pytest.approx((3, 3 - half, 3 + half))
    assert mean_interval(np.array([7])) == (7, None, None)


@pytest.mark.parametrize("heads", [0, 3, 20])
def test_wilsons_interval_is_scipys(heads):
    expected = stats.binomtest(heads, 20).proportion_ci(method="wilson")
    assert wilson(heads / 20, 20)[1:] == pytest.approx(tuple(expected), abs=1e-6)


def test_a_clean_sweep_keeps_a_width():
    t = 2.262157  # A table gives this for 9 degrees of freedom.
    assert share_interval(np.ones(10)) == pytest.approx((1, 10 / (10 + t**2), 1))
    assert share_interval(np.zeros(10)) == pytest.approx((0, 0, t**2 / (10 + t**2)))


def test_a_deal_is_one_sample_however_many_seats_play_it():
    deals = np.array([1.0, 2, 3, 4, 5])
    by_seat = np.stack([deals + 9, deals - 9], axis=1)
    assert estimates({"score": by_seat})["score"] == mean_interval(deals)


def test_shares_and_margins():
    scores = np.array([[5, 3, 1], [4, 4, 2], [0, 0, 0]])
    np.testing.assert_allclose(win_shares(scores), [[1, 0, 0], [0.5, 0.5, 0], [1 / 3] * 3])
    assert margins(scores).tolist() == [[2, -2, -4], [0, 0, -2], [0, 0, 0]]


def test_the_luck_coefficient_is_the_slope_shrunk_by_its_doubt():
    luck = np.array([[-1.0], [-1], [1], [1]])
    assert fit_coefficient(3 * luck + 7, luck) == pytest.approx(3)
    noise = np.array([[-1.0], [1], [-1], [1]])  # Gives the slope a variance of 1/4.
    assert fit_coefficient(2 * luck + noise, luck) == pytest.approx(2 * (1 - 4 * 0.25 / 2**2))
    assert fit_coefficient(0.9 * luck + noise, luck) == 0
    assert fit_coefficient(noise, 0 * luck) == 0
    assert variance_ratio(2 * luck + noise, noise) == pytest.approx(5)


def test_ten_to_one_is_400_points():
    match, wins = np.array([[0, 1]]), np.array([10.0])
    assert fit_ratings(match, wins, np.array([1.0]), 2) == pytest.approx([200, -200])
    assert fit_ratings(match, wins, np.array([3.0]), 4) == pytest.approx([200, -200])


def test_ratings_of_three_agents_with_strengths_four_two_and_one():
    matches = np.array([[0, 1], [0, 2], [1, 2]])
    ratings = fit_ratings(matches, np.array([20.0, 40, 2]), np.array([10.0, 10, 1]), 2)
    assert ratings == pytest.approx(400 * math.log10(2) * np.array([1, 0, -1]), abs=1e-6)


def test_a_ratings_interval_is_that_of_a_beta_distribution():
    first, _ = rate(np.array([[0, 1]]), np.array([[1.0] * 30 + [0.0] * 10]), 2)
    shares = stats.beta.ppf([0.025, 0.975], 30.5, 10.5)
    assert first.mean == pytest.approx(200 * math.log10(30.5 / 10.5))
    assert first[1:] == pytest.approx(200 * np.log10(shares / (1 - shares)), abs=5)


def test_a_sweep_gets_finite_ratings_with_a_width():
    first, second = rate(np.array([[0, 1]]), np.ones((1, 10)), 2)
    assert second.high < 0 < first.low < first.mean < first.high < math.inf


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    scores = [np.array([-100, 1, 2, 30]), np.array([0, 3, 6, 100])]
    assert interquartile_mean(scores) == ((1 + 2 + 3 + 6) / 4, None, None)


def test_its_bootstrap_draws_within_each_task():
    assert interquartile_mean([np.zeros(5), np.ones(5)]) == (0.5, 0.5, 0.5)


def test_its_interval_is_that_of_every_possible_resample():
    seeds = [0.1, 0.2, 0.4, 0.7, 1.1]
    every = [sum(sorted(draw)[1:4]) / 3 for draw in itertools.product(seeds, repeat=5)]
    mean, low, high = interquartile_mean([np.array(seeds)])
    assert mean == pytest.approx(1.3 / 3) == (low + high) / 2
    assert high - mean == pytest.approx(2.776445 * np.std(every) * math.sqrt(5 / 4), rel=0.1)


def test_a_paired_difference_cancels_what_both_algorithms_share():
    shared, ahead = np.random.default_rng(0).normal(size=(5, 30)), np.arange(5.0)
    found = mean_difference([shared + ahead[:, None], 2 * ahead], [shared, ahead])
    assert found == pytest.approx(mean_interval(ahead))


@pytest.mark.parametrize(
    "seed_spread, sheet_spread", [(0.01, 0.08), (0.03, 0.02), (0.003, 0.15)], ids=str
)
def test_each_interval_holds_the_truth_as_often_as_it_claims(seed_spread, sheet_spread):
    """Two algorithms play three tasks, which share their five seeds and their 20 sheets."""
    rng, (tasks, seeds, sheets) = np.random.default_rng(0), (3, 5, 20)
    levels, lead, noise = np.array([0.55, 0.6, 0.62])[:, None, None], 0.01, 0.05
    run_spread = math.sqrt(3 * seed_spread**2 + noise**2 / sheets)
    runs = levels[:, 0] + lead + run_spread * stats.norm.ppf((np.arange(9999) + 0.5) / 9999)
    chance = stats.norm.cdf(lead / run_spread / math.sqrt(2))
    truths = [0.56, 0, lead, lead, stats.trim_mean(runs.ravel(), 0.25), chance, (runs > 0.6).mean()]

    def by_seed(count=1):
        return rng.normal(0, seed_spread, (count, seeds, 1))

    def by_sheet(share=1.0):
        noises = rng.normal(0, noise, (tasks, seeds, sheets)) * (share < 1)
        return rng.normal(0, share * sheet_spread, sheets) + noises

    hits = np.zeros(len(truths))
    for _ in range(1000):
        shared_seeds, shared_sheets = levels + by_seed(), by_sheet()
        own_seeds = [shared_seeds + by_seed() + by_seed(tasks) + ahead for ahead in (lead, 0)]
        ours, theirs = (list(own + shared_sheets + by_sheet(0.4)) for own in own_seeds)
        found = [
            mean_over_seeds(ours[0]),
            mean_gap(ours[0], (own_seeds[0] + by_sheet() + by_sheet(0.4))[0]),
            mean_difference(ours[:1], theirs[:1]),
            mean_difference(ours, theirs),
            interquartile_mean(ours),
            chance_to_beat(ours, theirs),
            performance_profile(ours, np.array([0.6]))[:, 0],
        ]
        hits += [low <= truth <= high for (_, low, high), truth in zip(found, truths, strict=True)]
    assert hits.min() >= 920 and hits.max() <= 990, hits


def test_the_chance_to_beat_counts_pairs_and_halves_ties():
    ours, theirs = [np.array([1, 3]), np.array([5, 5])], [np.array([2, 3]), np.array([0, 1])]
    assert chance_to_beat(ours, theirs) == ((1.5 / 4 + 1) / 2, None, None)
    sweep = chance_to_beat([np.arange(5) + 9], [np.arange(5)])
    assert sweep == pytest.approx((1, 5 / (5 + 1.959964**2), 1))


def test_fewer_than_five_seeds_get_no_interval():
    assert mean_over_seeds(np.arange(4)) == (1.5, None, None)
    assert mean_over_seeds(np.arange(5)) == pytest.approx(mean_interval(np.arange(5)))
