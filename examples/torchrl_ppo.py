"""Train TorchRL's PPO with action masks, solo on the sheet `mini`.

    python examples/torchrl_ppo.py [STEPS]

It needs `pip install torchrl`.
"""

import sys

import gymnasium
import numpy as np
import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from echt_spitze.evaluation import evaluate

GAME = {"sheet": "mini", "players": 1}
GAMES, HORIZON, MINIBATCH, EPOCHS = 128, 32, 512, 3


def main(steps=120_000):
    torch.manual_seed(0)
    games = gymnasium.make_vec(
        "echt_spitze.envs:EchtSpitze-v0",
        GAMES,
        autoreset_mode="Disabled",  # TorchRL resets ended games itself.
        mask_in_observation=True,
        mask_dtype=bool,
        **GAME,
    )
    env = GymWrapper(games, categorical_action_encoding=True)
    env.set_seed(0)

    size = env.observation_spec["observation"].shape[-1]
    logits, value = (MLP(size, outputs, num_cells=[128, 128]) for outputs in (88, 1))
    actor = ProbabilisticActor(
        TensorDictModule(logits, ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        default_interaction_type="random",
        return_log_prob=True,
    )
    critic = ValueOperator(value, ["observation"])
    advantages = GAE(gamma=1.0, lmbda=0.8, value_network=critic)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.02, normalize_advantage=True)
    optimiser = torch.optim.Adam(ppo.parameters(), 2e-3)

    now = env.reset()
    for _ in range(-(-steps // (GAMES * HORIZON))):
        with torch.no_grad():
            taken = []
            for _ in range(HORIZON):
                step, now = env.step_and_maybe_reset(actor(now))
                taken.append(step)
            batch = torch.stack(taken, dim=1)
            batch["next", "reward"] /= 10  # Keeps values near 1.
            batch = advantages(batch).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(batch)).split(MINIBATCH):
                losses = ppo(batch[rows])
                optimiser.zero_grad()
                sum(
                    losses[f"loss_{name}"] for name in ("objective", "critic", "entropy")
                ).backward()
                optimiser.step()

    print(f"it scores {evaluate(Player(logits), **GAME).score.mean:.1f}")


class Player:
    """An agent that plays the network's most likely action, for one observation or a batch."""

    def __init__(self, network):
        self.network = network

    @torch.no_grad()
    def act(self, observation):
        logits = self.network(torch.from_numpy(observation["observation"]).float()).numpy()
        return np.where(observation["action_mask"], logits, -np.inf).argmax(-1)

    act_batch = act


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
