"""An agent that tries each legal action in random playouts, and takes the best on average.

    echt-spitze eval examples.monte_carlo:MonteCarlo --sheet mini --games 200

It cannot cheat: `restore` gives only what the seat knows, and the playouts throw their own dice.
"""

import numpy as np

from echt_spitze.envs import Simulator

PLAYOUTS = 1024  # Shared by the legal actions of a decision.


class MonteCarlo:
    def __init__(self, sheet, players, seed):
        self.sim = Simulator(players, sheet, reward="score" if players == 1 else "margin")
        self.rng = np.random.default_rng(seed)

    def act(self, observation):
        sim, legal = self.sim, np.flatnonzero(observation["action_mask"])
        root, first = sim.restore(observation), np.resize(legal, PLAYOUTS)
        states = sim.step(root.repeat(PLAYOUTS, axis=0), first)
        # `roll` changes only chance nodes, and `step` changes only states where a seat is to move.
        while (sim.seat(states) != sim.OVER).any():
            states = sim.roll(states, self.rng.integers(6, size=(PLAYOUTS, 6)))
            draws = self.rng.integers(1, 2**16, (PLAYOUTS, 88), np.uint16)
            states = sim.step(states, (sim.legal(states) * draws).argmax(axis=1))
        returns = sim.returns(states)[:, sim.seat(root)[0]]
        return max(legal, key=lambda action: returns[first == action].mean())
