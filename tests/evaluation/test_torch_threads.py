import gymnasium
import pytest
import torch

from echt_spitze.agents import load_agent
from echt_spitze.agents.threads import torch_threads
from echt_spitze.envs import GameBatch
from echt_spitze.evaluation import evaluate, tournament
from echt_spitze.evaluation.positions import problems


class Counting:
    """A user's agent that notes how many threads PyTorch has at its moves."""

    def __init__(self):
        self.threads = set()

    def act(self, observation):
        self.threads.add(torch.get_num_threads())
        return observation["action_mask"].argmax()


def as_opponent(agent):
    gymnasium.make("echt_spitze.envs:EchtSpitze-v0", opponent=agent, seat=1).reset(seed=0)


@pytest.mark.parametrize(
    "play, threads",
    [
        (lambda agent: evaluate(agent, games=2), 1),
        (lambda agent: evaluate(agent, games=2, threads=2), 2),
        (lambda agent: tournament([agent, "random"], games=2), 1),
        (lambda agent: list(problems(1, agent=agent, values="greedy")), 1),
        (as_opponent, 1),
    ],
)
def test_a_users_agent_gets_one_thread_unless_more_are_named(play, threads):
    with torch_threads(3):
        play(agent := Counting())
        assert (agent.threads, torch.get_num_threads()) == ({threads}, 3)


def test_a_checkpoints_network_gets_one_thread():
    agent, seen = load_agent("ppo"), []
    agent.network.register_forward_hook(lambda *_: seen.append(torch.get_num_threads()))
    with torch_threads(3):
        agent.act_batch(GameBatch(2).reset(seed=0))
        assert (seen, torch.get_num_threads()) == ([1], 3)
