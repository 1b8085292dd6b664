"""The networks that play any sheet, and perfect play on pools."""

import numpy as np
import pytest
import torch

from echt_spitze.agents.policy import PolicyAgent
from echt_spitze.envs import GameBatch, sheet_dict
from echt_spitze.game.observations.encoding import observe
from echt_spitze.game.observations.parts import ALL_PARTS
from echt_spitze.game.setup import GameSetup
from echt_spitze.networks.building import build_network
from echt_spitze.networks.policy import space_features_v1 as described
from helpers import DATA, assert_plays_fair

MIXED = ["level1@0-2", "level2@0-2", "level3@0-2", "mini@0-2", DATA / "crowded.yaml"]


def untrained(kind, setup):
    network = build_network(kind, setup, [16], version=1)
    for weight in network.parameters():
        weight.data += torch.randn(weight.shape, generator=torch.Generator().manual_seed(0)) / 4
    return PolicyAgent(kind, setup, network.weights())


@pytest.mark.parametrize("players", [1, 2, 4])
def test_the_space_features_follow_from_the_observation_alone(players):
    """The agent is made for other sheets, so it has to rebuild each one from what it is shown."""
    setup, agent = GameSetup(MIXED, players), untrained("spaces", GameSetup("mini@9-9", players))
    games = GameBatch(32, players, MIXED)
    games.reset(seed=0)
    for _ in range(10):
        for _ in range(7):
            now = games.step(games.sample())
        reader, views, _ = agent.read(now)
        found = described.features(setup, games._games.states)
        np.testing.assert_equal(described.features(reader.setup, views), found)
        np.testing.assert_equal(found.legal, now.action_mask)


def test_a_spaces_features_say_what_marking_it_does():
    games = GameBatch(1, 1, "mini", version=1)
    games.reset(seed=0)
    sheet, setup = sheet_dict("mini"), GameSetup("mini", 1)
    spaces = described.features(setup, games._games.states).spaces[0, 0].reshape(-1, 5, 5)
    bubbles = np.char.startswith(sheet["front"]["grid"], "(")
    assert spaces[described.OPEN].sum() == spaces[described.OPEN, :3, :3].sum() == 9
    np.testing.assert_equal(spaces[described.BUBBLE, :3, :3], bubbles)
    np.testing.assert_equal(spaces[described.LINES_BY_LACK + 2, :3, :3], 2)
    np.testing.assert_equal(spaces[described.BEHIND_BY_LACK + 2, :3, :3], 2 * bubbles)
    np.testing.assert_equal(spaces[described.POINTS, :3, :3] > 0, bubbles)


@pytest.mark.parametrize("kind", ["spaces", "plain"])
def test_they_play_fair_and_read_the_points(kind):
    assert_plays_fair(agent := untrained(kind, GameSetup("level2@0-3", 3)))
    pair = GameSetup(["level2@0", sheet_dict("level2@0") | {"star": 30}], 3)
    games = GameBatch(1, 3, pair.source)
    games.reset(seed=0)
    states = games._games.states.repeat(2)
    states["sheet"] = 0, 1
    seen = observe(pair, states)[0]
    assert (seen[0] != seen[1]).sum() == np.ptp(ALL_PARTS["star_points"].of(seen), axis=0).sum()
    logits, _ = agent.network(*agent.network.prepare(pair, states))
    assert not torch.allclose(*logits)
