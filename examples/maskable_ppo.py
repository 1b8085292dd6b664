"""Train sb3-contrib's MaskablePPO solo on the sheet `mini`, and score it with `eval`.

    python examples/maskable_ppo.py [STEPS]
    echt-spitze eval examples.maskable_ppo:Model --sheet mini --players 1

SB3's zip files hold pickles, which can run code, so `eval` never opens one itself. It imports the
class `Model` below, which opens this script's file.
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
        # By default, loading changes the global random generators, which other code may rely on.
        with torch.random.fork_rng(devices=[]):
            self.model = MaskablePPO.load(FILE, seed=None)

    def act(self, observation):
        array, mask = observation["observation"], observation["action_mask"]
        return self.model.predict(array, action_masks=mask, deterministic=True)[0]

    act_batch = act


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
