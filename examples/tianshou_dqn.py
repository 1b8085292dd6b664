"""Train Tianshou's DQN with action masks, solo on the sheet `mini`.

    python examples/tianshou_dqn.py [STEPS]

It needs `pip install tianshou`.
"""

import sys

import gymnasium
import numpy as np
import torch
from gymnasium.wrappers import TransformObservation, TransformReward
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from echt_spitze.evaluation import evaluate

GAME = {"sheet": "mini", "players": 1}
GAMES = 32


def renamed(seen):
    """Rename the keys of an observation to `obs` and `mask`, which Tianshou looks for."""
    return {"obs": seen["observation"], "mask": seen["action_mask"]}


def make_env():
    env = gymnasium.make("echt_spitze.envs:EchtSpitze-v0", mask_in_observation=True, **GAME)
    env = TransformObservation(env, renamed, gymnasium.spaces.Dict(renamed(env.observation_space)))
    return TransformReward(env, lambda points: points / 10)  # Keeps values near 1.


def main(steps=50_000):
    torch.manual_seed(0)
    np.random.seed(0)  # Tianshou explores with NumPy's global generator.
    envs = DummyVectorEnv([make_env] * GAMES)
    envs.seed(0)
    size = envs.observation_space[0]["observation"].shape
    policy = DiscreteQLearningPolicy(
        model=Net(state_shape=size, action_shape=88, hidden_sizes=[128, 128]),
        action_space=envs.action_space[0],
        eps_training=0.1,
    )
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=0.9,
        n_step_return_horizon=3,
        target_update_freq=50,
    )
    collector = Collector(dqn, envs, VectorReplayBuffer(50_000, GAMES), exploration_noise=True)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=8 * GAMES,
            batch_size=128,
            update_step_num_gradient_steps_per_sample=1 / 32,
            show_progress=False,
        )
    )
    print(f"it scores {evaluate(Player(policy), **GAME).score.mean:.1f}")


class Player:
    """A Tianshou policy as an agent for `evaluate`."""

    def __init__(self, policy):
        self.policy = policy

    def act(self, observation):
        return self.act_batch({key: array[None] for key, array in observation.items()})[0]

    @torch.no_grad()
    def act_batch(self, observations):
        return self.policy(Batch(obs=renamed(observations), info={})).act


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
