"""Tests with TorchRL, Tianshou, SuperSuit and Minari. Only `make test-libraries` runs them."""

import re
import subprocess
import sys

import gymnasium
import minari
import numpy as np
import pytest
import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize
from torchrl.envs import ActionMask, GymWrapper, PettingZooWrapper, TransformedEnv, check_env_specs

from echt_spitze.agents import load_agent
from echt_spitze.envs import echt_spitze_v0, echt_spitze_v1
from helpers import ROOT

ID = "echt_spitze.envs:EchtSpitze-v0"
GAMES = [(echt_spitze_v0, 1, "mini"), (echt_spitze_v0, 2, "mini"), (echt_spitze_v1, 4, "mini@0-9")]


@pytest.fixture(autouse=True)
def _datasets(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))


def score_of(example):
    output = subprocess.check_output([sys.executable, ROOT / "examples" / example], text=True)
    print(output)
    return float(re.search(r"scores ([\d.]+)", output)[1])


@pytest.mark.parametrize("example", ["torchrl_ppo.py", "tianshou_dqn.py"])
def test_an_example_learns(example):
    assert score_of(example) >= 15  # `random` scores 4.2.


def test_the_example_clones_best(command):
    assert (
        command("dataset best-v0 --sheet mini --players 1 --games 10000 --id mini/best-v0")[0] == 0
    )
    assert score_of("cloning.py") >= 25


@pytest.mark.parametrize(("module", "players", "sheet"), GAMES)
@pytest.mark.parametrize("kind", ["env", "parallel_env"])
def test_torchrl_plays_whole_pettingzoo_games(module, players, sheet, kind):
    game = getattr(module, kind)(players, sheet, reward="score")
    env = PettingZooWrapper(game, use_mask=kind == "env", seed=0)
    check_env_specs(env)
    played = env.rollout(2000)["next"]
    assert played["done"][-1]
    seats = played[next(iter(env.group_map))]
    assert seats["reward"][:, 0].sum() == seats["info", "scores"][-1, 0, 0]


@pytest.mark.parametrize("count", [None, 3])
def test_torchrl_plays_the_gymnasium_view_with_no_cast(count):
    options = {"sheet": "mini", "mask_in_observation": True, "mask_dtype": bool}
    if count:
        game = gymnasium.make_vec(ID, count, autoreset_mode="Disabled", **options)
    else:
        game = gymnasium.make(ID, **options)
    env = TransformedEnv(GymWrapper(game, categorical_action_encoding=True), ActionMask())
    played = env.rollout(100, break_when_any_done=False)
    assert played["next", "terminated"].sum() >= (count or 1)
    assert played["observation"].is_floating_point()
    assert played["action_mask"].numpy().dtype == bool


@pytest.mark.parametrize(("module", "players", "sheet"), GAMES)
def test_our_agents_play_whole_games_under_supersuit(module, players, sheet):
    game = supersuit.pettingzoo_env_to_vec_env_v1(module.parallel_env(players, sheet, "score"))
    envs, greedy = supersuit.concat_vec_envs_v1(game, 2), load_agent("greedy", sheet, players)
    seen, points, endings = envs.reset(seed=0)[0], 0, 0
    for _ in range(150):
        seen, rewards, ended, *_ = envs.step(greedy.act_batch(seen))
        points, endings = points + rewards.sum(), endings + ended.sum()
    assert endings >= 2 * players
    assert points / endings > 10


@pytest.mark.parametrize("processes", [0, 2])
def test_supersuits_copies_play_their_own_dice_and_deliver_final_scores(processes):
    game = echt_spitze_v0.parallel_env(1, "mini")
    game.reset(seed=0)
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(game), 4, processes)
    seen, points, histories, endings = envs.reset()[0], np.zeros(4), [b""] * 4, 0
    for _ in range(80):
        histories = [a + b.tobytes() for a, b in zip(histories, seen["observation"], strict=True)]
        seen, rewards, ended, _, infos = envs.step(seen["action_mask"].argmax(axis=1))
        points += rewards
        for row in np.flatnonzero(ended):
            assert infos[row]["scores"] == [points[row]]
            assert np.array_equal(infos[row]["action_mask"], seen["action_mask"][row])
            endings, points[row] = endings + (points[row] > 0), 0
    envs.close()
    assert endings >= 4
    assert len(set(histories)) == 4


def test_sb3_learns_without_masks_under_supersuit():
    game = echt_spitze_v0.parallel_env(2, "mini", illegal="replace")
    envs = supersuit.concat_vec_envs_v1(
        supersuit.pettingzoo_env_to_vec_env_v1(game), 2, base_class="stable_baselines3"
    )
    model = PPO("MultiInputPolicy", envs, n_steps=128, n_epochs=1).learn(512)
    assert model.rollout_buffer.episode_starts[1:].any()


def test_sb3_keeps_normalised_observations_under_supersuit():
    game = supersuit.pettingzoo_env_to_vec_env_v1(echt_spitze_v0.parallel_env(illegal="replace"))
    envs = supersuit.concat_vec_envs_v1(game, 2, base_class="stable_baselines3")
    envs = VecNormalize(envs, norm_obs_keys=["observation"])
    model = PPO("MultiInputPolicy", envs, n_steps=16, n_epochs=1).learn(64)
    stored = model.rollout_buffer.observations["observation"]
    assert (stored != stored.round()).any()


def test_minaris_collector_records_infos():
    game = gymnasium.make(ID, sheet="mini", reward="score", scores_as_array=True)
    env = minari.DataCollector(game, record_infos=True)
    info, ended = env.reset(seed=0)[1], False
    while not ended:
        _, _, ended, _, info = env.step(info["action_mask"].argmax())
    with pytest.warns(UserWarning, match="is set to None"):  # Minari asks for an author, and more.
        episode = env.create_dataset("collected-v0")[0]
    assert episode.infos["scores"][-1, info["seat"]] == episode.rewards.sum() > 0
