"""The Gymnasium view and its vector form."""

import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import RecordVideo
from gymnasium.wrappers import vector as vector_wrappers

from echt_spitze.agents import load_agent
from echt_spitze.envs import InputError, echt_spitze_v0
from echt_spitze.envs.game.state import OVER, PASS
from echt_spitze.evaluation import evaluate

ID = "echt_spitze.envs:EchtSpitze-v0"
MODES = [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]


def first_legal(info):
    return info["action_mask"].argmax(axis=-1)


def finish(env, info):
    """Play to the end, and return every step's result."""
    steps = [env.step(first_legal(info))]
    while not steps[-1][2]:
        steps.append(env.step(first_legal(steps[-1][4])))
    return steps


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"players": 1, "sheet": "mini"},
        {"players": 4, "sheet": "level3", "opponent": "random", "mask_in_observation": True},
    ],
)
def test_gymnasiums_check_passes_without_warnings(options):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(gymnasium.make(ID, **options).unwrapped)


def test_playing_greedy_imports_no_torch():
    script = f"import gymnasium, sys; gymnasium.make({ID!r}).reset(); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_it_is_the_aec_game_seen_from_one_seat(players):
    options = {"players": players, "sheet": "level2", "reward": "margin" if players > 1 else None}
    view = gymnasium.make(ID, mask_in_observation=True, **options)
    game, greedy = echt_spitze_v0.env(**options), load_agent("greedy", "level2", players)
    seen, info = view.reset(seed=players)
    game.reset(seed=players)
    reward, ended = 0.0, False
    for name in game.agent_iter():
        observation, earned, terminated, _, own_info = game.last()
        action = None if terminated else greedy.act(observation)
        if name == f"player_{info['seat']}":
            assert data_equivalence(seen, observation)
            assert (reward, ended) == (earned, terminated)
            assert own_info.items() <= info.items()
            for mask in (info["action_mask"], view.unwrapped.action_masks()):
                assert data_equivalence(mask, observation["action_mask"])
            if not terminated:
                seen, reward, ended, truncated, info = view.step(action)
                assert not truncated
        game.step(action)
    assert ended


def test_the_seat_is_drawn_unless_it_is_fixed():
    drawn, fixed = (gymnasium.make(ID, players=3, seat=seat) for seat in (None, 2))
    drawn.reset(seed=0)
    assert {drawn.reset()[1]["seat"] for _ in range(30)} == {0, 1, 2}
    assert {fixed.reset()[1]["seat"] for _ in range(10)} == {2}


def test_scripted_dice_come_before_the_seeds():
    env, options = gymnasium.make(ID, players=1), {"rolls": [[[0, 1, 2], [3, 4, 5]]]}
    starts = [env.reset(seed=seed, options=options)[0] for seed in (0, 1, None)]
    assert (starts[0] == starts).all()
    assert (starts[0] != env.reset(seed=0)[0]).any()


def test_an_illegal_action_is_replaced_by_default():
    env = gymnasium.make(ID)
    env.reset(seed=0)
    info = env.step(PASS)[4]
    assert info["replaced"] == 1
    assert env.step(np.array(first_legal(info)))[4]["replaced"] == 0


@pytest.mark.parametrize(
    ("illegal", "action"),
    [("raise", PASS), ("raise", 88), ("raise", 10**30), ("replace", 1.0), ("replace", None)],
)
def test_a_refused_action_leaves_the_game_as_it_was(illegal, action):
    env = gymnasium.make(ID, illegal=illegal).unwrapped
    info = env.reset(seed=0)[1]
    untouched = copy.deepcopy(env)
    with pytest.raises(ValueError, match=rf"^{action} is not .* legal actions are \[\d"):
        env.step(action)
    assert data_equivalence(finish(env, info), finish(untouched, info))


def test_a_step_needs_a_game_in_progress():
    env = gymnasium.make(ID, sheet="mini").unwrapped
    with pytest.raises(InputError, match="call reset"):
        env.step(0)
    finish(env, env.reset(seed=0)[1])
    with pytest.raises(InputError, match="game is over"):
        env.step(0)


@pytest.mark.parametrize("opponent", ["greedy", "random"])
def test_copies_keep_the_game_and_are_independent(opponent):
    env = gymnasium.make(ID, opponent=opponent)
    info = env.step(first_legal(env.reset(seed=0)[1]))[4]
    copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = finish(env, info)
    assert all(data_equivalence(finish(each, info), expected) for each in copies)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seat": 2}, "seat must be a whole number from 0 to 1"),
        ({"opponent": "gredy"}, "did you mean 'greedy'"),
        ({"illegal": "ignore"}, "unknown illegal"),
        ({"autoreset_mode": "Disabled"}, "unknown autoreset_mode"),
        ({"num_envs": 10**9}, "from 1 to 262,144"),
    ],
)
def test_bad_arguments_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(ID, **options)


@pytest.mark.parametrize("mode", MODES)
def test_the_batch_agrees_with_gymnasiums_own_vector_of_single_games(mode):
    options = {"num_envs": 5, "sheet": "mini", "players": 3, "reward": "margin"}
    ours = gymnasium.make_vec(ID, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(
        ID, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
    )
    (seen, info), (expected, _) = (env.reset(seed=[3, 1, 4, 15, 9]) for env in (ours, theirs))
    assert data_equivalence(seen, expected)
    endings = 0
    for _ in range(90):
        (*got, info), (*wanted, their_info) = (e.step(first_legal(info)) for e in (ours, theirs))
        assert data_equivalence(got, wanted)
        assert info.keys() == their_info.keys()
        for row in np.flatnonzero(info.get("_final_obs", [])):
            assert data_equivalence(info["final_obs"][row], their_info["final_obs"][row])
            scores = (each["final_info"]["scores"][row] for each in (info, their_info))
            assert np.array_equal(*scores)
        endings += got[2].sum()
    assert endings >= 10


@pytest.mark.parametrize("mode", MODES)
def test_vector_wrappers_see_whole_games_with_all_their_rewards(mode):
    env = gymnasium.make_vec(ID, 8, sheet="mini", reward="score", autoreset_mode=mode)
    env = vector_wrappers.RecordEpisodeStatistics(env)
    if mode == AutoresetMode.NEXT_STEP:
        env = vector_wrappers.NormalizeReward(vector_wrappers.NormalizeObservation(env))
    info, checked = env.reset(seed=0)[1], 0
    for _ in range(80):
        *_, ended, _, info = env.step(env.action_space.sample(tuple(info["action_mask"])))
        assert not info["replaced"].any()
        last = info.get("final_info", info)
        for row in np.flatnonzero(ended):
            assert last["phase"][row] == OVER
            assert info["episode"]["r"][row] == last["scores"][row, last["seat"][row]]
            checked += 1
    assert checked >= 16


def test_a_game_that_waits_for_its_reset_offers_a_pass():
    env = gymnasium.make_vec(ID, 1, sheet="mini", illegal="raise", mask_in_observation=True)
    seen, *_, info = finish(env, env.reset(seed=0)[1])[-1]
    for masks in (seen["action_mask"], info["action_mask"], env.action_masks()):
        assert np.flatnonzero(masks).tolist() == [PASS]
    assert env.step([0])[4]["round"] == 0


def test_returned_arrays_are_never_overwritten():
    env = gymnasium.make_vec(ID, 3, sheet="mini", autoreset_mode="SameStep")
    steps, copies, info = [], [], env.reset(seed=0)[1]
    for _ in range(40):
        actions = np.full(3, PASS)
        steps.append(env.step(actions))
        copies.append(copy.deepcopy(steps[-1]))
        assert (actions == PASS).all()
    assert data_equivalence(steps, copies)
    assert not info["round"].any()


def test_seeds_share_no_games_and_no_global_generator_is_used():
    before = np.random.get_state()[1].tolist(), np.random.get_state()[2]
    env, games = gymnasium.make_vec(ID, 16, players=4, opponent="random"), []
    for seed in (0, 1, 0):
        info = env.reset(seed=seed)[1]
        for _ in range(12):
            seen, *_, info = env.step(first_legal(info))
        games.append({row.tobytes() for row in seen})
    assert games[0] == games[2]
    assert len(games[0] | games[1]) == 32
    assert before == (np.random.get_state()[1].tolist(), np.random.get_state()[2])


def test_a_refused_reset_leaves_the_games_and_their_opponents_as_they_were():
    refused, untouched = (gymnasium.make_vec(ID, 2, opponent="random") for _ in range(2))
    refused.reset(seed=0)
    untouched.reset(seed=0)
    with pytest.raises(InputError, match="seed"):
        refused.reset(seed=[1, -1])
    for _ in range(20):
        assert data_equivalence(refused.step([PASS, PASS]), untouched.step([PASS, PASS]))


def test_a_reset_mask_restarts_only_those_games():
    env = gymnasium.make_vec(ID, 2, players=1)
    info = env.reset(seed=0)[1]
    for _ in range(8):
        info = env.step(first_legal(info))[4]
    rounds = env.reset(options={"reset_mask": np.array([True, False])})[1]["round"]
    assert rounds[0] == 0 < rounds[1] == info["round"][1]


def test_the_batch_plays_the_deals_of_eval():
    env, greedy = gymnasium.make_vec(ID, 1, players=1), load_agent("greedy", players=1)
    seen, ended = env.reset(seed=7)[0], False
    while not ended:
        seen, _, ended, _, info = env.step(greedy.act_batch(seen))
    assert info["scores"][0, 0] == evaluate("greedy", players=1, games=1, seed=7).score.mean


def test_videos_are_recorded(tmp_path):
    options = {"sheet": "mini", "players": 1, "render_mode": "rgb_array"}
    single = RecordVideo(gymnasium.make(ID, **options), str(tmp_path / "one"), video_length=3)
    several = vector_wrappers.RecordVideo(
        gymnasium.make_vec(ID, 2, **options), str(tmp_path / "two"), video_length=3
    )
    for env in (single, several):
        info = env.reset(seed=0)[1]
        for _ in range(3):
            info = env.step(first_legal(info))[4]
        env.close()
    assert [video.stat().st_size > 1000 for video in tmp_path.glob("*/*.mp4")] == [True, True]


def test_a_notebook_shows_the_sheet_and_then_the_game():
    env = gymnasium.make(ID, sheet="mini")
    blank = env._repr_svg_()
    env.reset(seed=0)
    assert "<svg" in blank
    assert env._repr_svg_() != blank
