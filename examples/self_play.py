"""An actor-critic that learns from whole games of self-play. Copy the file and change it.

    python examples/self_play.py [STEPS]

`SelfPlay` also has the methods of an algorithm, so `train` can evaluate, save and resume it:

    echt-spitze train examples/self_play.yaml --code examples.self_play:SelfPlay --out runs/mine
"""

import sys

import numpy as np
import torch
from torch import nn

from echt_spitze.agents import Task
from echt_spitze.envs import GameBatch
from echt_spitze.evaluation import evaluate


class Policy(nn.Module):
    """A network of 88 log-probabilities and the observer's value. `act` makes it an agent."""

    def __init__(self, inputs, width):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, 89))

    def forward(self, observation, mask):
        out = self.layers(torch.as_tensor(observation).float())
        # Illegal actions get a finite logit, because -inf would make the entropy NaN.
        logits = out[..., :88].masked_fill(torch.as_tensor(mask) == 0, -1e9)
        return logits.log_softmax(-1), out[..., 88]

    @torch.no_grad()
    def act(self, observation):
        return self(observation["observation"], observation["action_mask"])[0].argmax(-1).numpy()

    act_batch = act


class SelfPlay:
    def __init__(self, task):
        self.games = GameBatch(
            task.settings["games"], task.players, task.sheet, task.reward, version=task.version
        )
        self.learning_rate = task.settings["learning_rate"]
        self.scale = 1.0 if task.reward == "win" else 0.1
        self.rng = np.random.default_rng(task.seed)
        torch.manual_seed(task.seed)
        self.policy = Policy(self.games.reset(seed=0).observation.shape[1], width=128)
        self.optimiser = torch.optim.Adam(self.policy.parameters())

    def learn(self, progress):
        observations, masks, actions, returns = self.play()
        self.optimiser.param_groups[0]["lr"] = self.learning_rate * (1 - progress)
        for batch in np.array_split(self.rng.permutation(len(actions)), 4):
            log_probs, values = self.policy(observations[batch], masks[batch])
            advantages = torch.from_numpy(returns[batch]) - values
            gain = (log_probs[range(len(batch)), actions[batch]] * advantages.detach()).mean()
            entropy = -(log_probs.exp() * log_probs).sum(1).mean()
            self.optimiser.zero_grad()
            (0.5 * advantages.square().mean() - gain - 0.01 * entropy).backward()
            self.optimiser.step()
        return {"steps": len(actions), "entropy": entropy.item()}

    @torch.no_grad()
    def play(self):
        """Play a batch of games. Return every decision, with its seat's later rewards."""
        now, history = self.games.reset(seed=int(self.rng.integers(2**63))), []
        # A game that ends starts again at once. `running` leaves those second games out.
        running = np.ones(len(now.seat), bool)
        while running.any():
            log_probs = self.policy(now.observation, now.action_mask)[0].numpy()
            actions = (log_probs + self.rng.gumbel(size=log_probs.shape)).argmax(1)
            before, now = now, self.games.step(actions)
            history.append((before, actions, now.rewards * running[:, None], running))
            running = running & ~now.terminated

        # A seat can move twice in a row, and there can be four seats, so each has its own return.
        decisions, to_come = [], np.zeros_like(now.rewards)
        for before, actions, rewards, running in reversed(history):
            to_come += self.scale * rewards
            own = to_come[range(len(to_come)), before.seat]
            columns = before.observation, before.action_mask, actions, own
            decisions.append([column[running] for column in columns])
        return [np.concatenate(column) for column in zip(*decisions, strict=True)]

    def agent(self):
        return self.policy

    def state_dict(self):
        return self.policy.state_dict(), self.optimiser.state_dict(), self.rng.bit_generator.state

    def load_state_dict(self, state):
        self.policy.load_state_dict(state[0])
        self.optimiser.load_state_dict(state[1])
        self.rng.bit_generator.state = state[2]


def main(steps=1_000_000):
    settings = {"games": 64, "learning_rate": 3e-3}
    learner, done = SelfPlay(Task("mini", 2, "margin", seed=0, settings=settings)), 0
    while done < steps:
        done += learner.learn(done / steps)["steps"]
    for opponent in ("random", "greedy"):
        result = evaluate(learner.agent(), opponent, sheet="mini", players=2, games=1000)
        print(f"wins {result.win_rate.mean:.1%} against {result.opponent}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
