"""Behaviour cloning: train a network to predict an agent's moves from a Minari dataset.

    echt-spitze dataset best-v0 --sheet mini --players 1 --games 10000 --id mini/best-v0
    python examples/cloning.py [DATASET] [EPOCHS]

It needs the extra `minari`.
"""

import sys

import minari
import numpy as np
import torch
from torch import nn

from echt_spitze.evaluation import evaluate

MINIBATCH = 512


class Clone(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(size, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 88)
        )

    def forward(self, observations, masks):
        return self.layers(observations.float()).masked_fill(masks == 0, -1e9)

    @torch.no_grad()
    def act(self, observation):
        """Return the most likely action for one observation, or for each of a batch."""
        arrays = observation["observation"], observation["action_mask"]
        return self(*map(torch.from_numpy, arrays)).argmax(-1).numpy()

    act_batch = act


def main(dataset_id="mini/best-v0", epochs=6):
    torch.manual_seed(0)
    dataset, epochs = minari.load_dataset(dataset_id), int(epochs)
    # An episode ends with one more observation and mask than it has actions.
    games = [(e.observations[:-1], e.infos["action_mask"][:-1], e.actions) for e in dataset]
    observations, masks, actions = (
        torch.from_numpy(np.concatenate(column)) for column in zip(*games, strict=True)
    )

    clone = Clone(observations.shape[1])
    optimiser = torch.optim.Adam(clone.parameters())
    updates = epochs * -(-len(actions) // MINIBATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, updates)
    for epoch in range(epochs):
        for rows in torch.randperm(len(actions)).split(MINIBATCH):
            logits = clone(observations[rows], masks[rows])
            loss = nn.functional.cross_entropy(logits, actions[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        print(f"epoch {epoch + 1}: loss {loss.item():.3f}")

    game = dataset.env_spec.kwargs
    result = evaluate(clone, game.get("opponent"), sheet=game["sheet"], players=game["players"])
    print(f"the clone scores {result.score.mean:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
