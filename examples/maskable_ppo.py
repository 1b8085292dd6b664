"""Stock MaskablePPO from sb3-contrib, solo on the practice sheet, and its model in `eval`.

    python examples/maskable_ppo.py [STEPS]
    echt-spitze eval examples.maskable_ppo:Model --sheet mini --players 1

SB3's zip files hold pickles, so `eval` never opens one itself. `Model` does it for you.
"""

import sys

import gymnasium
import torch
from sb3_contrib import MaskablePPO

FILE = "maskable_ppo.zip"


def main(steps=40_000):
    env = gymnasium.make("echt_spitze.envs:EchtSpitze-v0", sheet="mini", players=1)
    model = MaskablePPO("MlpPolicy", env, seed=0, verbose=1)
    model.learn(steps)
    model.save(FILE)


class Model:
    """The saved model as an agent. `predict` takes one observation or a batch."""

    def __init__(self, sheet, players, seed):
        # Loading would reseed the global generators, and draw from torch's, under your own learner.
        with torch.random.fork_rng(devices=[]):
            self.model = MaskablePPO.load(FILE, seed=None)

    def act(self, observation):
        array, mask = observation["observation"], observation["action_mask"]
        return self.model.predict(array, action_masks=mask, deterministic=True)[0]

    act_batch = act


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
