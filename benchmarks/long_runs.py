"""Train learners for ten million steps, and store their scores for the figure in docs/unseen.md.

    python benchmarks/long_runs.py [LEARNER ...]

Each learner gets one seed of the solo task on `level1`, with the published results' sheets and
dice. All work is kept in `runs/long/`, and is not done twice.
"""

import json
import sys
from pathlib import Path
from typing import Any

from echt_spitze.training import benchmark

STORED = Path(__file__).parent.parent / "docs/site/long_runs.json"
TASK = {"sheet": "level1@0-4095", "players": 1, "test": "level1@test"}
LARGER = {  # A larger network, for the longer run. These values were not searched.
    "network_settings": {"width": 32, "blocks": 2},
    "games": 128,
    "minibatch": 512,
    "epochs": 1,
    "learning_rate": 4e-3,
    "gae_lambda": 0.7,
    "entropy": 0.02,
}
ENTRIES: dict[str, Any] = {
    "td-general": {"config": "td-general-1m-v1"},
    "ppo-cells": {"config": "ppo-cells-1m-v1"},
    "ppo-relational": {"config": "ppo-relational", "overrides": {"settings": LARGER}},
}


def run(learner: str) -> dict[str, float]:
    keys = {"algorithms": [ENTRIES[learner] | {"label": learner}], "tasks": [TASK]}
    changes = keys | {"steps": 10_000_000, "seeds": 1, "workers": 1}
    (found,) = benchmark("unseen-v1", changes, out=f"runs/long/{learner}").runs
    return {key: round(found[key], 2) for key in ("steps", "seconds", "test_score")}


if __name__ == "__main__":
    for each in sys.argv[1:] or ENTRIES:
        result = {each: run(each)}
        stored = json.loads(STORED.read_text(encoding="utf-8")) | result
        STORED.write_text(json.dumps(stored, indent=2) + "\n", encoding="utf-8")
