"""A random search over PPO's settings, through the Python API.

    python examples/tune.py [TRIALS] [STEPS]

The runs go in `runs/tune/`, which must be new. The best of many trials was partly lucky, so the
winner is measured again, on deals that played no part in choosing it.
"""

import sys

import numpy as np

from echt_spitze.evaluation import evaluate
from echt_spitze.training import train


def main(trials=8, steps=500_000):
    rng, scores = np.random.default_rng(0), {}
    for trial in range(trials):
        tried = {
            "settings.learning_rate": round(10 ** rng.uniform(-3.5, -2), 5),
            "settings.gae_lambda": round(rng.uniform(0.5, 1), 2),
        }
        fixed = {"steps": steps, "env.sheet": "mini", "env.players": 1}
        run = train("ppo-plain", fixed | tried, out=f"runs/tune/{trial}", progress=False)
        scores[run.best] = evaluate(run.best, games=2000, seed=1).score.mean
        print(f"{scores[run.best]:6.2f}  {tried}")

    winner = max(scores, key=scores.get)
    mean, low, high = evaluate(winner, seed=2).score
    print(f"{winner} scores {mean:.2f} (95%: {low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
