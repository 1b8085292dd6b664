"""Fit ratings on the Elo scale to the win rates of a round robin.

They follow Luce's model: each seat's chance to win is proportional to `10 ** (rating / 400)`. With
two players this is the model of Bradley and Terry, and of Elo.
"""

import numpy as np

from ...game.arrays import Floats, Ints
from .intervals import Estimate

ELO = 400 / np.log(10)
# Extra wins and losses in each match, which keep an unbeaten agent's rating finite.
PRIOR = 0.5
RESAMPLES = 2000
MAX_BLOCKS = 1000  # The most blocks of deals in the bootstrap.


def rate(matches: Ints, shares: Floats, players: int, seed: int = 0) -> list[Estimate]:
    """Return each agent's rating with its 95% interval. The ratings have a mean of zero.

    `matches` has a row for each match, with the agent in the lone seat and the agent in the other
    seats. `shares` is (matches, deals), and holds the lone agent's share of the wins. The intervals
    come from a Bayesian bootstrap. It gives a deal the same weight in every match, because all
    matches share that deal's dice.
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
    """Return the maximum-likelihood ratings, by Newton's method.

    `wins` and `losses` have the shape (..., matches), and the result has the shape (..., agents).
    """
    agents = np.eye(matches.max() + 1)
    design = agents[matches[:, 0]] - agents[matches[:, 1]]
    outer = design[:, :, None] * design[:, None, :]
    strengths = np.zeros((*wins.shape[:-1], len(agents)))
    for _ in range(200):
        chance = 1 / (1 + (players - 1) * np.exp(-strengths @ design.T))
        slope = (wins * (1 - chance) - losses * chance) @ design
        curvature = np.tensordot((wins + losses) * chance * (1 - chance), outer, 1)
        pinned = curvature + 1 + 1e-9 * agents  # Adding 1 keeps the ratings' mean at zero.
        step = np.linalg.solve(pinned, slope[..., None])[..., 0]
        strengths += step / np.maximum(np.abs(step).max(axis=-1, keepdims=True), 1)
        if np.abs(step).max() < 1e-6:
            break
    return ELO * strengths
