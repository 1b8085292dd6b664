"""Tests of pools of sheets in the environments, and of the version 1 observation."""

import pickle
from collections import UserList, deque

import numpy as np
import pytest
from omegaconf import OmegaConf
from pettingzoo.test import api_test

from echt_spitze.agents import load_agent
from echt_spitze.envs import GameBatch, InputError, echt_spitze_v0, echt_spitze_v1, sheet_dict
from echt_spitze.game.observations.decoding import decode
from echt_spitze.game.observations.shown_sheets import setup_shown
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheets
from helpers import DATA, REFERENCE_GAMES, sheet_of

MIXED = ["level2@0-2", "mini", sheet_dict("level3@test1")]


@pytest.mark.filterwarnings("ignore")
def test_version_1_passes_pettingzoos_checks():
    api_test(echt_spitze_v1.env(3, MIXED), num_cycles=200)


@pytest.mark.parametrize("kind", [UserList, deque, OmegaConf.create])
def test_a_pool_may_be_any_sequence(kind):
    first, second = (GameBatch(64, 2, pool).reset(seed=0) for pool in (MIXED, kind(MIXED)))
    assert np.array_equal(first.observation, second.observation)


@pytest.mark.parametrize("copies", [True, False])
def test_a_game_in_a_pool_equals_the_same_dice_on_its_sheet_alone(copies):
    games, sheets = GameBatch(1, 2, MIXED, "margin", copies), load_sheets(MIXED)
    alone = [echt_spitze_v0.env(2, sheet, "margin") for sheet in sheets]
    now, played = games.reset(seed=5), []
    for env in alone:
        env.reset(seed=5)
    while len(played) < 12:
        env = alone[place := games.sheet_index[0]]
        assert np.array_equal(now.observation[0, :1299], env.last()[0]["observation"])
        assert setup_shown(now.observation) == GameSetup(sheets[place], 2)
        now = games.step(actions := games.sample())
        env.step(actions[0])
        assert now.rewards[0].tolist() == list(env.rewards.values())
        assert games.stepped_sheet_index[0] == place
        if now.terminated[0]:
            played.append(place)
            for env in alone:
                env.reset()
    assert len(set(played)) > 3


@pytest.mark.parametrize("players", [1, 4])
def test_a_version_1_observation_alone_gives_the_sheet_and_the_position(players):
    for sheet in (DATA / "crowded.yaml", "level3", *map(sheet_of, REFERENCE_GAMES[16:32])):
        games = GameBatch(2, players, sheet, version=1)
        now = games.reset(seed=0)
        for _ in range(30):
            now = games.step(games.sample())
        shown = setup_shown(now.observation)
        assert shown == GameSetup(sheet, players)
        views, _ = decode(shown, now.observation)
        assert views.tobytes() == games._games.views(np.arange(2)).tobytes()


def test_weights_decide_the_sheets_from_the_next_restart_on():
    games = GameBatch(4000, 1, "mini@0-3")
    games.reset(seed=0)
    before = games.sheet_index
    assert np.bincount(before) / 4000 == pytest.approx([0.25] * 4, abs=0.03)
    games.set_sheet_weights([0, 3, 1, 0])
    assert np.array_equal(games.sheet_index, before)
    for _ in range(40):
        games.step(games.sample())
    for _ in range(2):
        counts = np.bincount(games.sheet_index, minlength=4)
        assert counts / 4000 == pytest.approx([0, 0.75, 0.25, 0], abs=0.03)
        assert counts[0] == counts[3] == 0
        games.reset(seed=1)
    for bad in ([1, 1], [0] * 4, [1, -1, 1, 1], [1, np.nan, 1, 1], "abcd"):
        with pytest.raises(InputError, match="weights"):
            games.set_sheet_weights(bad)


def test_the_deal_picks_the_sheet_unless_an_option_does():
    env, games = echt_spitze_v1.env(sheet="level1@0-199"), GameBatch(1, sheet="level1@0-199")
    env.reset(seed=3)
    games.reset(seed=3)
    assert env.last()[4]["sheet"] == games.sheet_index[0]
    env.reset(options={"sheet": 7})
    assert pickle.loads(pickle.dumps(env)).last()[4]["sheet"] == 7
    env.set_sheet_weights(np.arange(200) == 9)
    env.reset(seed=3)
    assert env.last()[4]["sheet"] == 9
    with pytest.raises(InputError, match="from 0 to 199, not 200"):
        env.reset(options={"sheet": 200})
    with pytest.warns(UserWarning, match="'roll' is unknown, and ignored; did you mean 'rolls'"):
        env.reset(options={"roll": []})


def test_a_pool_needs_version_1():
    with pytest.raises(InputError, match="needs version 1"):
        echt_spitze_v0.env(sheet="mini@0-0")
    with pytest.raises(InputError, match="needs version 1"):
        GameBatch(2, sheet=["mini"], version=0)


@pytest.mark.parametrize("name", ["greedy", "best-v0", "ppo"])
def test_an_agent_takes_either_version(name):
    agent, now = load_agent(name), GameBatch(8, version=1).reset(seed=0)
    assert agent.act_batch(now).tolist() == agent.act_batch(now.observation[:, :1299]).tolist()


def test_an_agent_for_a_pool_also_plays_sheets_outside_it():
    now = GameBatch(16, 1, "level3@valid").reset(seed=0)
    values = [load_agent("greedy", pool, 1).action_values(now) for pool in ("level3@valid", MIXED)]
    assert values[0].shape == (16, 88)
    np.testing.assert_array_equal(*values)


def test_version_0_cannot_tell_sheets_apart_that_differ_in_points():
    agent = load_agent("greedy", ["mini", sheet_dict("mini") | {"star": 9}], 1)
    with pytest.raises(InputError, match="several sheets"):
        agent.act_batch(GameBatch(1, 1, "mini").reset())
