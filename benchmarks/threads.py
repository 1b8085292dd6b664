"""Print the table of docs/training.md: two shards beside PyTorch's two threads, on each network."""

import os
import sys
from typing import Any

from commands import busy
from tables import header, row
from timing import Stepper, rates

from echt_spitze.agents.threads import torch_threads
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.runs.loop import Run

CONFIGS = "quick", "ppo-plain", "ppo-cells", "dqn-cells", "alphazero", "ppo-relational"

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def learning(config: str, shards: int, threads: int) -> Stepper:
    learner: Any = Run(load_config(config, {"threads": shards})).algorithm

    def step() -> int:
        with torch_threads(threads):
            return int(learner.learn(0.0)["steps"])

    return step


header(
    "config",
    "one thread, steps a second",
    "two shards",
    "two PyTorch threads",
    "the same two, beside a busy process",
)
for config in sys.argv[1:] or CONFIGS:
    ways = {"one": (1, 1), "shards": (2, 1), "torch": (1, 2)}
    steppers = {name: learning(config, *way) for name, way in ways.items()}
    one, *quiet = rates(steppers, turns=5).values()
    with busy(processes=1):
        alone, *loaded = rates(steppers, turns=1).values()
    beside = " and ".join(f"{rate / alone:.2f}" for rate in loaded)
    row(f"`{config}`", f"{one:,.0f}", *(f"{rate / one:.2f}" for rate in quiet), beside)
