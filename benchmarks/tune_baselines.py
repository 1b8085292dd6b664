"""Tune baselines for the benchmarks of unseen sheets, and write their configs.

    python benchmarks/tune_baselines.py 100k ppo dqn ...
    python benchmarks/tune_baselines.py 1m ppo dqn ...

Each name is a shipped config that has a search in `configs/searches/`. At 100,000 steps, the best
trial of that search competes with the untuned config. At a million steps, the three best trials
that are fast enough compete with it. All work is kept in `runs/tuning/`, and is not done twice.

A released baseline never changes. Use this script to make a new version, or to check an old one.
"""

import sys
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from echt_spitze.training import TrainResult, train, tune

CONFIGS = Path(__file__).parent.parent / "configs"
WORK = Path("runs/tuning")
VERSION = "v1"
STEPS = {"100k": 100_000, "1m": 1_000_000}
FINALISTS = {"100k": 1, "1m": 3}
MOST_SECONDS = 250  # Keeps a run under five minutes, even on the slower tasks.
# Keys that the search sets, and that a baseline resets to their defaults.
UNTUNED = {"threads": None, "clock": "wall"}


def candidates(name: str, search: dict[str, Any], budget: str) -> dict[str, dict[str, Any]]:
    """Run the search, and return the settings of its finalists and of the untuned config."""
    trials = tune(search, out=WORK / name).trials
    fast = [
        trial
        for trial in trials
        if trial["status"] == "finished"
        and not trial["over_budget"]
        and trial["seconds"] * STEPS[budget] / trial["steps"] <= MOST_SECONDS
    ]
    best = sorted(fast, key=lambda trial: -trial["score"])[: FINALISTS[budget]]
    found = {f"trial {t['trial']}": {key: t[key] for key in search["search"]} for t in best}
    return found | {"untuned": {}}


def trained(name: str, keys: dict[str, Any], folder: Path) -> TrainResult:
    if (folder / "config.yaml").exists():
        return train(resume=folder, progress=False)
    return train(name, keys | {"threads": 1, "clock": "cpu"}, out=folder, progress=False)


def write_baseline(name: str, budget: str) -> None:
    yaml = YAML()
    search = YAML(typ="safe").load(CONFIGS / "searches" / f"{name}-{VERSION}.yaml")
    shared = search["overrides"] | {"steps": STEPS[budget]}
    runs = {
        label: trained(name, shared | values, WORK / f"{name}-{budget}" / label.replace(" ", "-"))
        for label, values in candidates(name, search, budget).items()
    }
    scores = {label: run.metrics[-1]["score"] for label, run in runs.items()}
    config = yaml.load(runs[max(scores, key=scores.__getitem__)].folder / "config.yaml")
    config.update(UNTUNED)
    config["env"]["reward"] = None  # The right reward depends on the number of players.
    config.yaml_set_start_comment(
        f"This baseline is the config `{name}`, tuned for {STEPS[budget]:,} steps. It is the best\n"
        f"of these candidates from the search `{name}-{VERSION}`, by their scores on @valid:\n"
        + ", ".join(f"{label} ({score:.2f})" for label, score in scores.items())
        + "."
    )
    yaml.dump(config, CONFIGS / "baselines" / f"{name}-{budget}-{VERSION}.yaml")
    print(name, {label: (scores[label], round(run.seconds)) for label, run in runs.items()})


if __name__ == "__main__":
    for each in sys.argv[2:]:
        write_baseline(each, sys.argv[1])
