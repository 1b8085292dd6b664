"""Tests of the Gymnasium environment and of its vector form."""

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
from echt_spitze.envs import OBSERVATION_PARTS, InputError, echt_spitze_v0, echt_spitze_v1
from echt_spitze.evaluation import evaluate
from echt_spitze.game.state import OVER, PASS
from helpers import ROOT

ID, V1 = "echt_spitze.envs:EchtSpitze-v0", "echt_spitze.envs:EchtSpitze-v1"
ONES, THREES = ({"rolls": [[[face] * 3] * 2] * 7} for face in (0, 4))  # For one player.
SOLO = {"sheet": "mini", "players": 1}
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
        check_env(gymnasium.make(ID, illegal="replace", **options).unwrapped)


def test_playing_greedy_imports_no_torch_and_version_0_is_not_called_out_of_date():
    script = f"import gymnasium, sys; gymnasium.make({ID!r}).reset(); print('torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], text=True, capture_output=True)
    assert (done.stdout, done.stderr) == ("False\n", "")


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_it_is_the_aec_game_seen_from_one_seat(players):
    options = {"players": players, "sheet": "level2", "reward": "margin" if players > 1 else None}
    view = gymnasium.make(ID, mask_in_observation=True, dtype=np.int8, **options)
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


def test_observations_are_float32_and_masks_are_int8():
    for make in (gymnasium.make, gymnasium.make_vec):
        env, with_mask = make(ID, **SOLO), make(V1, mask_in_observation=True, **SOLO)
        (array, info), (seen, _) = env.reset(), with_mask.reset()
        assert array.dtype == env.observation_space.dtype == seen["observation"].dtype == np.float32
        assert info["action_mask"].dtype == seen["action_mask"].dtype == np.int8


def test_a_vectors_samples_are_legal_and_evenly_spread():
    envs = gymnasium.make_vec(ID, 600, **SOLO)
    envs.action_space.seed(0)
    legal = np.flatnonzero(envs.reset(seed=[0] * 600)[1]["action_mask"][0])
    actions, counts = np.unique(envs.action_space.sample(), return_counts=True)
    assert actions.tolist() == legal.tolist()
    assert counts.min() > 0.5 * counts.mean()
    assert sum(envs.step(envs.action_space.sample())[2].sum() for _ in range(30)) >= 600


def test_an_illegal_action_can_be_replaced():
    env = gymnasium.make(ID, illegal="replace")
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
        ({"autoreset_mode": "Never"}, "unknown autoreset_mode"),
        ({"dtype": "text"}, "dtype must be a NumPy type"),
        ({"max_episode_steps": 0}, "max_episode_steps must be"),
        ({"sheet": "mini@0-9"}, "is a pool, which needs version 1"),
        ({"num_envs": 10**9}, "from 1 to 262,144"),
    ],
)
def test_bad_arguments_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(ID, **options)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(
    ("id_", "more"),
    [
        (ID, {"sheet": "mini", "players": 3, "reward": "margin"}),
        (V1, {"sheet": "mini@0-9", "opponent": "random", "max_episode_steps": 21, "dtype": float}),
    ],
)
def test_the_batch_agrees_with_gymnasiums_own_vector_of_single_games(mode, id_, more):
    options = {"num_envs": 5, "illegal": "replace"} | more
    ours = gymnasium.make_vec(id_, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(
        id_, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
    )
    (seen, info), (expected, _) = (env.reset(seed=[3, 1, 4, 15, 9]) for env in (ours, theirs))
    assert data_equivalence(seen, expected)
    endings = 0
    for step in range(90):
        actions = first_legal(info) + (step % 7 == 0)  # Some of these actions are illegal.
        (*got, info), (*wanted, their_info) = (env.step(actions) for env in (ours, theirs))
        assert data_equivalence(got, wanted)
        assert info.keys() == their_info.keys()
        for row in np.flatnonzero(info.get("_final_obs", [])):
            assert data_equivalence(info["final_obs"][row], their_info["final_obs"][row])
            scores = (each["final_info"]["scores"][row] for each in (info, their_info))
            assert np.array_equal(*scores)
        ended = got[2] | got[3]
        endings += ended.sum()
        if mode == AutoresetMode.DISABLED and ended.any():
            with pytest.raises(InputError, match="autoreset is disabled"):
                ours.step(actions)
            seeds = [None, step, None, step + 1, None]
            (seen, info), (expected, _) = (
                env.reset(seed=seeds, options={"reset_mask": ended}) for env in (ours, theirs)
            )
            assert data_equivalence(seen, expected)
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
    env = gymnasium.make_vec(ID, 1, sheet="mini", mask_in_observation=True)
    seen, *_, info = finish(env, env.reset(seed=0)[1])[-1]
    for masks in (seen["action_mask"], info["action_mask"], env.action_masks()):
        assert np.flatnonzero(masks).tolist() == [PASS]
    assert env.step([0])[4]["round"] == 0


def test_returned_arrays_are_never_overwritten():
    env = gymnasium.make_vec(ID, 3, sheet="mini", autoreset_mode="SameStep", illegal="replace")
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
    refused, untouched = (
        gymnasium.make_vec(ID, 2, opponent="random", illegal="replace") for _ in range(2)
    )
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


@pytest.mark.parametrize("vector", [False, True])
def test_videos_are_recorded(tmp_path, vector):
    options = {"sheet": "mini", "players": 1, "render_mode": "rgb_array"}
    if not vector:
        env = RecordVideo(gymnasium.make(ID, **options), str(tmp_path / "videos"), video_length=3)
    elif hasattr(vector_wrappers, "RecordVideo"):
        env = gymnasium.make_vec(ID, 2, **options)
        env = vector_wrappers.RecordVideo(env, str(tmp_path / "videos"), video_length=3)
    else:
        pytest.skip("this version of Gymnasium cannot record vector environments")
    info = env.reset(seed=0)[1]
    for _ in range(3):
        info = env.step(first_legal(info))[4]
    env.close()
    assert [video.stat().st_size > 1000 for video in tmp_path.glob("videos/*.mp4")] == [True]


def test_a_notebook_shows_the_sheet_and_then_the_game():
    env = gymnasium.make(ID, sheet="mini")
    blank = env._repr_svg_()
    env.reset(seed=0)
    assert "<svg" in blank
    assert env._repr_svg_() != blank


def dice(observations):
    return OBSERVATION_PARTS["numbers"].of(observations).tolist()


def test_a_script_is_for_one_game_and_each_game_may_have_its_own():
    envs, single = (
        gymnasium.make_vec(ID, 8, autoreset_mode="SameStep", **SOLO),
        gymnasium.make(ID, **SOLO),
    )
    ones, threes = (dice(single.reset(options=script)[0]) for script in (ONES, THREES))
    seen, info = envs.reset(seed=0, options=[THREES] + [ONES] * 7)
    assert dice(seen) == [threes] + [ones] * 7
    seen, info = envs.reset(options=THREES | {"reset_mask": np.arange(8) == 1})
    assert dice(seen) == [threes] * 2 + [ones] * 6
    while not (info["round"][2] == 0 and "final_obs" in info):
        seen, *_, info = envs.step(first_legal(info))
    assert dice(seen[2:]) != [ones] * 6


def test_a_misspelt_option_gets_a_warning():
    for env in (gymnasium.make(ID), gymnasium.make_vec(ID, 2)):
        with pytest.warns(UserWarning, match="did you mean 'rolls'"):
            env.reset(options={"roll": []})


class Drawing:
    """A user's agent whose random choices come from its constructor's seed."""

    def __init__(self, sheet, players, seed):
        self.rng = np.random.default_rng(seed)

    def act(self, observation):
        return self.rng.choice(np.flatnonzero(observation["action_mask"]))


@pytest.mark.parametrize("kind", ["random", "a sampling policy", "a user's"])
def test_a_seed_for_each_game_fixes_that_game_alone(kind, monkeypatch):
    monkeypatch.setitem(sys.modules, "drawing", sys.modules[__name__])
    run = ROOT / "tests/fixtures/format-1/run-dqn"
    opponent = {"random": "random", "a user's": "drawing:Drawing"}.get(kind)
    options = {"opponent": opponent or load_agent(run, sample=True)}

    def last_seen(env, seed):
        info = env.reset(seed=seed)[1]
        for _ in range(9):
            seen, *_, info = env.step(first_legal(info))
        return seen.tolist()

    alone, envs = last_seen(gymnasium.make(ID, **options), 7), gymnasium.make_vec(ID, 3, **options)
    for seeds in ([None, 7, 1], np.array([2, 7, 7]), range(6, 9), (None, np.int64(7), None)):
        assert last_seen(envs, seeds)[1] == alone


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": [1]}, "give one seed, or 2 of them, not 1"),
        ({"seed": np.array([0.5, 1])}, "seed must be a whole number"),
        ({"options": [{}]}, "give one dict of options, or 2"),
        ({"options": {"reset_mask": [0, 2]}}, "reset_mask must be 2 booleans"),
        ({"options": {"reset_mask": [False, True]}}, "first reset must start every game"),
        ({"options": {"sheet": 1}}, "a place in the pool, must be a whole number from 0 to 0"),
    ],
)
def test_a_bad_reset_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(ID, 2).reset(**arguments)


def test_each_game_has_its_own_attributes_and_methods():
    envs = gymnasium.make_vec(ID, 2, render_mode="ansi", **SOLO)
    info = envs.reset(seed=0)[1]
    envs.set_attr("level", [3, 4])
    assert envs.get_attr("level") == (3, 4)
    assert envs.get_attr("observation_space") == (envs.single_observation_space,) * 2
    assert np.array_equal(envs.call("action_masks"), info["action_mask"])
    assert envs.call("render") == envs.render()


def test_our_agents_play_through_ended_games_in_any_dtype():
    envs, greedy = gymnasium.make_vec(ID, 4, dtype=float, **SOLO), load_agent("greedy", **SOLO)
    seen, endings = envs.reset(seed=0)[0], 0
    assert seen.dtype == envs.observation_space.dtype == np.float64
    for _ in range(60):
        seen, _, ended, *_ = envs.step(greedy.act_batch(seen))
        endings += ended.sum()
    assert endings >= 8
    with pytest.raises(InputError, match="was this one normalised"):
        greedy.act_batch(seen - 0.5)


@pytest.mark.parametrize("wrap", [np.atleast_1d, np.float32, lambda action: [action]])
def test_an_action_that_is_not_one_integer_is_called_that(wrap):
    env = gymnasium.make(ID)
    with pytest.raises(InputError, match="where one integer is needed"):
        env.step(wrap(first_legal(env.reset(seed=0)[1])))


def test_version_1_is_the_aec_game_on_a_pool():
    options = {"sheet": "mini@0-49", "players": 1}
    view, game = gymnasium.make(V1, dtype=np.int8, **options), echt_spitze_v1.env(**options)
    check_env(gymnasium.make(V1, sheet="mini@0-49", illegal="replace").unwrapped)
    sheets = set()
    for arguments in ({"seed": 0}, {}, {}, {"seed": 1}, {"options": {"sheet": 3}}):
        seen, info = view.reset(**arguments)
        game.reset(**arguments)
        assert data_equivalence(seen, game.last()[0]["observation"])
        assert game.last()[4].items() <= info.items()
        sheets.add(info["sheet"])
    assert info["sheet"] == 3
    assert len(sheets) > 2


def test_sheet_weights_hold_from_the_next_games_on_and_an_ended_game_keeps_its_sheet():
    envs = gymnasium.make_vec(V1, 6, sheet="mini@0-2", autoreset_mode="SameStep")
    envs.set_sheet_weights([0, 1, 0])
    info = envs.reset(seed=0)[1]
    envs.call("set_sheet_weights", [0, 0, 1])
    while "final_info" not in info:
        assert (info["sheet"] == 1).all()
        *_, ended, _, info = envs.step(first_legal(info))
    assert (info["final_info"]["sheet"][ended] == 1).all()
    assert (info["sheet"] == 1 + ended).all()
    assert (envs.reset(seed=1)[1]["sheet"] == 2).all()


def test_sampling_without_a_mask_draws_what_gymnasium_would_with_it():
    env = gymnasium.make("echt_spitze.envs:EchtSpitze-v0", sheet="mini", players=1)
    plain, ended, info = gymnasium.spaces.Discrete(88, seed=0), False, env.reset(seed=0)[1]
    env.action_space.seed(0)
    while not ended:
        action = env.action_space.sample()
        assert action == plain.sample(info["action_mask"])
        _, _, ended, _, info = env.step(action)
