"""What a benchmark config may say, and the training configs that it stands for."""

from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from ...formats.documents import Document, Place
from ...formats.errors import InputError, brief, warn
from ...formats.schema import FieldError, Format, Model, Whole, validate, warn_of_doubtful_numbers
from ...formats.users_code import names_code
from ...game.deals import MAX_SEED
from ...game.setup import GameSetup
from .. import overrides as files
from ..config import Config, SheetValue, name_from_file
from ..overrides import (
    ConfigLike,
    Overrides,
    is_from_file,
    override,
    prefer_the_callers_budget,
    read_config,
)
from ..resolving import ResolvedConfig

SHIPPED = files.SHIPPED / "benchmarks"
FIRST_SEED = 100  # `seeds: N` counts up from here; lower seeds are left for tuning
MAX_ENTRIES, MAX_TASKS, MAX_SEEDS, MAX_RUNS = 100, 16, 100, 10_000
MAX_TEST_SHEETS = 1000

_NAMES = ("algorithm", "init", "opponent", "settings.network")  # they may name code or a file
_SHARED = ("seed", "steps", "seconds", "threads", "checks", "env.sheet", "env.players")


def _seed_list(value: Any) -> Any:
    if isinstance(value, list):
        return value
    try:
        count: int = TypeAdapter(Annotated[Whole, Field(ge=1, le=MAX_SEEDS)]).validate_python(value)
    except ValueError:
        cause = f"must be a count from 1 to {MAX_SEEDS}, or a list, not {brief(value)}"
        raise ValueError(cause) from None
    return list(range(FIRST_SEED, FIRST_SEED + count))


Seeds = Annotated[
    list[Annotated[Whole, Field(ge=0, le=MAX_SEED)]],
    Field(min_length=1, max_length=MAX_SEEDS),
    BeforeValidator(_seed_list),
]


class TaskConfig(Model):
    sheet: SheetValue = "level1"
    players: Annotated[Whole, Field(ge=1, le=4)] = 2
    test: SheetValue = None  # sheets that the runs are scored on, and never train on


class Entry(Model):
    config: str
    label: Annotated[str, Field(min_length=1, max_length=60)] | None = None
    overrides: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Any] = Field(default_factory=dict)
    looks_ahead: bool | None = None  # for the report, where it cannot tell by itself
    game_network: bool | None = None


class Curve(Model):
    count: Annotated[Whole, Field(ge=1, le=100)] = 10
    games: Annotated[Whole, Field(ge=1, le=1_000_000)] = 500


class Where(Model):
    """Where the runs go. It changes no result, so a resumed benchmark may choose again."""

    workers: Annotated[Whole, Field(ge=1, le=256)] | None = None
    scheduler: str | None = None


class Resumed(Where):
    seeds: Seeds | None = None


Listed = Annotated[Entry, BeforeValidator(lambda e: {"config": e} if isinstance(e, str) else e)]


class BenchmarkConfig(Where):
    format: Format = 1
    algorithms: Annotated[list[Listed], Field(min_length=1, max_length=MAX_ENTRIES)]
    tasks: Annotated[list[TaskConfig], Field(min_length=1, max_length=MAX_TASKS)]
    seeds: Seeds = _seed_list(5)
    steps: Annotated[Whole, Field(ge=1, le=10**15)] | None = None
    seconds: Annotated[float, Field(gt=0)] | None = None
    games: Annotated[Whole, Field(ge=1, le=1_000_000)] = 4000
    checks: Curve = Curve()

    @model_validator(mode="after")
    def _is_consistent(self) -> "BenchmarkConfig":
        if (self.steps is None) == (self.seconds is None):
            raise FieldError("give the budget of a run as either steps or seconds", "steps")
        if len(set(self.seeds)) < len(self.seeds):
            raise FieldError("a seed is repeated", "seeds")
        return self


@dataclass(frozen=True)
class CheckedTask:
    config: TaskConfig  # with paths that work from here
    setup: GameSetup
    test: GameSetup | None  # always a pool


@dataclass(frozen=True)
class Variant:
    """An entry, or one point of its grid."""

    label: str
    entry: Entry
    configs: list[ResolvedConfig]  # one for each task; the seed is still to be set


@dataclass(frozen=True)
class Request:
    """A checked benchmark config, with its grids spelt out."""

    config: BenchmarkConfig
    tasks: list[CheckedTask]
    variants: list[Variant]


def load_benchmark(
    config: ConfigLike, overrides: Overrides = (), code: Collection[str] = ()
) -> Request:
    """Read a benchmark config, and check every training config in it. It imports no user's code."""
    document, folder = read_config(config, SHIPPED)
    override(document, overrides)
    prefer_the_callers_budget(document)
    if is_from_file(document, "scheduler") and document.data["scheduler"] is not None:
        raise document.error(
            ("scheduler",),
            "a scheduler can run code on this machine, so a file may not name one; "
            "add scheduler=tcp://... to the command",
        )
    checked = validate(BenchmarkConfig, document)
    warn_of_doubtful_numbers(document, document.data, {"seconds": checked.seconds})
    reader = _Reader(document, folder, checked, code)
    reader.check_size()
    return Request(checked, reader.tasks, reader.variants())


Change = tuple[str, Any, Place]  # a dotted key, its value, and its place in the benchmark config


class _Reader:
    """Turns entries into training configs, whose errors point into the benchmark config."""

    def __init__(
        self,
        document: Document,
        folder: Path | None,
        config: BenchmarkConfig,
        code: Collection[str],
    ) -> None:
        self.document, self.folder, self.config, self.code = document, folder, config, code
        self.tasks = self._tasks()

    def check_size(self) -> None:
        grids = map(self._axes, range(len(self.config.algorithms)))
        entries = sum(prod(map(len, axes)) for axes in grids)
        runs = entries * len(self.tasks) * len(self.config.seeds)
        for count, limit, what in ((entries, MAX_ENTRIES, "entries"), (runs, MAX_RUNS, "runs")):
            if count > limit:
                cause = f"with their grids they come to more than the limit of {limit:,} {what}"
                raise self.document.error(("algorithms",), cause)

    def variants(self) -> list[Variant]:
        found: dict[str, Variant] = {}
        for index, entry in enumerate(self.config.algorithms):
            place = ("algorithms", index)
            name = entry.config if names_code(entry.config) else Path(entry.config).stem
            fixed = list(self._changes(entry.overrides, (*place, "overrides")))
            for point in product(*self._axes(index)):
                varied = (f"{key.removeprefix('settings.')}={_text(v)}" for key, v, _ in point)
                label = " ".join([entry.label or name, *varied])
                if label in found:
                    cause = f"two entries are called {brief(label)}; give each its own `label`"
                    raise self.document.error(place, cause)
                if not label.isprintable() or len(label) > 200:
                    cause = f"the label {brief(label)} must be one line of at most 200 characters"
                    raise self.document.error(place, cause)
                found[label] = Variant(label, entry, self._configs(index, [*fixed, *point]))
        return list(found.values())

    def _tasks(self) -> list[CheckedTask]:
        found: dict[tuple[GameSetup, GameSetup | None], CheckedTask] = {}
        for index, task in enumerate(self.config.tasks):
            place = ("tasks", index)
            sheet = self._checked_name(task.sheet, (*place, "sheet"))
            try:
                setup = GameSetup(sheet, task.players)
            except InputError as error:
                raise self.document.error((*place, "sheet"), str(error)) from None
            test = None if task.test is None else self._test(task.test, setup, (*place, "test"))
            if (setup, test) in found:
                raise self.document.error(place, f"{setup} is there twice")
            checked = task.model_copy(update={"sheet": sheet})
            found[setup, test] = CheckedTask(checked, setup, test)
        return list(found.values())

    def _test(self, sheet: Any, training: GameSetup, place: Place) -> GameSetup:
        sheet = self._checked_name(sheet, place)
        try:
            test = GameSetup(sheet if isinstance(sheet, list) else [sheet], training.players)
        except InputError as error:
            raise self.document.error(place, str(error).removeprefix("sheet[0]: ")) from None
        if len(test.sheets) > MAX_TEST_SHEETS:
            raise self.document.error(place, f"the limit is {MAX_TEST_SHEETS:,} test sheets")
        tested = {rules.tobytes() for rules in test.pool}
        if any(rules.tobytes() in tested for rules in training.pool):
            warn(self.document.message(place, "the task also trains on some of its test sheets"))
        return test

    def _axes(self, index: int) -> list[list[Change]]:
        axes = []
        grid = self.config.algorithms[index].grid
        for key, values, place in self._changes(grid, ("algorithms", index, "grid")):
            if not (isinstance(values, list) and values):
                raise self.document.error(place, "must be a list of the values to try")
            axes.append([(key, value, place) for value in values])
        return axes

    def _changes(self, section: dict[str, Any], place: Place, path: str = "") -> Iterator[Change]:
        """Nested keys as dotted ones, so that they change a section and don't replace it."""
        for key, value in section.items():
            dotted = path + key
            if isinstance(value, dict):
                yield from self._changes(value, (*place, key), f"{dotted}.")
            elif any(f"{dotted}.".startswith(f"{shared}.") for shared in _SHARED):
                cause = "the benchmark sets this, so that it is the same for every entry"
                raise self.document.error((*place, key), cause)
            else:
                yield dotted, value, (*place, key)

    def _configs(self, index: int, changes: list[Change]) -> list[ResolvedConfig]:
        base, folder = self._base(index)
        for key, value, place in changes:
            override(base, {key: self._checked_name(value, place) if key in _NAMES else value})
            base.origins[tuple(key.split("."))] = self.document.origin(place)
        shared = {"seed": 0, "threads": 1, "seconds": self.config.seconds}
        override(base, shared | {"steps": self.config.steps or Config().steps})
        override(base, {"checks": self.config.checks.model_dump()})
        configs = []
        for task in self.tasks:
            own = deepcopy(base)
            override(own, {"env.sheet": task.config.sheet, "env.players": task.config.players})
            override(own, {"env.version": 1} if task.test else {})
            configs.append(ResolvedConfig(own, folder, self.code))
        return configs

    def _base(self, index: int) -> tuple[Document, Path | None]:
        """An entry's training config: shipped, a file, or the defaults with a user's algorithm."""
        name, place = self.config.algorithms[index].config, ("algorithms", index, "config")
        is_shipped = name in (path.stem for path in files.SHIPPED.glob("*.yaml"))
        name = name if is_shipped else self._checked_name(name, place)
        try:
            return read_config({"algorithm": name} if names_code(name) else name)
        except InputError as error:
            raise self.document.error(place, str(error)) from None

    def _checked_name(self, name: Any, place: Place) -> Any:
        """If the name came from the file, apply a training config's rules for code and paths."""
        if not is_from_file(self.document, str(place[0])):
            return name
        return name_from_file(name, self.document.origin(place), self.folder, self.code)


def _text(value: Any) -> str:
    return f"[{', '.join(map(_text, value))}]" if isinstance(value, list) else str(value)
