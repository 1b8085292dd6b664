"""This module reads a benchmark's config, and checks every training config that it stands for."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from ...agents.seen_sheets import seen_among
from ...formats.documents import Document, Place
from ...formats.errors import InputError, brief
from ...formats.names import shipped, without_prefix
from ...formats.schema import validate, warn_of_doubtful_numbers
from ...formats.users_code import find_code, is_given_as_object, names_code
from ...game.arrays import Bools
from ...game.setup import GameSetup
from ...game.sheets.names import SHEET_NAMES
from .. import config_files
from ..config import Config
from ..config_files import ConfigLike, read_config
from ..experiments.variations import Change, Variations
from ..overrides import Overrides, is_from_file, override, prefer_the_callers_budget
from ..resolving import ResolvedConfig
from .config import MAX_ENTRIES, MAX_RUNS, MAX_TEST_SHEETS, BenchmarkConfig, Entry, TaskConfig

SHIPPED = config_files.SHIPPED / "benchmarks"
# The benchmark gives these keys of a training config the same values for all entries.
_SHARED = ("seed", "steps", "seconds", "clock", "threads", "checks", "env.sheet", "env.players")


@dataclass(frozen=True)
class CheckedTask:
    """Holds a task with its sheets loaded. Its `test` is always a pool."""

    config: TaskConfig  # Its paths are valid from the current folder.
    setup: GameSetup
    test: GameSetup | None


@dataclass(frozen=True)
class Variant:
    """A variant is an entry without a grid, or one combination of the values in a grid."""

    label: str
    entry: Entry
    place: Place  # This is where the entry stands in the benchmark's config.
    configs: list[ResolvedConfig]  # There is one for each task. The seed is set for each run.
    given_keys: set[str]  # The user gave these keys a value, rather than leaving them to us.

    @property
    def code(self) -> list[str]:
        """Return the names of the user's code that the variant's runs need."""
        return sorted({name for resolved in self.configs for name in resolved.needed_code()})


@dataclass(frozen=True)
class Request:
    """A request is a checked benchmark config, in which each grid has become several variants."""

    document: Document
    config: BenchmarkConfig
    tasks: list[CheckedTask]
    variants: list[Variant]

    def require_unseen_tests(self, variants: Iterable[Variant]) -> None:
        """Refuse variants that would have trained on a test sheet, themselves or through `init`."""
        variants = list(variants)
        for index, task in enumerate(self.tasks):
            if not (task.test and variants):
                continue
            if seen := _seen(task.test, seen_among([task.setup.source], task.test.source)):
                raise self.document.error(("tasks", index, "test"), f"the task trains on {seen}")
            for variant in variants:
                init = variant.configs[index].init
                if init and (seen := _seen(task.test, init.has_seen(task.test.source))):
                    cause = f"{brief(variant.label)} starts from {init.source}, which trained on"
                    raise self.document.error(variant.place, f"{cause} {seen}")


def load_benchmark(
    config: ConfigLike, overrides: Overrides = (), code: Collection[str] = ()
) -> Request:
    """Read a benchmark's config, and check every training config in it. Nothing is written."""
    document, folder = read_config(config, SHIPPED)
    override(document, overrides)
    prefer_the_callers_budget(document)
    if is_from_file(document, "scheduler"):
        raise document.error(
            ("scheduler",),
            "a scheduler can run code on this machine, so a file may not name one; "
            "add scheduler=tcp://... to the command",
        )
    checked = validate(BenchmarkConfig, document)
    warn_of_doubtful_numbers(document, document.data, {"seconds": checked.seconds})
    reader = _Reader(Variations(document, folder, code), checked)
    reader.check_size()
    return Request(document, checked, reader.tasks, reader.variants())


class _Reader:
    """Turns the entries and tasks of a benchmark's config into training configs."""

    def __init__(self, variations: Variations, config: BenchmarkConfig) -> None:
        self.variations, self.document, self.config = variations, variations.document, config
        self.tasks = self._tasks()

    def check_size(self) -> None:
        """Refuse too many entries or runs, before any grid is spelt out."""
        grids = map(self._axes, range(len(self.config.algorithms)))
        entries = sum(prod(map(len, axes)) for axes in grids)
        runs = entries * len(self.tasks) * len(self.config.seeds)
        for count, limit, what in ((entries, MAX_ENTRIES, "entries"), (runs, MAX_RUNS, "runs")):
            if count > limit:
                cause = f"with their grids they come to more than the limit of {limit:,} {what}"
                raise self.document.error(("algorithms",), cause)

    def variants(self) -> list[Variant]:
        found: dict[str, Variant] = {}
        names = [entry.label or _config_name(entry.config) for entry in self.config.algorithms]
        for index, entry in enumerate(self.config.algorithms):
            place, name = ("algorithms", index), names[index]
            fixed = self._changes(entry.overrides, (*place, "overrides"))
            if not entry.label and names.count(name) > 1:
                # Entries that share a config are told apart by the user's code that they add.
                code = (str(value) for _, value, _ in fixed if names_code(str(value)))
                name = " ".join([name, *(_text(each).rpartition(":")[2] for each in code)])
            for point in product(*self._axes(index)):
                varied = (f"{key.removeprefix('settings.')}={_text(v)}" for key, v, _ in point)
                label = " ".join([name, *varied])
                if label in found:
                    cause = f"two entries are called {brief(label)}; give each its own `label`"
                    raise self.document.error(place, cause)
                if not label.isprintable() or len(label) > 200:
                    cause = f"the label {brief(label)} must be one line of at most 200 characters"
                    raise self.document.error(place, cause)
                found[label] = self._variant(label, entry, place, [*fixed, *point])
        return list(found.values())

    def _tasks(self) -> list[CheckedTask]:
        found: dict[tuple[GameSetup, GameSetup | None], CheckedTask] = {}
        for index, task in enumerate(self.config.tasks):
            place = ("tasks", index)
            sheet = self.variations.resolved_name(task.sheet, SHEET_NAMES, (*place, "sheet"))
            try:
                setup = GameSetup(sheet, task.players)
            except InputError as error:
                raise self.document.error((*place, "sheet"), str(error)) from None
            test = None if task.test is None else self._test(task, (*place, "test"))
            if (setup, test) in found:
                raise self.document.error(place, f"{setup} is there twice")
            found[setup, test] = CheckedTask(task.model_copy(update={"sheet": sheet}), setup, test)
        return list(found.values())

    def _test(self, task: TaskConfig, place: Place) -> GameSetup:
        sheet = self.variations.resolved_name(task.test, SHEET_NAMES, place)
        try:
            test = GameSetup(sheet if isinstance(sheet, list) else [sheet], task.players)
        except InputError as error:
            raise self.document.error(place, str(error).removeprefix("sheet[0]: ")) from None
        if len(test.sheets) > MAX_TEST_SHEETS:
            raise self.document.error(place, f"the limit is {MAX_TEST_SHEETS:,} test sheets")
        return test

    def _axes(self, index: int) -> list[list[Change]]:
        """Return, for each key of an entry's grid, the changes that set it to each value."""
        axes = []
        grid = self.config.algorithms[index].grid
        for key, values, place in self._changes(grid, ("algorithms", index, "grid")):
            if not (isinstance(values, list) and values):
                raise self.document.error(place, "must be a list of the values to try")
            axes.append([Change(key, value, place) for value in values])
        return axes

    def _changes(self, section: dict[str, Any], place: Place) -> list[Change]:
        changes = list(self.variations.changes(section, place))
        for change in changes:
            if change.is_inside(_SHARED):
                cause = "the benchmark sets this, so that it is the same for every entry"
                raise self.document.error(change.place, cause)
        return changes

    def _variant(self, label: str, entry: Entry, place: Place, changes: list[Change]) -> Variant:
        base = self.variations.base(entry.config, (*place, "config"))
        checks = self.config.checks.model_dump() | {"sheet": None, "opponent": shipped("greedy-v0")}
        budget = {"steps": self.config.steps or Config().steps, "seconds": self.config.seconds}
        shared = budget | {"seed": 0, "threads": 1, "checks": checks}
        changed, configs = self.variations.changed(base, changes), []
        for task in self.tasks:
            own = {"env.sheet": task.config.sheet, "env.players": task.config.players}
            configs.append(
                changed.resolve(shared | own | ({"env.version": 1} if task.test else {}))
            )
        return Variant(label, entry, place, configs, changed.users_keys)


def _config_name(config: str) -> str:
    """Return the default label of an entry: its file's stem, or the name of its config or code."""
    name = without_prefix(config)
    return _text(name) if names_code(name) else Path(name).stem


def _seen(test: GameSetup, is_seen: Bools) -> str:
    """Describe the test sheets that `is_seen` marks. The text is empty if it marks none."""
    if not is_seen.any():
        return ""
    example = brief(test.sheets[int(is_seen.argmax())].name)
    return f"{is_seen.sum()} of the test sheets, such as {example}, so they would not be unseen"


def _text(value: Any) -> str:
    """Return a value as a label shows it. A class keeps its label when its code is edited."""
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, str) and is_given_as_object(value):
        return f"{value.partition(':')[0]}:{find_code(value).__name__}".removeprefix("__main__:")
    return str(value)
