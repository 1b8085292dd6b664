"""Tests of Stable-Baselines3 on the Gymnasium environment and on our own `VecEnv`."""

import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable import evaluation as masked
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

from echt_spitze.agents import load_agent
from echt_spitze.agents.sb3 import make_vec_env
from echt_spitze.envs import InputError
from echt_spitze.game.observations.parts import OBSERVATION_PARTS
from echt_spitze.game.state import OVER

ID = "echt_spitze.envs:EchtSpitze-v0"
MINI = {"sheet": "mini"}
VEC_ENVS = {
    "ours": lambda: make_vec_env(2, **MINI),
    "ours, with a dict": lambda: make_vec_env(2, mask_in_observation=True, **MINI),
    "SB3's": lambda: env_util.make_vec_env(ID, 2, env_kwargs=MINI),
    "SB3's in subprocesses": lambda: env_util.make_vec_env(
        ID, 2, env_kwargs=MINI, vec_env_cls=SubprocVecEnv
    ),
}


@pytest.mark.parametrize("with_mask", [False, True])
def test_sb3s_check_passes_without_warnings(with_mask):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        check_env(gymnasium.make(ID, mask_in_observation=with_mask))


@pytest.mark.parametrize("kind", VEC_ENVS)
def test_maskable_ppo_learns_logs_and_evaluates_with_masks(kind):
    env = VEC_ENVS[kind]()
    policy = "MultiInputPolicy" if "dict" in kind else "MlpPolicy"
    try:
        model = MaskablePPO(policy, env, n_steps=64, n_epochs=1, seed=0).learn(128)
        rewards, lengths = masked.evaluate_policy(model, env, 4, return_episode_rewards=True)
    finally:
        env.close()
    assert len(model.ep_info_buffer) >= 2
    assert len(rewards) == 4
    assert {*rewards, *(episode["r"] for episode in model.ep_info_buffer)} <= {-1, 0, 1}
    assert min(lengths) > 3


def test_an_algorithm_without_masks_is_stopped_unless_it_asks_for_replacements():
    def learn(**options):
        """Return the action, its mask and whether it was replaced, for each of 64 steps."""
        env, steps = make_vec_env(2, sheet="mini", players=1, **options), []
        model = PPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0)
        step = env.step

        def watched_step(actions):
            masks, result = env.action_masks(), step(actions)
            steps.extend(zip(actions, masks, (info["replaced"] for info in result[3]), strict=True))
            return result

        env.step = watched_step
        model.learn(64)
        return steps

    with pytest.raises(InputError, match='illegal="replace"'):
        learn()
    steps = learn(illegal="replace")
    assert len(steps) == 64
    assert all(replaced == 1 - mask[action] for action, mask, replaced in steps)
    assert {replaced for *_, replaced in steps} == {0, 1}


def test_an_ended_game_is_delivered_whole_and_the_next_starts_in_the_same_step():
    env, checked = make_vec_env(6, seed=0, sheet="mini", players=3, reward="margin"), 0
    env.reset()
    for _ in range(60):
        seen, _, ended, infos = env.step(get_action_masks(env).argmax(axis=1))
        assert ["episode" in info for info in infos] == ended.tolist()
        for row in np.flatnonzero(ended):
            info = infos[row]
            own = info["scores"].pop(info["seat"])
            assert info["episode"]["r"] == own - max(info["scores"])
            assert OBSERVATION_PARTS["phase"].of(info["terminal_observation"])[OVER]
            assert not info["TimeLimit.truncated"]
            assert not OBSERVATION_PARTS["marks"].of(seen[row]).any()
            checked += 1
    assert checked >= 6


def test_seeds_repeat_and_share_no_games():
    games = []
    for seed in (0, 1, 0):
        env = make_vec_env(8, seed=seed, players=4, opponent="random")
        env.reset()
        for _ in range(10):
            seen = env.step(get_action_masks(env).argmax(axis=1))[0]
        games.append({row.tobytes() for row in seen})
    assert games[0] == games[2]
    assert len(games[0] | games[1]) == 16


def test_pictures_are_tiled():
    env = make_vec_env(4, sheet="mini", render_mode="rgb_array")
    env.reset()
    height, width, _ = env.get_images()[0].shape
    assert env.render().shape == (2 * height, 2 * width, 3)


def test_it_agrees_with_sb3s_own_vector_of_single_games():
    options = {"sheet": "mini@0-9", "opponent": "random", "max_episode_steps": 27}
    ours = make_vec_env(3, seed=[5, 6, 7], **options)
    theirs = env_util.make_vec_env(ID.replace("v0", "v1"), 3, seed=5, env_kwargs=options)
    for env in (ours, theirs):
        env.set_options([{"sheet": 4}, {}, {"rolls": [[[1] * 4] * 2]}])
    np.testing.assert_equal(ours.reset(), theirs.reset())
    cut_short = set()
    for _ in range(90):
        actions = get_action_masks(ours).argmax(axis=1)
        got, wanted = ours.step(actions), theirs.step(actions)
        for info in (*got[3], *wanted[3]):
            if info.get("episode", {}).pop("t", None):
                cut_short.add(info["TimeLimit.truncated"])
        np.testing.assert_equal(got, wanted)
    assert cut_short == {False, True}


def test_attributes_and_methods_follow_indices():
    env = make_vec_env(3, sheet="mini@0-2")
    env.set_attr("level", 0)
    env.set_attr("level", 1, indices=[1])
    assert (env.get_attr("level"), env.get_attr("level", 1)) == ([0, 1, 0], [1])
    assert not env.has_attr("levels")
    env.env_method("set_sheet_weights", [0, 0, 1])
    env.reset()
    assert env.env_method("reset", indices=1, options={"sheet": 0})[0][1]["sheet"] == 0
    assert np.array_equal(env.env_method("action_masks", indices=[2, 1]), env.action_masks()[:0:-1])
    assert [info["sheet"] for info in env.step(env.action_masks().argmax(axis=1))[3]] == [2, 0, 2]
    with pytest.raises(InputError, match="share their sheet weights"):
        env.env_method("set_sheet_weights", [1, 0, 0], indices=0)


def test_a_pickle_keeps_the_games():
    env = make_vec_env(2, seed=0, sheet="mini", opponent="random")
    env.reset()
    twin = pickle.loads(pickle.dumps(env))
    for _ in range(30):
        actions = env.action_masks().argmax(axis=1)
        np.testing.assert_equal(*(each.step(actions)[:3] for each in (env, twin)))


def test_a_learner_stores_normalised_observations_whole():
    env = VecNormalize(make_vec_env(4, sheet="mini", players=1))
    model = MaskablePPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(64)
    stored = model.rollout_buffer.observations
    assert (stored != stored.round()).any()


def test_a_model_file_is_not_called_damaged(tmp_path):
    PPO("MlpPolicy", make_vec_env(1, sheet="mini")).save(tmp_path / "model.zip")
    with pytest.raises(InputError, match="a zip file, as Stable-Baselines3"):
        load_agent(tmp_path / "model.zip")


def test_threads_change_no_game():
    envs = [make_vec_env(100, seed=0, sheet="mini", threads=threads) for threads in (1, 3)]
    np.testing.assert_equal(*(env.reset() for env in envs))
    for _ in range(30):
        actions = np.argmax(envs[0].env_method("action_masks"), axis=1)
        np.testing.assert_equal(*(env.step(actions)[:3] for env in envs))
