"""Ratings on the Elo scale, from the win rates of a round robin.

The model is Luce's: each seat wins with a chance in proportion to 10 ** (rating / 400). With two
players that is Bradley and Terry's, and Elo's.
"""

import numpy as np

from ...game.arrays import Floats, Ints
from .intervals import Estimate

ELO = 400 / np.log(10)
PRIOR = 0.5  # of a deal won, and of one lost, in each match: a clean sweep stays finite
RESAMPLES = 2000
MAX_BLOCKS = 1000  # deals are resampled in this many blocks at most


def rate(matches: Ints, shares: Floats, players: int, seed: int = 0) -> list[Estimate]:
    """Ratings with a mean of zero.

    `matches` is (matches, 2): who had one seat, and who had the others. `shares` is (matches,
    deals): the first one's win rate. The intervals come from a Bayesian bootstrap that weighs a
    deal alike in every match, as they all share its dice.
    """
    deals = shares.shape[1]
    starts = np.linspace(0, deals, min(deals, MAX_BLOCKS), endpoint=False).astype(int)
    won, lost = (np.add.reduceat(part, starts, axis=1).T for part in (shares, 1 - shares))
    ratings = fit_ratings(matches, won.sum(axis=0) + PRIOR, lost.sum(axis=0) + PRIOR, players)
    if deals < 2:
        return [Estimate(float(rating), None, None) for rating in ratings]
    rng = np.random.default_rng(seed)
    weights = rng.exponential(size=(RESAMPLES, len(starts)))
    wins, losses = (
        weights @ part + rng.gamma(PRIOR, size=(RESAMPLES, len(matches))) for part in (won, lost)
    )
    lows, highs = np.percentile(fit_ratings(matches, wins, losses, players), [2.5, 97.5], axis=0)
    return [Estimate(*map(float, three)) for three in zip(ratings, lows, highs, strict=True)]


def fit_ratings(matches: Ints, wins: Floats, losses: Floats, players: int) -> Floats:
    """The likeliest ratings, by Newton's method: (..., agents) from (..., matches)."""
    agents = np.eye(matches.max() + 1)
    design = agents[matches[:, 0]] - agents[matches[:, 1]]
    outer = design[:, :, None] * design[:, None, :]
    strengths = np.zeros((*wins.shape[:-1], len(agents)))
    for _ in range(200):
        chance = 1 / (1 + (players - 1) * np.exp(-strengths @ design.T))
        slope = (wins * (1 - chance) - losses * chance) @ design
        curvature = np.tensordot((wins + losses) * chance * (1 - chance), outer, 1)
        pinned = curvature + 1 + 1e-9 * agents  # the 1 keeps the mean at zero
        step = np.linalg.solve(pinned, slope[..., None])[..., 0]
        strengths += step / np.maximum(np.abs(step).max(axis=-1, keepdims=True), 1)
        if np.abs(step).max() < 1e-6:
            break
    return ELO * strengths
