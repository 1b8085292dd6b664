"""Start or resume a run."""

import os
from pathlib import Path

from ..agents.checkpoint import LATEST
from ..formats.advice import advice, how_to_resume
from ..formats.errors import InputError, brief
from ..formats.paths import user_path
from ..formats.users_code import AllowedCode
from ..networks.round_trip import check_round_trip
from .config.files import ConfigLike, StoredConfig
from .config.model import CONFIG
from .config.overrides import Overrides
from .config.resolving import ResolvedConfig, load_config
from .learners.logs import Diverged
from .results import TrainResult
from .runs import folder as folders
from .runs.extending import KEEPS_ITS_CONFIG, read_changes, store_changes
from .runs.first_files import config_and_copies, versions_json
from .runs.loop import Callback, Run
from .runs.progress import progress_bar
from .runs.signals import Stopped


def train(
    config: ConfigLike | None = None,
    overrides: Overrides = (),
    *,
    out: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    code: AllowedCode = (),
    progress: bool = True,
    callback: Callback | None = None,
) -> TrainResult:
    """Train an agent, and store its checkpoints and metrics in a folder.

    Ctrl-C saves the run, and then raises a `KeyboardInterrupt` that says how to resume it.

    Args:
        config: The name of a shipped config such as "ppo", the path of a YAML file, or a dict.
        overrides: Changes to the config, as `"key=value"` strings or as a dict. A key may have
            dots, as in "env.players", and a nested dict is merged into its section. The values
            of "algorithm" and "settings.network" may be your classes themselves.
        out: A new or empty folder for the run. By default, one is made in `runs/`.
        resume: The folder of a run to continue, in place of `config` and `out`. The only
            overrides that are then allowed are a larger `steps` or `seconds`, `device` and `gpu`.
        code: Your own code that a file may ask for, as classes or `module:attribute` names.
        progress: Whether to show the run's progress.
        callback: Called with each row of metrics, as a dict. If it returns False, the run saves and
            ends, and can be resumed later.

    Returns:
        The paths of the checkpoints, and the metrics.

    Example:
        ```python
        from echt_spitze.training import train

        result = train("td", {"env.sheet": "mini", "steps": 20_000}, out="runs/first")
        print(result.best, result.metrics[-1]["win_rate"])
        ```
    """
    if not (callback is None or callable(callback)):
        raise InputError(f"callback must be a function, not {brief(callback)}")
    if resume is not None:
        if config is not None or out is not None:
            raise InputError(KEEPS_ITS_CONFIG)
        return _resume(user_path(resume), overrides, code, progress, callback)
    if config is None:
        raise InputError("name a config, such as 'quick', or a run to resume")
    return _start(load_config(config, overrides, code), out, progress, callback)


def _start(
    resolved: ResolvedConfig,
    out: str | os.PathLike[str] | None,
    progress: bool,
    callback: Callback | None,
) -> TrainResult:
    if out is not None:
        _require_unused(user_path(out), resolved)  # Fail before the slow work of building.
    run = Run(resolved)
    check_round_trip(getattr(run.algorithm, "network", None))
    files = {folders.VERSIONS: versions_json(run.task.device, run.task.threads)}
    first_files = files | config_and_copies(resolved)
    with folders.new_folder(out, resolved.config.algorithm.rpartition(":")[2].lower()) as folder:
        _require_unused(folder, resolved)
        folders.create(folder, first_files)
        try:
            return _finish(run, folder, resolved, progress, callback)
        except Exception as error:
            # After a mistake in a new class, the user can mend it and run the same line again.
            if run.loop.step == 0 and not isinstance(error, Diverged):
                folders.discard(folder, first_files)
            raise


def _require_unused(folder: Path, resolved: ResolvedConfig) -> None:
    resuming = how_to_resume("train", folder, resolved.needed_code())
    in_python = f"TrainResult.load({str(folder)!r}) to open it, or {resuming} to continue it"
    folders.require_unused(folder, advice(shell=resuming, python=in_python))


def _resume(
    folder: Path, overrides: Overrides, code: AllowedCode, progress: bool, callback: Callback | None
) -> TrainResult:
    folders.require_run(folder)
    with folders.locked(folder):
        if not (has_saved := (folder / LATEST).exists()):
            folders.require_nothing_learnt(folder)
        changes = read_changes(overrides)
        resolved = load_config(StoredConfig(folder / CONFIG), changes, code)
        run = Run(resolved)
        if has_saved:
            run.resume(folder)
        if changes:
            store_changes(folder / CONFIG, resolved.config, run.loop)
        if progress:
            print(f"resuming at step {run.loop.step}", flush=True)
        return _finish(run, folder, resolved, progress, callback)


def _finish(
    run: Run, folder: Path, resolved: ResolvedConfig, progress: bool, callback: Callback | None
) -> TrainResult:
    resuming = how_to_resume("train", folder, resolved.needed_code())
    try:
        with progress_bar(progress) as show:
            run.finish(folder, show, callback)
    except Stopped as stop:
        raise Stopped(f"{stop}; carry on with: {resuming}", stop.signal_number) from None
    return TrainResult.of(folder, run.loop, run.task.device)
