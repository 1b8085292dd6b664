"""Train a run from a template: a folder with a config that leaves the seed open, and its files."""

import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.checkpoint import LATEST
from ...agents.loading import load_agent
from ...evaluation.deals import play_deals
from ...formats.errors import InputError
from ...game.arrays import Floats
from ...game.deals import Stream, draw_keys
from ..api import train
from ..config.files import StoredConfig, read_config
from ..config.model import CONFIG
from ..config.resolving import load_config
from ..results import TrainResult
from ..runs.building import opponents_for_checks
from ..runs.first_files import config_and_copies
from ..runs.loop import Callback
from .identity import device_for
from .storage import write_files

_RETRIAL = (
    200  # Deals replayed to tell whether a stored agent is stochastic, and how well it plays.
)


def train_from_template(
    template: Path,
    folder: Path,
    overrides: Mapping[str, Any],
    code: Collection[str],
    callback: Callback | None = None,
) -> TrainResult:
    """Start or resume the run in `folder`, and check that its checkpoint is the trained agent."""
    options: dict[str, Any] = {"code": code, "progress": False, "callback": callback}
    if (folder / CONFIG).exists():
        run = train(resume=folder, **options)
    else:
        config = StoredConfig(template / CONFIG)
        overrides = {**overrides, "device": template_device(template)}
        if (folder / LATEST).exists():  # The run has lost only its config.
            write_files(folder, config_and_copies(load_config(config, overrides, code)))
            run = train(resume=folder, **options)
        else:
            shutil.rmtree(folder, ignore_errors=True)  # A failed start may have left some files.
            run = train(config, overrides, out=folder, **options)
    if code:  # Our own learners play their checks with the very weights that they store.
        _require_same_play(run, code)
    return run


def template_device(template: Path) -> str:
    """Return the device of a template's runs, without loading its code."""
    return device_for(read_config(StoredConfig(template / CONFIG))[0].data.get("device", "cpu"))


def _require_same_play(run: TrainResult, code: Collection[str]) -> None:
    """Refuse a checkpoint that does not repeat the run's last check, which the live agent played.

    An agent that plays at random, or trained on a GPU, need only come within five standard errors.
    """
    resolved = load_config(StoredConfig(run.folder / CONFIG), (), code)
    config, setup = resolved.config, resolved.checks_setup
    agent = load_agent(run.latest, setup.source, setup.players, 0, code=code)
    rivals = opponents_for_checks(resolved)

    def scores(deals: int) -> Floats:
        for rival in rivals:
            rival.reseed(0)
        played = play_deals([agent, *rivals], draw_keys(config.seed, Stream.CHECKS, deals))
        return played["score"].mean(axis=1)

    deals = -(-config.checks.games // setup.players)
    live, stored = run.metrics[-1]["score"], scores(deals).mean()
    if np.isclose(live, stored):
        return
    first, second = scores(_RETRIAL), scores(_RETRIAL)
    if run.device != "cpu" or not np.array_equal(first, second):
        error = first.std(ddof=1) * (1 / deals + 1 / _RETRIAL) ** 0.5
        if abs(live - first.mean()) <= 5 * error:
            return
    raise InputError(
        f"the stored agent plays differently from the trained one: it scores {stored:.2f} in the "
        f"games of the last check, and not {live:.2f}. state_dict must return all that agent() "
        "depends on, and load_state_dict must restore it"
    )
