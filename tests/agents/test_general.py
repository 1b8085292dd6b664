import numpy as np
import pytest
import torch

from echt_spitze.agents import load_agent
from echt_spitze.agents.search.agent import value_agent
from echt_spitze.agents.search.turns import TURNS, list_turns
from echt_spitze.envs import GameBatch, InputError, sheet_dict
from echt_spitze.evaluation import evaluate
from echt_spitze.evaluation.match import play_games
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet
from echt_spitze.game.state import EXTRA
from echt_spitze.networks.building import load_weights
from echt_spitze.networks.value.graph.graphs import Link
from echt_spitze.networks.value.graph.network import GeneralNetwork, _sum_links
from echt_spitze.networks.value.network import Afterstates
from echt_spitze.training import train
from echt_spitze.training.learners.td_sheets import random_sheets
from helpers import REFERENCE_GAMES, assert_plays_fair, sheet_of

ODD_SHEETS = [sheet_of(game) for game in REFERENCE_GAMES[16:32]]
# The most spaces, groups and links that a sheet can have.
CROWDED = sheet_dict("level3") | {
    "front": {"grid": [[f"({(5 * r + c) % 8})" for c in range(5)] for r in range(5)]},
    "back": {"grid": [[f"({(5 * r + c) % 8})" for c in range(5)] for r in range(5)]},
    "icons": {str(n): {"name": str(n), "large": 100, "small": 0} for n in range(8)},
    "shapes": {str(n): {"grid": ["#####"] * 5, "large": n, "small": 0} for n in range(8)},
}
QUICK = {"steps": 1, "checks.games": 4, "checks.count": 1, "settings.games": 8}


@pytest.mark.parametrize("players", [1, 2, 4])
def test_compiled_code_computes_what_the_torch_network_does(players):
    setup = GameSetup([*ODD_SHEETS, "level2", "level3", CROWDED], players)
    weights, network = load_agent("general", players=players).weights, GeneralNetwork(setup)
    load_weights(network, weights, "general")
    value, turns = (
        value_agent("", setup, weights, takes_safe_wins=False).value,
        np.zeros(1, TURNS)[0],
    )
    seen, player = [], load_agent("random", setup.source, players, 0)
    play_games([player], np.zeros((60, players), int), np.arange(60), [seen.append])
    states = np.concatenate([moves.before for moves in seen])
    sample = states[:: len(states) // 150 | 1]
    assert (sample["sheet"] == len(setup.sheets) - 1).any()
    for state in sample:
        rules, seat = setup.sheet_rules[state["sheet"]], int(state["seat"])
        list_turns(rules, state, seat, state["phase"] == EXTRA, turns)
        boards = turns["afterstates"][: turns["afterstate_count"]]
        batch = Afterstates(np.repeat(state, len(boards)), np.full(len(boards), seat), boards)
        found = np.empty(len(boards))
        value.value_afterstates(rules, state, seat, boards, found)
        assert found == pytest.approx(network(batch)[0].detach().numpy(), rel=1e-3, abs=0.02)


def test_the_sum_of_links_is_a_matrix_product_with_its_gradient():
    links = np.array([(0, 2, 0.5), (0, 1, 2.0), (2, 1, -1.0), (0, 2, 1.0)], Link.dtype)
    matrix = torch.tensor([[0, 2, 1.5, 0], [0, 0, 0, 0], [0, -1, 0, 0]])
    generator = torch.Generator().manual_seed(0)
    rows = torch.randn(4, 32, generator=generator, requires_grad=True)
    upstream = torch.randn(3, 32, generator=generator)
    ours, torchs = _sum_links(rows, links, 3), matrix @ rows
    torch.testing.assert_close(ours, torchs)
    torch.testing.assert_close(*(torch.autograd.grad(x, rows, upstream)[0] for x in (ours, torchs)))


def test_no_move_depends_on_future_dice_or_rivals_unsettled_marks():
    assert_plays_fair(load_agent("general"))


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_it_beats_greedy_on_odd_sheets(players):
    options = {"sheet": ODD_SHEETS, "players": players, "games": 240}
    result = evaluate("general", **options)
    assert result.agent == "general-v0"
    if players == 1:
        assert result.score.mean > 1.05 * evaluate("greedy", **options).score.mean
    else:
        assert result.win_rate.low > 1 / players


def test_it_reads_the_sheet_from_an_observation_of_either_version():
    pool, expected = GameBatch(8, sheet="level2@0-99"), []
    now = pool.reset(seed=0)
    for game, place in enumerate(pool.sheet_index):
        alone = load_agent("general", f"level2@{place}")
        expected.append(alone.action_values(now.observation[game, :1299]))
    found = load_agent("general", "mini").action_values(now.observation)
    np.testing.assert_allclose(found, expected)
    assert (np.isnan(found) == (now.action_mask == 0)).all()


def test_it_measures_the_luck_where_best_has_no_weights():
    result = evaluate("greedy", sheet="level1@3", players=1, games=200, adjust=True)
    assert result.adjustment.values == "general-v0"
    assert result.adjustment.figures["score"].gain > 2


def test_random_sheets_are_valid_and_repeat_under_a_seed():
    sheets = random_sheets(100, seed=0)
    assert [load_sheet(sheet.as_data()).as_data() for sheet in sheets] == [
        sheet.as_data() for sheet in random_sheets(100, seed=0)
    ]
    assert {sheet.size for sheet in sheets} == {2, 3, 4, 5}


def test_td_on_a_pool_learns_to_play_sheets_that_it_never_saw(tmp_path):
    changes = {"env.sheet": "mini@0-199", "env.players": 1, "steps": 30_000, "checks.count": 1}
    changes |= {"settings.games": 32, "settings.random_sheets": 20, "checks.games": 4}
    run = train("td-general", changes, out=tmp_path, progress=False)
    agents = [load_agent(name, "mini@valid", 1) for name in (run.latest, "greedy")]
    learnt, greedy = (play_games([a], np.zeros((500, 1), int), np.arange(500)) for a in agents)
    assert learnt.mean() > greedy.mean() + 1


def test_td_specialises_general_to_one_sheet(tmp_path):
    changes = QUICK | {"init": "general", "env.sheet": "mini", "settings.learning_rate": 1e-4}
    run = train("td", changes, out=tmp_path, progress=False)
    before, after = (load_agent(name, "mini").weights.arrays for name in ("general", run.latest))
    assert 0 < np.abs(after["group"] - before["group"]).max() < 0.01
    assert "init: general-v0" in (tmp_path / "config.yaml").read_text()


def test_a_network_of_one_sheet_is_refused_on_a_pool(tmp_path):
    with pytest.raises(InputError, match=r"settings\.inputs"):
        train("td-general", QUICK | {"settings.inputs": "patterns"}, out=tmp_path)


def test_a_users_folder_of_the_same_name_is_loaded_by_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train("td", QUICK | {"env.sheet": "mini"}, out="general", progress=False)
    assert load_agent("./general").weights.kind == "values"
    assert load_agent("echt-spitze:general").weights.kind == "general"
