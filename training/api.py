"""`train`: a run from its config to its folder, with a progress bar."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ..agents.checkpoint import BEST, LATEST
from ..formats.errors import InputError, brief
from ..formats.files import user_path
from .config import CONFIG
from .overrides import ConfigLike, Overrides
from .resolving import load_config
from .runs import folder as folders
from .runs.extending import KEEPS_ITS_CONFIG, read_budget, store_budget
from .runs.loop import Callback, Run
from .runs.metrics import Row
from .runs.signals import Stopped


@dataclass(frozen=True)
class TrainResult:
    folder: Path
    best: Path  # the checkpoint that did best in the run's checks
    latest: Path
    steps: int
    seconds: float  # spent learning, without compiling or checking
    metrics: list[Row]
    device: str = "cpu"


def train(
    config: ConfigLike | None = None,
    overrides: Overrides = (),
    *,
    out: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    code: Collection[str] = (),
    progress: bool = True,
    callback: Callback | None = None,
) -> TrainResult:
    """Train from `config` (a shipped name, a file or a dict) into the new folder `out`.

    `overrides` are `"key=value"` strings, or a dict with dotted keys. With `resume` in place of
    `config` and `out`, it carries on the run in that folder, and `overrides` may raise its budget.
    `code` names the user's code that a file may ask for. `callback` gets each row of metrics; if it
    returns False, the run saves and ends. Ctrl-C saves, and then raises a `KeyboardInterrupt`.
    """
    if not (callback is None or callable(callback)):
        raise InputError(f"callback must be a function, not {brief(callback)}")
    if resume is not None:
        if config is not None or out is not None:
            raise InputError(KEEPS_ITS_CONFIG)
        return _resume(user_path(resume), overrides, code, progress, callback)
    if config is None:
        raise InputError("name a config, such as 'quick', or a run to resume")
    resolved = load_config(config, overrides, code)
    if out is not None:
        _require_unused(user_path(out))  # before the slow work of building the run
    run = Run(resolved)
    versions = folders.versions_json(run.task.device, run.task.threads)
    files = {folders.VERSIONS: versions} | resolved.files()
    folder = folders.chosen(out, resolved.config.algorithm.rpartition(":")[2].lower())
    with folders.locked(folder):
        _require_unused(folder)
        folders.create(folder, files)
        return _finish(run, folder, resolved.needed_code(), progress, callback)


def _require_unused(folder: Path) -> None:
    folders.require_unused(folder, folders.resume_command("train", folder))


def _resume(
    folder: Path,
    overrides: Overrides,
    code: Collection[str],
    progress: bool,
    callback: Callback | None,
) -> TrainResult:
    if not (folder / CONFIG).is_file():
        raise InputError(f"{folder}: there is no run to resume here (it has no {CONFIG})")
    with folders.locked(folder):
        if not (has_saved := (folder / LATEST).exists()):
            folders.require_nothing_learnt(folder)
        budget = read_budget(overrides)
        resolved = load_config(folder / CONFIG, budget, code)
        run = Run(resolved)
        if has_saved:
            run.resume(folder)
        if budget:
            store_budget(folder / CONFIG, resolved.config, run.loop)
        if progress:
            print(f"resuming at step {run.loop.step}", flush=True)
        return _finish(run, folder, resolved.needed_code(), progress, callback)


def _finish(
    run: Run, folder: Path, code: list[str], progress: bool, callback: Callback | None
) -> TrainResult:
    try:
        with _progress_bar(progress) as show:
            run.finish(folder, show, callback)
    except Stopped as stop:
        command = folders.resume_command("train", folder, code)
        raise Stopped(f"{stop}; carry on with: {command}", stop.signal_number) from None
    loop, checkpoints = run.loop, (folder / BEST, folder / LATEST)
    return TrainResult(folder, *checkpoints, loop.step, loop.seconds, loop.rows, run.task.device)


@contextmanager
def _progress_bar(enabled: bool) -> Iterator[Callable[[Run], None]]:
    """A bar with the strength so far. Where there is no terminal, a line for each check."""
    console, shown = Console(stderr=True, quiet=not enabled, markup=False, highlight=False), ""
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    text = TextColumn("{task.description}", markup=False)
    hidden = not (enabled and console.is_terminal)
    with Progress(*columns, text, console=console, disable=hidden) as bar:
        task = bar.add_task("starting; the first run also compiles the game", total=1)

        def show(run: Run) -> None:
            nonlocal shown
            row = next(row for row in reversed(run.loop.rows) if run.metric in row)
            strength = f"score {row['score']:.1f}"
            if run.rivals:
                strength = f"wins {row['win_rate']:.1%} against {run.rivals[0].name}, {strength}"
            description = f"step {run.loop.step:,}: {strength}"
            bar.update(task, completed=run.progress, description=description)
            if not console.is_terminal and shown != (line := f"step {row['step']:,}: {strength}"):
                console.print(f"{run.progress:4.0%}  {line}", soft_wrap=True)
                shown = line

        yield show
