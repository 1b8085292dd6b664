"""A search agent: it tries each legal action in random playouts, and takes the best on average.

    echt-spitze eval examples.monte_carlo:MonteCarlo --sheet mini --games 200

`reset(start=observation)` starts from what the seat knows, with fresh dice. A copy of the real
environment would know the dice to come.
"""

import numpy as np

from echt_spitze.envs import GameBatch

PLAYOUTS = 2048  # for each decision, shared among its actions


class MonteCarlo:
    def __init__(self, sheet, players, seed):
        reward = "score" if players == 1 else "margin"
        self.games = GameBatch(PLAYOUTS, players, sheet, reward, copy=False)
        self.rng = np.random.default_rng(seed)

    def act(self, observation):
        legal = np.flatnonzero(observation["action_mask"])
        now = self.games.reset(seed=int(self.rng.integers(2**63)), start=observation)
        seat = now.seat[0]
        actions = first = np.resize(legal, PLAYOUTS)
        earned, running = np.zeros(PLAYOUTS), np.ones(PLAYOUTS, bool)
        while running.any():
            now = self.games.step(actions)
            earned += now.rewards[:, seat] * running
            running &= ~now.terminated  # a game that ends starts again: leave that out
            actions = self.games.sample()
        return max(legal, key=lambda action: earned[first == action].mean())
