"""Start or resume a search, and open its results."""

import os
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from ....formats.documents import Document, Origin
from ....formats.errors import InputError
from ....formats.paths import user_path
from ....formats.schema import validate
from ....formats.shared_code import CodeSnapshot, code_differences
from ....formats.tables import Table
from ....formats.users_code import AllowedCode, allowed_names, forget_edited_modules, names_code
from ...config.files import SHIPPED, ConfigLike, read_config
from ...config.overrides import Overrides, override
from ...notebook import html_image
from ...runs import folder as folders
from ...runs.loop import Run
from ..budgets import LIMIT, how_to_shrink
from ..configs import ConfigReader
from ..identity import differences, require_rerun, source_changes
from ..inputs import import_stored_code, store_source
from ..runner import run_experiment
from ..storage import begin_changes, end_changes, json_text, require_room, set_aside, write_files
from .config import Resumed
from .output import BEST_CONFIG, PLOT, TABLE, describe, trial_rows, value_text
from .records import (
    MANIFEST,
    RERUN_CONFIG,
    TRIALS,
    Trial,
    TuningManifest,
    ranked,
    read_manifest,
    read_trials,
)
from .space import SearchSpace

_SHIPPED = SHIPPED / "searches"
_LEADERS = 5


@dataclass(frozen=True, repr=False)
class TuneResult:
    """The results of a search. A notebook shows the best trials and the plot.

    Attributes:
        folder: The folder of the search.
        best: The path of `best.yaml`, the best trial's config, which `train` takes.
        values: The best trial's value for each searched key.
        score: The best trial's validation result. It is the score in a solo game, and otherwise
            the margin over the opponent.
        trials: The rows of `trials.csv`, one for each trial.
    """

    folder: Path
    best: Path
    values: dict[str, Any]
    score: float
    trials: list[dict[str, Any]]
    _manifest: TuningManifest = field(compare=False)
    _records: list[Trial] = field(compare=False)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Open the results in the folder of a search, without running or writing anything.

        Args:
            folder: The folder of a search in which at least one trial has finished.

        Returns:
            The results so far.
        """
        manifest, trials = read_manifest(path := user_path(folder)), read_trials(path)
        if not (finished := ranked(manifest, trials)):
            failures = [f"; {describe(manifest, t)}" for t in trials if t.status == "failed"]
            raise InputError(f"{path}: no trial has finished{''.join(failures[:1])}")
        best, rows = finished[0], trial_rows(manifest, trials)
        score = best.figures[manifest.metric]
        return cls(path, path / BEST_CONFIG, best.values, score, rows, manifest, trials)

    def ranking(self) -> Table:
        """Return the printed table of the best trials, best first."""
        manifest = self._manifest
        finished = ranked(manifest, self._records)
        rows = [
            [str(trial.number), f"{trial.figures[manifest.metric]:.2f}"]
            + [value_text(trial.values[key]) for key in manifest.dimensions]
            + ["over budget" if trial.over_budget else ""]
            for trial in [trial for trial in finished if trial.same_as is None][:_LEADERS]
        ]
        title = f"The best of {len(self.trials)} trials on {manifest.scored_on} is in {self.best}"
        footnotes = []
        if over := sum(bool(trial.over_budget) for trial in finished):
            advice = how_to_shrink([*manifest.identity, *manifest.dimensions])
            footnotes.append(
                f"{over} of the trials ended over {LIMIT} past the budget. Such a trial wins only "
                f"if all did. To prevent it, {advice}."
            )
        headings = ["trial", manifest.metric, *manifest.dimensions, "notes" if over else ""]
        return Table(title, headings, rows, footnotes)

    def __repr__(self) -> str:
        return self.ranking().text()

    def _repr_html_(self) -> str:
        from .plot import plot_trials  # Matplotlib is slow to import.

        return self.ranking().html() + html_image(plot_trials(self._manifest, self._records))


def tune(
    config: ConfigLike | None = None,
    overrides: Overrides = (),
    *,
    out: str | os.PathLike[str] | None = None,
    resume: str | os.PathLike[str] | None = None,
    code: AllowedCode = (),
    progress: bool = True,
    rerun: bool = False,
) -> TuneResult:
    """Search for the values of a training config's keys that score best on validation games.

    This needs the extra `tune`. The whole search space is checked before any training. Ctrl-C
    saves the trials in progress, and then raises a `KeyboardInterrupt`.

    Args:
        config: The name of a shipped search, the path of a tuning file, or a dict with the same
            keys. In a dict, an algorithm or a network may be the class itself.
        overrides: Changes to the tuning file, as `"key=value"` strings or as a dict with dotted
            keys. With `resume`, they may only set `trials`, `workers` and `scheduler`.
        out: The folder to write. By default it is a new one in `runs/`. If it holds this same
            search, only the missing trials run.
        resume: The folder of a search to resume, in place of `config` and `out`.
        code: The user's code that a file may name, as `module:attribute` names or as objects.
        progress: Whether to print a line for each trial.
        rerun: Whether to start again if the config, files or code have changed since the folder's
            trials were made. Without it, such a change raises an `InputError`.

    Returns:
        The best trial's config and values, and a row for each trial.

    Example:
        ```python
        from echt_spitze.training import tune

        fixed = {"env.sheet": "mini", "env.players": 1, "steps": 500, "checks.games": 10}
        fixed["settings.games"] = 4
        search = {"settings.learning_rate": {"low": 1e-3, "high": 1e-2, "log": True}}
        config = {"config": "td", "overrides": fixed, "search": search, "trials": 2, "workers": 1}
        result = tune(config, out="runs/search")
        print(result.values, result.best)
        ```
    """
    if not find_spec("optuna"):
        raise InputError("tuning needs Optuna: pip install 'echt-spitze[tune]'")
    forget_edited_modules()
    names = allowed_names(code)
    if resume is not None:
        if config is not None or out is not None:
            raise InputError("a resumed search keeps its own config and folder")
        document, beside = _stored_config(user_path(out := resume), overrides, names)
    elif config is None:
        raise InputError("name a tuning file, or a search to resume")
    else:
        document, beside = read_config(config, _SHIPPED, "tuning file or shipped search")
        override(document, overrides)
    space = SearchSpace(ConfigReader(document, beside, names))
    manifest = space.manifest()
    snapshot = CodeSnapshot.of(filter(names_code, manifest.code))
    if out is None or not (user_path(out) / MANIFEST).exists():
        Run(space.first)  # Building a run finds the faults that checking its config cannot.
    require_room(folder := folders.chosen(out, "tune"), MANIFEST)
    with folders.locked(folder):
        from .schedule import Tuning  # Optuna is an extra.

        require_room(folder, MANIFEST)
        manifest, scheduler = (
            _start_or_extend(folder, manifest, space, rerun),
            space.config.scheduler,
        )
        workers = space.config.workers if scheduler else manifest.workers
        run_experiment(Tuning(folder, manifest, space, snapshot), workers, scheduler, progress)
        return TuneResult.load(folder)


def _stored_config(
    folder: Path, overrides: Overrides, code: tuple[str, ...]
) -> tuple[Document, Path | None]:
    """Return a folder's tuning file, and the folder that its paths are relative to."""
    manifest, asked = read_manifest(folder), Document({}, "overrides")
    import_stored_code(folder, filter(names_code, manifest.code), code)
    override(asked, overrides)
    if asked.data.keys() - Resumed.model_fields.keys():
        raise InputError(
            "a resumed search keeps its config; only trials, workers and scheduler may be set"
        )
    beside: Path | None
    if outside := manifest.outside_config:
        source = str(folder / MANIFEST)  # As values from a file, they cannot allow code.
        origins: Any = {(key,): Origin(source, 1) for key in outside.data}
        document, beside = Document(dict(outside.data), source, origins), Path(outside.folder)
    else:
        document, beside = read_config(folder / RERUN_CONFIG)
    override(document, validate(Resumed, asked).model_dump(exclude_none=True))
    return document, beside


def _start_or_extend(
    folder: Path, manifest: TuningManifest, space: SearchSpace, rerun: bool
) -> TuningManifest:
    """Store the search, and return its manifest. Trials are kept if they belong to the same one."""
    files = space.files_to_hand_on()
    if (folder / MANIFEST).exists():
        stored, trials = read_manifest(folder), read_trials(folder)
        changes = source_changes(folder, stored.source)
        changes += code_differences(stored.code, manifest.code)
        # A key that a later release added has a default that keeps the old behaviour.
        added = (key for key in manifest.identity if not key.startswith("search."))
        defaults = {key: manifest.identity[key] for key in added if not space.is_given(key)}
        changes += differences(defaults | stored.identity, manifest.identity).values()
        # Without any results, a changed search loses nothing and needs no `rerun`.
        statuses = {trial.status for trial in trials}
        is_begun = any(folder.glob(f"{TRIALS}/*/seed-*")) and "failed" not in statuses
        has_results = is_begun or statuses & {"finished", "pruned"}
        if changes and has_results:
            require_rerun(folder, "search", changes, "all its trials", rerun)
        if changes:
            set_aside(folder, [folder / name for name in (BEST_CONFIG, TABLE, PLOT, TRIALS)])
        kept = {} if changes else {"dimensions": stored.dimensions}
        manifest = manifest.model_copy(
            update=kept | {"workers": manifest.workers or stored.workers}
        )
    begin_changes(folder)
    write_files(folder, files | {MANIFEST: json_text(manifest)})
    end_changes(folder)
    store_source(folder, list(filter(names_code, manifest.code)))
    return manifest
