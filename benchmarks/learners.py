"""Print the tables of results on unseen sheets. Each part runs only if it is named.

python benchmarks/learners.py cells          # The table of docs/networks.md.
python benchmarks/learners.py examples       # The table of docs/extending.md.
python benchmarks/learners.py tuned CONFIG   # The score of a config that `tune` wrote.

Each run has one thread, and its final agent plays the test sheets of the family that it trained on.
"""

import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from tables import header, row

from echt_spitze.evaluation import evaluate
from echt_spitze.game.threads import thread_count
from echt_spitze.training import train

sys.path.append(str(Path(__file__).parent.parent / "examples"))

GAMES = 10_000
SEEDS = range(100, 103)  # No tuning uses these seeds.


class Experiment(NamedTuple):
    """Train `config` on a pool, with further `changes` to its keys."""

    config: Any
    pool: str
    players: int
    steps: int
    changes: dict[str, Any] | None = None

    def run(self, seed: int) -> tuple[float, float]:
        """Return one run's score, or its percentage of wins against `greedy`, and its seconds."""
        keys = {"env.sheet": self.pool, "env.players": self.players, "steps": self.steps}
        keys |= {"seed": seed, "clock": "cpu", "threads": 1, "checks.count": 1, "checks.games": 20}
        test = self.pool.partition("@")[0] + "@test"
        rivals = ["greedy-v0"] * (self.players - 1)
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "run")
            run = train(self.config, keys | (self.changes or {}), out=out, progress=False)
            found = evaluate(run.latest, *rivals, sheet=test, players=self.players, games=GAMES)
        return 100 * found.win_rate.mean if rivals else found.score.mean, run.seconds


def report(experiments: dict[str, Experiment], seeds: range = SEEDS) -> None:
    header("", "mean", "each seed", "CPU seconds of a run")
    with ProcessPoolExecutor(thread_count(most_cores=2)) as workers:
        started = {name: workers.map(each.run, seeds) for name, each in experiments.items()}
        for name, runs in started.items():
            results, seconds = zip(*runs, strict=True)
            each_seed = ", ".join(f"{result:.2f}" for result in results)
            mean_seconds = statistics.mean(seconds)
            row(name, f"{statistics.mean(results):.2f}", each_seed, f"{mean_seconds:.0f}")


def cells() -> None:
    million = 1_000_000
    experiments = [
        Experiment("ppo-cells", "mini@0-4095", 1, million),
        Experiment("ppo-cells", "level1@0-4095", 1, million // 10),
        Experiment("ppo-cells", "level1@0-4095", 1, million),
        Experiment("ppo-cells", "level1@0-4095", 2, million),
        Experiment("dqn-cells", "mini@0-4095", 1, million),
    ]
    report({", ".join(map(str, each[:4])): each for each in experiments})


def examples() -> None:
    ppo, replay = Experiment("ppo-cells", "mini@0-255", 1, 200_000), "level_replay:LevelReplay"
    changes = {
        "unchanged": {},
        "group baseline": {"algorithm": "group_baseline:GroupBaseline"},
        "future critic": {"algorithm": "future_critic:FutureCritic"},
        "level replay by advantage": {"algorithm": replay},
        "level replay by regret": {"algorithm": replay, "settings.priority": "regret"},
    }
    experiments = {name: ppo._replace(changes=each) for name, each in changes.items()}
    experiments["DAgger"] = ppo._replace(config={"algorithm": "dagger:DAgger"})
    report(experiments, range(100, 105))


def tuned(config: str) -> None:
    names = {"the config `ppo`": "ppo", "the tuned config": config}
    report({name: Experiment(each, "level1@0-4095", 1, 100_000) for name, each in names.items()})


if __name__ == "__main__":
    {"cells": cells, "examples": examples, "tuned": tuned}[sys.argv[1]](*sys.argv[2:])
