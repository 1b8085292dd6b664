"""Monte Carlo tree search with UCT and random playouts, simulated in batches.

    echt-spitze eval examples.mcts:MCTS --sheet mini --games 20

A node's key is the observation of the seat to move, so nobody acts on a rival's secret marks. The
tree has no chance nodes: each simulation throws its own dice, so mean values average over the dice.
"""

import numpy as np

from echt_spitze.envs import Simulator

BATCHES, BATCH = 8, 32
EXPLORATION = 5.0  # UCT's exploration constant, in points.


class Node:
    def __init__(self, mask):
        self.actions = np.flatnonzero(mask)
        self.visits, self.totals = np.zeros((2, len(self.actions)))
        # Includes unfinished simulations, so that one batch tries different actions.
        self.started = np.zeros(len(self.actions))

    def select(self):
        means = self.totals / np.maximum(self.visits, 1)
        bonus = EXPLORATION * np.sqrt(np.log(self.started.sum() + 2) / (self.started + 1e-9))
        edge = (means + bonus).argmax()
        self.started[edge] += 1
        return edge


class MCTS:
    def __init__(self, sheet, players, seed):
        self.sim = Simulator(players, sheet, reward="score" if players == 1 else "margin")
        self.rng = np.random.default_rng(seed)

    def act(self, observation):
        state = self.sim.restore(observation)
        root = Node(observation["action_mask"])
        tree = {self.sim.observe(state).tobytes(): root}
        for _ in range(BATCHES):
            self.simulate(tree, state.repeat(BATCH, axis=0))
        return root.actions[root.visits.argmax()]

    def simulate(self, tree, states):
        """Play each game to its end: by UCT until it has added a node, and then at random."""
        sim, in_tree, chosen = self.sim, np.ones(BATCH, bool), []
        while ((seats := sim.seat(states)) != sim.OVER).any():
            masks = sim.legal(states)
            actions = (masks * (1 + self.rng.random(masks.shape))).argmax(axis=1)
            games = np.flatnonzero(in_tree & (seats >= 0))
            for game, seen in zip(games, sim.observe(states[games]), strict=True):
                if (key := seen.tobytes()) not in tree:
                    tree[key], in_tree[game] = Node(masks[game]), False
                edge = tree[key].select()
                actions[game] = tree[key].actions[edge]
                chosen.append((tree[key], edge, game, seats[game]))
            states = sim.roll(sim.step(states, actions), self.rng.integers(6, size=(BATCH, 6)))
        returns = sim.returns(states)
        for node, edge, game, seat in chosen:  # Each seat maximises its own return.
            node.visits[edge] += 1
            node.totals[edge] += returns[game, seat]
