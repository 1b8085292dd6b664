"""Tests of the PettingZoo AEC environment."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test, state_test

from echt_spitze.envs import InputError, echt_spitze_v0
from echt_spitze.evaluation.match import margins, win_shares
from echt_spitze.game.observations.parts import OBSERVATION_PARTS
from echt_spitze.game.sheets.reading import parse_sheet
from echt_spitze.game.state import EXTRA, MARK, PASS
from helpers import EVERY_SETTING, legal, positions

state_checks = sys.modules[state_test.__module__]


@pytest.mark.filterwarnings("ignore::UserWarning")  # It advises against dict observations.
@pytest.mark.parametrize("sheet, players", EVERY_SETTING)
def test_pettingzoos_own_checks(sheet, players):
    def make(**options):
        return echt_spitze_v0.env(players=players, sheet=sheet, **options)

    api_test(make(), num_cycles=200)
    seed_test(make, num_cycles=50)
    state_checks.test_state_space(make())
    state_checks.test_state(make(), num_cycles=50)


def test_it_is_registered():
    env = pettingzoo.make("aec", "EchtSpitze-v0", players=3)
    assert env.possible_agents == ["player_0", "player_1", "player_2"]


def test_importing_the_environments_loads_neither_torch_nor_jax():
    code = "import sys, echt_spitze.envs; sys.exit(len({'torch', 'jax'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("reward", ["win", "margin", "score"])
@pytest.mark.parametrize("players", [2, 4])
def test_rewards_add_up_the_same_both_ways(reward, players):
    env = echt_spitze_v0.env(players, "mini", reward)
    env.reset(seed=1)
    by_last, by_step = np.zeros(players), np.zeros(players)
    for agent in env.agent_iter():
        _, paid, over, _, info = env.last()
        by_last[int(agent[-1])] += paid
        env.step(None if over else legal(env)[0])
        for name, paid in env.rewards.items():
            by_step[int(name[-1])] += paid
    scores = np.array([info["scores"]])
    win = (players * win_shares(scores) - 1) / (players - 1)
    expected = {"win": win, "margin": margins(scores), "score": scores}[reward][0]
    assert scores.any()
    assert by_last == pytest.approx(expected)
    assert by_step == pytest.approx(expected)


@pytest.mark.parametrize("players", [2, 4])
def test_a_mark_shows_in_nobody_elses_observation_or_info(players):
    extras_seen = 0
    for env in positions("level2", players):
        if env.last()[4]["phase"] != MARK:
            continue
        marked, passed = copy.deepcopy(env), copy.deepcopy(env)
        marked.step(legal(env)[0])
        passed.step(PASS)
        extras_seen += marked.last()[4]["phase"] == EXTRA
        if passed.last()[4]["phase"] != MARK:
            continue  # The round is over.
        differs = {env.agent_selection}
        if marked.agent_selection != passed.agent_selection:
            differs.add(passed.agent_selection)  # A seat knows when it is to move.
        for agent in set(env.agents) - differs:
            seen = (game.observe(agent)["observation"] for game in (marked, passed))
            assert np.array_equal(*seen)
            assert marked.infos[agent] == passed.infos[agent]
    assert extras_seen


def test_returned_arrays_and_infos_are_never_overwritten():
    kept = [(env.last(), copy.deepcopy(env.last())) for env in positions("mini")]
    for returned, as_it_was in kept:
        np.testing.assert_equal(returned, as_it_was)


def test_parts_cover_the_observation_and_show_the_printed_sheet():
    observation = next(positions("mini")).last()[0]["observation"]
    parts = {name: part.of(observation) for name, part in OBSERVATION_PARTS.items()}
    assert sum(part.size for part in parts.values()) == observation.size
    assert parts["bubbles"][0, :3, :3].tolist() == [[1, 0, 0], [0, 0, 1], [0, 1, 0]]
    assert parts["marks"].shape == (4, 2, 5, 5)


@pytest.mark.parametrize("action", [87, -1, 88, 2**70, 1.0, None, "0", True, np.array([0, 1])])
def test_a_bad_action_lists_the_legal_ones_and_changes_nothing(action):
    env = next(positions())
    before = env.state()
    with pytest.raises(ValueError, match=f"legal actions are .{legal(env)[0]}, "):
        env.step(action)
    assert np.array_equal(env.state(), before)


@pytest.mark.parametrize("kind", [int, np.int8, np.uint64, np.array])
def test_any_integer_is_an_action(kind):
    env = next(positions())
    env.step(kind(legal(env)[0]))
    assert env.agent_selection == "player_1"


def test_an_illegal_action_can_be_replaced():
    env = next(positions(players=1, illegal="replace"))
    env.step(PASS)
    assert (env.last()[4]["replaced"], env.last()[4]["phase"]) == (1, 1)
    env.step(legal(env)[0])
    assert env.last()[4]["replaced"] == 0


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_game_and_is_independent(clone):
    env = next(env for step, env in enumerate(positions()) if step == 20)
    twin, before = clone(env), env.state()
    actions = []
    for _ in range(20):
        actions.append(legal(twin)[0])
        twin.step(actions[-1])
    assert np.array_equal(env.state(), before)
    for action in actions:
        env.step(action)
    assert np.array_equal(env.state(), twin.state())


def test_when_a_script_runs_out_the_seeds_dice_follow():
    plain, scripted = echt_spitze_v0.env(1), echt_spitze_v0.env(1)
    plain.reset(seed=3)
    scripted.reset(seed=3, options={"rolls": [[[0, 0, 0], [0, 0, 0]]]})
    assert legal(plain) != legal(scripted)
    for env in (plain, scripted):
        while env.last()[4]["round"] == 0:
            env.step(legal(env)[-1])
    assert np.array_equal(plain.state(), scripted.state())


@pytest.mark.parametrize(
    "rolls, cause",
    [
        (3, "list of rounds"),
        ([[[0] * 4]], "2 throws"),
        ([[[0] * 3] * 2], "4 face"),
        ([[[6] * 4] * 2], "0 to 5"),
    ],
)
def test_a_bad_script_is_refused_and_the_game_goes_on(rolls, cause):
    env = next(positions())
    before = env.state()
    with pytest.raises(InputError, match=cause):
        env.reset(seed=5, options={"rolls": rolls})
    assert np.array_equal(env.state(), before)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"players": 5}, "from 1 to 4"),
        ({"players": 1, "reward": "win"}, "needs rivals"),
        ({"reward": "margn"}, "did you mean 'margin'"),
        ({"sheet": "level 1"}, "did you mean 'level1'"),
        ({"illegal": "ignore"}, "raise, replace"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        echt_spitze_v0.env(**options)


def test_nothing_wraps_on_the_most_extreme_sheet():
    keys = "abcdefgh"
    hives = ", ".join(["H H H H H"] * 3)
    goals = {"large": 100, "small": 100}
    sheet = parse_sheet(f"""
        name: extreme
        front: {{grid: [(a) (b) (c) (d) (), {hives}, . . . . .]}}
        back: {{grid: [. . . . ., {hives}, (e) (f) (g) (h) ()]}}
        icons: { ({key: {"name": key} | goals for key in keys}) }
        shapes: { ({key: {"grid": ["##"]} | goals for key in keys}) }
        dice: {["?x ?x ?x ?x ?x ?x"] * 6}
        star: 100
        hive: 100
        sets_to_end: 8
        round_limit: 100
    """)
    env = echt_spitze_v0.env(2, sheet, "score")
    env.reset(seed=0)
    rng, total = np.random.default_rng(0), 0
    while not env.last()[2]:
        env.step(
            legal(env)[-1] if env.agent_selection == "player_1" else rng.choice(legal(env)[:-1])
        )
        total += env.rewards["player_0"]
    assert total == env.last()[4]["scores"][0] > 4000


@pytest.mark.parametrize("truncated", [["player_0", "player_1", "player_2"], ["player_1"]])
def test_a_wrappers_truncation_ends_the_game(truncated):
    env = next(positions(players=3))
    env.truncations.update(dict.fromkeys(truncated, True))
    left = []
    for agent in env.agent_iter(10):
        _, _, terminated, cut_short, _ = env.last()
        assert not terminated
        left += [agent] * cut_short
        env.step(None if cut_short else legal(env)[0])
    assert (sorted(left), env.agents) == (env.possible_agents, [])
