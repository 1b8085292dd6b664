"""The rule-free networks `cells` and `relational`, their two helpers, and the transformer."""

import numpy as np
import pytest
import torch

from echt_spitze.agents.policy import PolicyAgent
from echt_spitze.envs import GameBatch, InputError, sheet_dict
from echt_spitze.evaluation import evaluate
from echt_spitze.game.games import Games
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.state import DRAFT, MARK, PASS
from echt_spitze.networks.building import build_network
from echt_spitze.networks.tensors import join_logits, split_observations
from echt_spitze.training import train
from helpers import DATA, ROOT, assert_plays_fair, outcome_of

MIXED = ["mini@0", "level1@0", "level2@0", "level3@0", DATA / "crowded.yaml"]
TINY = {"env.sheet": "mini", "steps": 256, "checks.count": 1, "checks.games": 4, "threads": 1}
TINY |= {"settings.games": 8, "settings.horizon": 16, "settings.minibatch": 64}
EACH_NETWORK = pytest.mark.parametrize("name", ["cells", "relational"])


def untrained(name, setup):
    network, generator = build_network(name, setup), torch.Generator().manual_seed(0)
    for weight in network.parameters():
        weight.data += torch.randn(weight.shape, generator=generator) / 10
    return network


def steps_of(sheet, players, count=30):
    games = GameBatch(16, players, sheet, version=1)
    now = games.reset(seed=0)
    for _ in range(count):
        yield now, split_observations(torch.as_tensor(now.observation))
        now = games.step(games.sample())


def test_the_tensors_have_the_documented_shapes():
    _, seen = next(steps_of("level3", 3))
    shapes = [(2, 5, 5, 10), (2, 5, 11), (6, 13), (16, 37), (16, 2, 5, 5), (57,)]
    assert [tuple(tensor.shape[1:]) for tensor in seen] == shapes
    sheet, goals = sheet_dict("level3"), seen.goals[0]
    sets, shapes = len(sheet["icons"]), len(sheet["shapes"])
    assert goals[:, 0].tolist() == [1] * sets + [0] * (16 - sets)
    assert goals[:, 1].tolist() == [0] * sets + [1] * shapes + [0] * (16 - sets - shapes)
    large = [goal["large"] for kind in ("icons", "shapes") for goal in sheet[kind].values()]
    assert sorted((10 * goals[: len(large), 2]).round().tolist()) == sorted(large)


@pytest.mark.parametrize("players", [1, 4])
def test_spaces_and_lines_match_the_actions_on_either_side(players):
    """Legal moves follow from the tensors only if their side and order are right."""
    on_back = 0
    for now, seen in steps_of(MIXED, players):
        shows = torch.einsum("ndk,nalk->ndal", seen.dice[..., 3:8], seen.lines[..., 6:])
        jokers = seen.dice[..., 2, None, None] * seen.lines[:, None, ..., 6:].sum(-1)
        drafts = (shows + jokers) * seen.dice[..., 0, None, None]
        drafts = drafts * seen.table[:, DRAFT, None, None, None]
        marks = seen.spaces[:, 0, ..., 6] * seen.table[:, MARK : MARK + 2].sum(1)[:, None, None]
        legal, expected = join_logits(drafts, marks, torch.zeros(16, 3)), now.action_mask.copy()
        expected[:, [60, 61, PASS]] = 0
        np.testing.assert_equal(legal.numpy(), expected)
        on_back += seen.table[:, 38].sum()
    assert on_back


def test_the_second_side_lies_behind_the_first():
    popped = 0
    for _, seen in steps_of(MIXED[:4], 1):
        marked, bubble = seen.spaces[..., 0], seen.spaces[..., 8]
        assert (marked.flip(1) >= marked * bubble).all()
        popped += (marked * bubble).sum()
    assert popped


def test_the_helpers_explain_a_wrong_shape():
    with pytest.raises(InputError, match="observation_version = 1"):
        split_observations(torch.zeros(2, 1299))
    with pytest.raises(InputError, match=r"marks of \(n, 5, 5\), not \(2, 25\)"):
        join_logits(torch.zeros(2, 6, 2, 5), torch.zeros(2, 25), torch.zeros(2, 3))


@EACH_NETWORK
def test_a_sheets_outputs_do_not_depend_on_the_pool_that_it_is_in(name):
    alone, pool = GameSetup(MIXED[0], 2), GameSetup(MIXED, 2)
    network, games = untrained(name, pool), GameBatch(8, 2, MIXED[0], version=1)
    agent, now = PolicyAgent("", alone, network.weights()), games.reset(seed=0)
    for _ in range(20):
        views = agent.read(now)[1]
        outputs = [network(*network.prepare(setup, views)) for setup in (alone, pool)]
        torch.testing.assert_close(*outputs, rtol=1e-4, atol=1e-4)
        now = games.step(agent.act_batch(now))


@pytest.mark.parametrize(
    "change",
    [
        {"star": 9},
        {"hive": 3},
        {"extras": "chain"},
        {"shapes": {"bar": {"grid": ["###"], "large": 5, "small": 2}}},
    ],
)
@EACH_NETWORK
def test_it_reads_the_whole_sheet(name, change):
    pair = GameSetup(["level2", sheet_dict("level2") | change], 3)
    network, states = untrained(name, pair), Games(pair, np.zeros(1, int)).states.repeat(2)
    states["sheet"] = 0, 1
    logits, *_ = network(*network.prepare(pair, states))
    assert not torch.allclose(*logits)


@EACH_NETWORK
def test_it_sees_no_secrets(name):
    setup = GameSetup("level2@0-3", 3)
    assert_plays_fair(PolicyAgent(name, setup, untrained(name, setup).weights()))


@pytest.mark.parametrize("config", ["ppo-cells", "dqn-cells", "ppo-relational"])
def test_a_run_on_one_sheet_resumes_exactly_and_plays_any_other(tmp_path, config):
    whole = train(config, TINY, out=tmp_path / "whole", progress=False)
    train(config, TINY, out=tmp_path / "cut", progress=False, callback=lambda row: row["step"] < 99)
    resumed = train(resume=tmp_path / "cut", progress=False)
    np.testing.assert_equal(outcome_of(resumed.folder), outcome_of(whole.folder))
    assert evaluate(whole.best, "random", sheet="level3", games=2).games == 2


@EACH_NETWORK
def test_it_learns_to_play_sheets_that_it_never_saw(tmp_path, name):
    changes = {"env.sheet": "mini@0-99", "env.players": 1, "steps": 20_000, "checks.count": 1}
    run = train(f"ppo-{name}", changes | {"checks.games": 200}, out=tmp_path, progress=False)
    assert run.metrics[-1]["score"] > 22 > run.metrics[0]["score"]


def test_a_wrong_setting_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"network_settings.*did you mean 'width'"):
        train("ppo-cells", {"settings.network_settings": {"widht": 8}}, out=tmp_path / "run")


def test_the_transformer_example_trains_and_plays(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    name = "transformer:Transformer"
    own = {"settings.network": name, "settings.network_settings": {"width": 8, "depth": 1}}
    run = train("ppo-cells", TINY | own, out=tmp_path, progress=False)
    assert evaluate(run.best, "random", sheet="level1", games=2, code=[name]).games == 2
    assert len((ROOT / "examples" / "transformer.py").read_text().splitlines()) <= 40
