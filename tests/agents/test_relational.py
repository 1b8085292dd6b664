"""The rule-free network `relational`."""

import numpy as np
import pytest
import torch

from echt_spitze.envs import GameBatch
from echt_spitze.networks import Relational
from helpers import DATA

MIXED = ["mini@0", "level1@0", "level2@0", "level3@0", DATA / "crowded.yaml"]


def untrained(players, **settings):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = Relational(2005, players, **settings)
        for weight in network.parameters():
            weight.data += torch.randn(weight.shape) / 10
    return network


def steps_of(sheet, players, count=30):
    games = GameBatch(16, players, sheet, version=1)
    now = games.reset(seed=0)
    for _ in range(count):
        yield torch.as_tensor(now.observation), now.action_mask
        now = games.step(games.sample())


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_the_actions_on_offer_are_the_legal_ones(players):
    network = untrained(players)
    for observations, legal in steps_of(MIXED, players):
        np.testing.assert_equal(network.precompute(observations)[-1].numpy(), legal)


@pytest.mark.parametrize("players", [1, 3])
def test_the_outputs_do_not_depend_on_the_cropping(players):
    network = untrained(players, blocks=2)
    for observations, _ in steps_of("mini@0-9", players, 20):
        cropped = network(*network.precompute(observations, 3, 3))
        torch.testing.assert_close(cropped, network(observations), rtol=1e-4, atol=1e-4)
