"""What is particular to the network `relational`. test_cells.py has what it shares with `cells`."""

import numpy as np
import pytest
import torch

from echt_spitze.envs import GameBatch, InputError, sheet_dict
from echt_spitze.networks import Cells, Relational
from echt_spitze.networks.policy.relational_inputs import SheetInputs, TurnInputs
from echt_spitze.networks.tensors import split_observations
from echt_spitze.training import train
from helpers import DATA

MIXED = ["mini@0", "level1@0", "level2@0", "level3@0", DATA / "crowded.yaml"]


def untrained(players, network_class=Relational, **settings):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = network_class(2005, players, **settings)
        for weight in network.parameters():
            weight.data += torch.randn(weight.shape) / 10
    return network


def steps_of(sheet, players, count=30):
    games = GameBatch(16, players, sheet, version=1)
    now = games.reset(seed=0)
    for _ in range(count):
        yield torch.tensor(now.observation), now.action_mask
        now = games.step(games.sample())


def inputs_of(network, observations):
    inputs = network.precompute(observations)
    return SheetInputs(*inputs[:5]), TurnInputs(*inputs[5:])


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_the_actions_on_offer_are_the_legal_ones(players):
    network = untrained(players)
    for observations, legal in steps_of(MIXED, players):
        np.testing.assert_equal(inputs_of(network, observations)[1].offered.numpy(), legal)


@pytest.mark.parametrize("players", [1, 3])
def test_the_gates_of_the_movers_die_lead_to_the_spaces_that_it_can_mark(players):
    network, checked = untrained(players), 0
    for observations, legal in steps_of(MIXED, players):
        sheet, turn = inputs_of(network, observations)
        by_axis = torch.einsum("ndal,nadk->nalk", turn.placed, turn.gates[..., 1, :])
        reached = (by_axis[:, 0] + by_axis[:, 1].mT).flatten(1) * sheet.spaces[:, :25, 0]
        marking = turn.marks[:, 0, 0].bool().numpy()
        np.testing.assert_equal(reached.numpy()[marking], legal[marking, 62:87])
        checked += marking.sum()
    assert checked


def test_only_the_heads_see_the_dice():
    network, (observations, _) = untrained(1, blocks=2), next(steps_of("level1", 1))
    logits, values, outputs = network(observations)
    features = outputs["features"]
    assert features.shape == (16, network.feature_size)
    torch.testing.assert_close(features, features[:1].expand_as(features))
    assert values.std() > 0 and logits.std(0).sum() > 0


def test_only_a_bubble_hears_from_the_space_behind_it():
    network, (observations, _) = untrained(1), next(steps_of("level1", 1))
    network.group_layers[0].heard.weight.data.zero_()  # Leaves only the direct way.
    sheet, turn = inputs_of(network, observations[:1])
    turn = turn._replace(offered=torch.ones(1, 88))
    before = network(*sheet, *turn)[0][0, 62:87]
    sheet.members[:, :, 25:] = 0
    after = network(*sheet, *turn)[0][0, 62:87]
    bubbles = split_observations(observations).spaces[0, 0, ..., 8].flatten().bool()
    assert (before != after).tolist() == bubbles.tolist()


@pytest.mark.parametrize("players", [1, 3])
def test_the_outputs_do_not_depend_on_the_cropping(players):
    network = untrained(players, blocks=2)
    for observations, _ in steps_of("mini@0-9", players, 20):
        cropped = network(*network.precompute(observations, 3, 3))
        torch.testing.assert_close(cropped, network(observations), rtol=1e-4, atol=1e-4)


def test_every_weight_of_a_deep_network_learns_under_autocast():
    network = untrained(4, width=16, blocks=3)
    observations = torch.cat([each for each, _ in steps_of(MIXED, 4)])[::5]
    with torch.autocast("cpu", torch.bfloat16):
        logits, values, _ = network(observations)
    assert values.shape == (96, 4)
    exact = network(observations)[0]
    assert (logits - exact).norm() < exact.norm() / 20
    (logits.square().sum() + values.square().sum()).backward()
    assert all(0 < weight.grad.norm() < torch.inf for weight in network.parameters())


def test_the_highest_points_and_huge_scores_stay_finite():
    sheet = sheet_dict("level2") | {"star": 100, "hive": 100}
    network = untrained(2)
    network.policy.space.bias.data += 1000
    for observations, _ in steps_of(sheet, 2, 10):
        logits, values, _ = network(observations)
        assert logits.isfinite().all() and values.isfinite().all()


@pytest.mark.parametrize("score", [0.0, 15.0, 50.0])
def test_the_gradients_are_right_however_high_the_scores(score):
    """Scores grow in a long run, and wrong gradients for high ones make it collapse."""
    network, (observations, _) = untrained(1, blocks=2), next(steps_of("level1", 1))
    inputs = tuple(each.double() for each in network.precompute(observations[:2]))
    bias = network.double().policy.space.bias.detach() + score

    def outputs(bias):
        logits, values, _ = torch.func.functional_call(network, {"policy.space.bias": bias}, inputs)
        return logits.sum(), values

    assert torch.autograd.gradcheck(outputs, bias.requires_grad_())


@pytest.mark.parametrize("network_class", [Cells, Relational])
def test_it_is_traced_as_one_graph_and_saves_only_weights(network_class):
    network, (observations, _) = untrained(2, network_class), next(steps_of(MIXED, 2))
    traced = torch.compile(network, backend="eager", fullgraph=True)
    torch.testing.assert_close(traced(observations), network(observations))
    assert network.state_dict().keys() == dict(network.named_parameters()).keys()


def test_it_needs_a_block(tmp_path):
    with pytest.raises(InputError, match=r"network_settings.*blocks"):
        train("ppo-relational", {"settings.network_settings": {"blocks": 0}}, out=tmp_path / "run")
