"""Write the best config and the table of trials."""

import json
from pathlib import Path
from typing import Any

from ....formats.csv_files import csv_text
from ....formats.writing import write_atomically
from ...config.model import CONFIG
from ...config.resolving import ResolvedConfig
from ...runs.first_files import config_and_copies
from .records import TRIALS, Trial, TuningManifest

BEST_CONFIG, TABLE, PLOT = "best.yaml", "trials.csv", "trials.png"


def write_best_config(
    folder: Path, manifest: TuningManifest, best: Trial, config: ResolvedConfig
) -> None:
    """Write `best.yaml`, with a copy of each file that it names beside it."""
    files = config_and_copies(config)
    comment = (
        f"# Trial {best.number} was the best, with a {_result(manifest, best)} in its last check.\n"
    )
    files[BEST_CONFIG] = comment + str(files.pop(CONFIG))
    for name, content in files.items():
        write_atomically(folder / name, content, derived=True)


def write_table(folder: Path, manifest: TuningManifest, trials: list[Trial]) -> None:
    rows = [
        {k: json.dumps(v) if isinstance(v, list | dict) else v for k, v in row.items()}
        for row in trial_rows(manifest, trials)
    ]
    write_atomically(folder / TABLE, csv_text(rows) if rows else "", derived=True)


def trial_rows(manifest: TuningManifest, trials: list[Trial]) -> list[dict[str, Any]]:
    """Return the rows of `trials.csv`. docs/tuning.md lists the columns."""
    metrics = ["score"] if manifest.metric == "score" else ["margin", "win_rate", "score"]
    return [
        {"format": 1, "trial": trial.number, "status": trial.status}
        | {name: trial.figures.get(name) for name in metrics}
        | trial.values
        | {"steps": trial.steps, "seconds": trial.seconds}
        | {"folder": trial.folder if trial.same_as is None else f"{TRIALS}/{trial.same_as}"}
        | {"error": trial.error, "over_budget": trial.over_budget}
        for trial in trials
    ]


def describe(manifest: TuningManifest, trial: Trial) -> str:
    """Return an ended trial's result and values in one line."""
    values = " ".join(f"{key}={value_text(value)}" for key, value in trial.values.items())
    if trial.status == "failed":
        return f"trial {trial.number} with {values} failed: {trial.error}"
    stopped = f", pruned at step {trial.steps:,}" if trial.status == "pruned" else ""
    return f"trial {trial.number}: {_result(manifest, trial)}{stopped}, with {values}"


def value_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else json.dumps(value)


def _result(manifest: TuningManifest, trial: Trial) -> str:
    over = " (over budget)" if trial.over_budget else ""
    return f"{manifest.metric} of {trial.figures[manifest.metric]:.2f}{over}"
