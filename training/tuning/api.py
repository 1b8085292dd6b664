"""`tune` goes from a tuning file to the best config, and runs only the trials that are missing."""

import os
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from ...formats.advice import how_to_resume
from ...formats.documents import Document, Origin
from ...formats.errors import InputError
from ...formats.paths import user_path
from ...formats.schema import validate
from ...formats.tables import Table
from ...formats.users_code import AllowedCode, allowed_names
from ...formats.writing import write_atomically
from ..config.files import SHIPPED, ConfigLike, read_config
from ..config.overrides import Overrides, override
from ..experiments.identity import code_differences, differences, require_rerun
from ..experiments.storage import set_aside, write_json
from ..experiments.variations import Variations
from ..notebook import html_image
from ..runs import folder as folders
from ..runs.loop import Run
from ..runs.signals import Stopped, held_signals
from .config import Resumed
from .output import BEST_CONFIG, PLOT, TABLE, describe, trial_rows, value_text
from .records import PLAN, TRIALS, Trial, TuningPlan, ranked, read_plan, read_trials
from .space import SearchSpace

_SHIPPED = SHIPPED / "searches"
_LEADERS = 5  # This many of the best trials are printed.


@dataclass(frozen=True, repr=False)
class TuneResult:
    """Holds the results of a search. A notebook shows the best trials and the plot.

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
    _plan: TuningPlan = field(compare=False)
    _records: list[Trial] = field(compare=False)

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Open the results in the folder of a search, without running or writing anything.

        Args:
            folder: The folder of a search in which at least one trial has finished.

        Returns:
            The results so far.
        """
        plan, trials = read_plan(path := user_path(folder)), read_trials(path)
        if not (finished := ranked(plan, trials)):
            failures = [f"; {describe(plan, t)}" for t in trials if t.status == "failed"]
            raise InputError(f"{path}: no trial has finished{''.join(failures[:1])}")
        best, rows = finished[0], trial_rows(plan, trials)
        score = best.figures[plan.metric]
        return cls(path, path / BEST_CONFIG, best.values, score, rows, plan, trials)

    def ranking(self) -> Table:
        """Return the table that is printed, which has the best trials, with the best first."""
        plan = self._plan
        rows = [
            [str(trial.number), f"{trial.figures[plan.metric]:.2f}"]
            + [value_text(trial.values[key]) for key in plan.dimensions]
            for trial in ranked(plan, self._records)[:_LEADERS]
        ]
        title = f"The best of {len(self.trials)} trials on {plan.scored_on} is in {self.best}"
        return Table(title, ["trial", plan.metric, *plan.dimensions], rows)

    def __repr__(self) -> str:
        return self.ranking().text()

    def _repr_html_(self) -> str:
        from .plot import plot_trials  # Matplotlib is slow to import.

        return self.ranking().html() + html_image(plot_trials(self._plan, self._records))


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
            keys. With `resume`, they may only set `trials` and `workers`.
        out: The folder to write. By default it is a new one in `runs/`. If it holds this same
            search, only the trials that are missing are run.
        resume: The folder of a search to carry on, in place of `config` and `out`.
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
        search = {"settings.learning_rate": {"low": 1e-3, "high": 1e-2, "log": True}}
        config = {"config": "td", "overrides": fixed, "search": search, "trials": 2, "workers": 1}
        result = tune(config, out="runs/search")
        print(result.values, result.best)
        ```
    """
    if not find_spec("optuna"):
        raise InputError("tuning needs Optuna: pip install 'echt-spitze[tune]'")
    if resume is not None:
        if config is not None or out is not None:
            raise InputError("a resumed search keeps its own config and folder")
        document, beside = _stored_config(user_path(out := resume), overrides)
    elif config is None:
        raise InputError("name a tuning file, or a search to resume")
    else:
        document, beside = read_config(config, _SHIPPED, "tuning file or shipped search")
        override(document, overrides)
    space = SearchSpace(Variations(document, beside, allowed_names(code)))
    plan = space.plan()
    if out is None or not (user_path(out) / PLAN).exists():
        Run(space.first)  # Building a run finds the faults that checking its config cannot.
    _require_room(folder := folders.chosen(out, "tune"))
    with folders.locked(folder):
        _require_room(folder)
        return _finish(folder, _store_plan(folder, plan, rerun), space, progress)


def _stored_config(folder: Path, overrides: Overrides) -> tuple[Document, Path | None]:
    """Return the tuning file that a folder was started with, and the folder that it was in."""
    plan, asked = read_plan(folder), Document({}, "overrides")
    override(asked, overrides)
    if asked.data.keys() - Resumed.model_fields.keys():
        raise InputError("a resumed search keeps its config; only trials and workers may be set")
    data = plan.config | validate(Resumed, asked).model_dump(exclude_none=True)
    source = str(folder / PLAN)  # Its values count as read from a file, so they cannot allow code.
    origins: Any = {(key,): Origin(source, 1) for key in data}
    return Document(data, source, origins), Path(plan.config_folder)


def _require_room(folder: Path) -> None:
    if not (folder / PLAN).exists():
        folders.require_unused(folder, how_to_resume("train", folder))


def _store_plan(folder: Path, plan: TuningPlan, rerun: bool) -> TuningPlan:
    """Write the plan. Stored trials are kept if they belong to the same search."""
    if (folder / PLAN).exists():
        stored, statuses = read_plan(folder), {trial.status for trial in read_trials(folder)}
        changes = code_differences(stored.code, plan.code)
        changes += differences(stored.identity, plan.identity).values()
        # If every trial that ended has failed, the user is mending the search, and loses nothing.
        has_only_failed = statuses - {"running"} == {"failed"}
        if changes and not has_only_failed:
            require_rerun(folder, "search", changes, "all its trials", rerun)
        if changes:
            set_aside(folder, [folder / name for name in (BEST_CONFIG, TABLE, PLOT, TRIALS)])
        plan = plan.model_copy(update={"workers": plan.workers or stored.workers})
        write_json(folder / PLAN, plan)
    else:
        folders.create(folder, {PLAN: plan.model_dump_json(indent=1) + "\n"})
    return plan


def _finish(folder: Path, plan: TuningPlan, space: SearchSpace, progress: bool) -> TuneResult:
    from .plot import plot_trials  # Matplotlib is slow to import.
    from .search import Search  # Optuna is an extra.

    search = Search(folder, plan, space, progress)
    with held_signals() as signals:
        search.work(signals)
        search.write_output()
        if ranked(plan, search.trials):
            write_atomically(folder / PLOT, plot_trials(plan, search.trials), derived=True)
    if signals and len(search.ended) < max(plan.trials, len(search.trials)):
        command = how_to_resume("tune", folder, plan.code)
        raise Stopped(f"stopped with {search.tally()}; carry on with: {command}", signals[0])
    return TuneResult.load(folder)
