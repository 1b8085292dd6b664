"""Tests of `GameBatch`."""

import copy
import random

import numpy as np
import pytest

from echt_spitze.agents.state_trees import flatten, unflatten
from echt_spitze.envs import GameBatch, InputError, echt_spitze_v0
from echt_spitze.game.deals import Stream, draw_keys
from echt_spitze.game.observations.parts import OBSERVATION_PARTS
from echt_spitze.game.state import MARK, PASS
from helpers import positions


@pytest.mark.parametrize("players, reward", [(1, "score"), (2, "win"), (3, "margin")])
def test_its_first_game_is_the_environments_across_restarts(players, reward):
    games, env = GameBatch(3, players, "mini", reward), echt_spitze_v0.env(players, "mini", reward)
    now, endings = games.reset(seed=4), 0
    env.reset(seed=4)
    while endings < 3:
        seen = env.last()[0]
        assert env.agent_selection == f"player_{now.seat[0]}"
        assert np.array_equal(seen["observation"], now.observation[0])
        assert np.array_equal(seen["action_mask"], now.action_mask[0])
        actions = games.sample()
        now = games.step(actions)
        env.step(actions[0])
        assert now.rewards[0].tolist() == list(env.rewards.values())
        assert now.scores[0].tolist() == env.last()[4]["scores"]
        assert now.terminated[0] == env.last()[2]
        if now.terminated[0]:
            endings += 1
            env.reset()


def test_an_illegal_action_raises_before_any_game_moves():
    games = GameBatch(8)
    games.reset(seed=0)
    twin, actions = copy.deepcopy(games), games.sample()
    with pytest.raises(ValueError, match=r"game 7: 87 is not a legal action .* are \["):
        games.step([*actions[:7], PASS])
    for bad in (actions[:7], actions.astype(float), None, actions[:, None]):
        with pytest.raises(ValueError, match="8 integers"):
            games.step(bad)
    np.testing.assert_equal(games.step(actions), twin.step(actions))


@pytest.mark.parametrize("copies", [True, False])
def test_arrays_are_reused_only_on_request(copies):
    games = GameBatch(4, copy=copies)
    first = games.reset(seed=0)
    second = games.step(games.sample())
    assert [np.shares_memory(a, b) for a, b in zip(first, second, strict=True)] == [not copies] * 6


def test_seeds_and_streams_share_no_deals():
    keys = [draw_keys(seed, stream, 20_000) for seed in (0, 1) for stream in Stream]
    assert len(np.unique(keys)) == np.size(keys)


def test_no_global_generator_is_touched():
    before = random.getstate(), np.random.get_state()
    games = GameBatch(4)
    games.reset()
    games.step(games.sample())
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


def test_dice_and_sampled_actions_are_fair():
    games = GameBatch(36_000, players=1)
    dice = OBSERVATION_PARTS["numbers"].of(games.reset(seed=0).observation)[:, :3].argmax(axis=2)
    counts = np.bincount(dice @ [36, 6, 1], minlength=216)
    assert (
        (counts - 36_000 / 216) ** 2 / (36_000 / 216)
    ).sum() < 300  # Chi-squared has 215 degrees.
    games.step(games.sample())
    assert np.mean(games.sample() == 60) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("sheet, players", [("mini", 1), ("level2", 3)])
def test_games_start_from_any_observation_with_fresh_dice(sheet, players):
    games = GameBatch(32, players, sheet)
    for env in positions(sheet, players):
        seen = env.last()[0]
        now = games.reset(seed=0, start=seen)
        assert (now.observation == seen["observation"]).all()
        assert (now.action_mask == seen["action_mask"]).all()
    now = games.reset(seed=0, start=next(positions(sheet, players)).last()[0])
    for _ in range(3 * players + 3):
        now = games.step(now.action_mask.argmax(axis=1))
    assert len(np.unique(now.observation, axis=0)) > 16


def test_a_start_asks_again_for_the_marks_that_the_observer_could_not_see():
    def second_to_mark(env):
        state = env._games.states[0]
        return state["phase"] == MARK and state["fresh"][0] and state["seat"] == 1

    games = GameBatch(1)
    games.reset(seed=0, start=next(filter(second_to_mark, positions())).last()[0])
    now = games.step([PASS])
    assert (now.seat[0], now.action_mask[0, PASS]) == (0, 1)


def test_a_changed_observation_is_refused_or_is_another_sound_position():
    games, rng, refused = GameBatch(2, 2, "level2"), np.random.default_rng(0), 0
    for env in positions("level2"):
        for _ in range(5):
            observation = env.last()[0]["observation"]
            observation[rng.integers(700, size=rng.integers(1, 3))] ^= 1
            try:
                now = games.reset(seed=0, start=observation)
            except InputError:
                refused += 1
                continue
            assert (now.observation == observation).all()
            assert all(games.step(games.sample()).action_mask.any(1).all() for _ in range(10))
    assert refused


def test_a_start_from_another_setting_is_refused():
    with pytest.raises(InputError, match="not from 'Level 1, fruit' with 3 players"):
        GameBatch(2, players=3).reset(start=next(positions()).last()[0])


def test_a_refused_reset_leaves_the_games_and_their_start_as_they_were():
    *_, start = (env.last()[0] for env in positions("mini"))
    refused, untouched = GameBatch(4, sheet="mini"), GameBatch(4, sheet="mini")
    refused.reset(seed=0, start=start)
    untouched.reset(seed=0, start=start)
    with pytest.raises(InputError, match="seed"):
        refused.reset(seed=-1)
    for _ in range(200):
        now = untouched.step(untouched.sample())
        np.testing.assert_equal(tuple(refused.step(refused.sample())), tuple(now))


def test_the_batch_size_has_a_limit():
    with pytest.raises(InputError, match="from 1 to 262,144"):
        GameBatch(10**9)


@pytest.mark.parametrize("copy", [True, False])
def test_threads_change_no_game(copy):
    batches = [GameBatch(50, 3, "mini@0-9", copy=copy, threads=n) for n in (1, 3, 64)]
    steps = [games.reset(seed=0) for games in batches]
    for _ in range(150):
        steps = [games.step(games.sample()) for games in batches]
        for games, now in zip(batches[1:], steps[1:], strict=True):
            np.testing.assert_equal(now, steps[0])
            np.testing.assert_equal(games.stepped_sheet_index, batches[0].stepped_sheet_index)


def test_games_with_equal_seeds_get_the_same_sheets_and_dice():
    games = GameBatch(4, 1, "mini@0-99")
    now = games.reset(seed=[7, 7, 8, 8])
    for _ in range(60):
        np.testing.assert_equal(now.observation[0::2], now.observation[1::2])
        assert (now.observation[0] != now.observation[2]).any()
        now = games.step(now.action_mask.argmax(1))


@pytest.mark.parametrize("from_a_position", [False, True])
def test_a_saved_batch_carries_on_as_the_original_does(from_a_position):
    games, resumed = (GameBatch(16, 3, "level2@0-9") for _ in range(2))
    games.set_sheet_weights(np.arange(10))
    now = games.reset(seed=0)
    if from_a_position:
        games.reset(seed=1, start=games.step(games.sample()).observation[0])
    for _ in range(25):
        now = games.step(games.sample())
    stored = flatten(games.state_dict(), arrays := {})
    again = resumed.load_state_dict(unflatten(stored, arrays.get))
    np.testing.assert_equal(again[:3], now[:3])
    for _ in range(300):
        np.testing.assert_equal(resumed.step(resumed.sample()), games.step(games.sample()))


def test_a_state_of_other_games_is_refused():
    games = GameBatch(4, 2, "mini")
    assert GameBatch(4, 2, "mini").load_state_dict(games.state_dict()) is None
    games.reset(seed=0)
    for other in (GameBatch(5, 2, "mini"), GameBatch(4, 1, "mini"), GameBatch(4, 2, "level1")):
        with pytest.raises(InputError, match="not that of"):
            other.load_state_dict(games.state_dict())
    damaged = games.state_dict() | {"sheets": np.full(4, 9)}
    with pytest.raises(InputError, match="impossible"):
        games.load_state_dict(damaged)
