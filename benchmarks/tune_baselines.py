"""Tune baselines for the benchmarks of unseen sheets, and write their configs.

    python benchmarks/tune_baselines.py 100k ppo-v1 dqn-cells-v2 ...
    python benchmarks/tune_baselines.py 1m ppo-v1 ...

Each name is a search in `configs/searches/`: `dqn-cells-v2` makes `dqn-cells-100k-v2`. The best
trial, or at a million steps the three best that are fast enough, competes with the untuned config
and the baseline's last version. All work is kept in `runs/tuning/`, and is not done twice.

A released baseline never changes. Use this script to make a new version.
"""

import statistics
import sys
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from echt_spitze.training import TrainResult, train, tune

CONFIGS = Path(__file__).parent.parent / "configs"
BASELINES = CONFIGS / "baselines"
WORK = Path("runs/tuning")
STEPS = {"100k": 100_000, "1m": 1_000_000}
FINALISTS = {"100k": 1, "1m": 3}
SEEDS = {"100k": (1, 2, 3), "1m": (1,)}  # Unused by searches, whose winners had luck.
MOST_SECONDS = 250  # Keeps a run under five minutes, even on the slower tasks.
# Keys that the search sets, and that a baseline resets to their defaults.
UNTUNED = {"seed": 0, "threads": None, "clock": "wall"}


def finalists(search: str, keys: list[str], budget: str) -> dict[str, dict[str, Any]]:
    """Run a search, and return the values of its best trials that are fast enough."""
    trials = tune(search, out=WORK / search).trials
    fast = [
        trial
        for trial in trials
        if trial["status"] == "finished"
        and not trial["over_budget"]
        and trial["seconds"] * STEPS[budget] / trial["steps"] <= MOST_SECONDS
    ]
    best = sorted(fast, key=lambda trial: -trial["score"])[: FINALISTS[budget]]
    return {f"trial {trial['trial']}": {key: trial[key] for key in keys} for trial in best}


def trained(name: str, keys: dict[str, Any], folder: Path) -> TrainResult:
    if (folder / "config.yaml").exists():
        return train(resume=folder, progress=False)
    return train(name, keys | {"threads": 1, "clock": "cpu"}, out=folder, progress=False)


def write_baseline(search: str, budget: str) -> None:
    yaml = YAML()
    name, version = search.rsplit("-v", 1)
    stated = YAML(typ="safe").load(CONFIGS / "searches" / f"{search}.yaml")
    found = finalists(search, list(stated["search"]), budget)
    candidates = {label: (name, values) for label, values in found.items()}
    candidates["untuned"] = name, {}
    baseline = f"{name}-{budget}-v{version}"
    last = f"{name}-{budget}-v{int(version) - 1}"
    if (BASELINES / f"{last}.yaml").exists():
        candidates[last] = last, {}
    shared = stated["overrides"] | {"steps": STEPS[budget]}
    scores, folders = {}, {}
    for label, (base, values) in candidates.items():
        work = WORK / baseline / label.replace(" ", "-")
        runs = [trained(base, shared | values | {"seed": s}, work / str(s)) for s in SEEDS[budget]]
        scores[label] = statistics.mean(run.metrics[-1]["score"] for run in runs)
        folders[label] = runs[0].folder
        print(f"{baseline}, {label}: {scores[label]:.2f} in {runs[0].seconds:.0f} s", flush=True)
    config = yaml.load(folders[max(scores, key=scores.__getitem__)] / "config.yaml")
    config.update(UNTUNED)
    config["env"]["reward"] = None  # The right reward depends on the number of players.
    config.yaml_set_start_comment(
        f"This baseline is the config `{name}`, tuned for {STEPS[budget]:,} steps. It is the best\n"
        f"of these candidates from the search `{search}`, by their scores on @valid:\n"
        + ", ".join(f"{label} ({score:.2f})" for label, score in scores.items())
        + "."
    )
    yaml.dump(config, BASELINES / f"{baseline}.yaml")


if __name__ == "__main__":
    for each in sys.argv[2:]:
        write_baseline(each, sys.argv[1])
