"""Read a benchmark's config, and check all that it names. Nothing is written."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ....agents.seen_sheets import seen_among
from ....formats.documents import Document
from ....formats.errors import InputError, brief
from ....formats.paths import exists, user_path
from ....formats.schema import validate, warn_of_doubtful_numbers
from ....game.arrays import Bools
from ....game.setup import GameSetup
from ....game.sheets.names import SHEET_NAMES
from ...config import files
from ...config.files import ConfigLike, read_config
from ...config.overrides import Overrides, override, prefer_the_callers_budget
from ...runs.first_files import Files
from ..configs import ConfigReader, refuse_scheduler_in_file
from ..identity import source_stamp
from ..inputs import InputCopier, yaml_text
from .config import BenchmarkConfig
from .entries import EntryReader, LoadedEntry
from .folder import INCLUDED, RERUN_CONFIG
from .included import copy_of_benchmark, free_name
from .manifest import Manifest
from .tasks import LoadedTask, read_tasks

SHIPPED = files.SHIPPED / "benchmarks"


@dataclass(frozen=True)
class LoadedBenchmark:
    """A checked config, with its tasks and entries loaded."""

    reader: ConfigReader
    copier: InputCopier
    config: BenchmarkConfig
    tasks: list[LoadedTask]
    entries: list[LoadedEntry]

    @property
    def document(self) -> Document:
        return self.reader.document

    @cached_property
    def manifest(self) -> Manifest:
        """The manifest of a new folder, before any published entry is taken out of it."""
        tasks = [task.scored() for task in self.tasks]
        if len({task.label for task in tasks}) < len(tasks):
            raise InputError("tasks: two different sheet files have the same name; rename one")
        keys = {"steps", "seconds", "games", "seeds", "published", "workers"}
        return Manifest(
            **self.config.model_dump(include=keys),
            tasks=tasks,
            entries=[each.entry for each in self.entries],
            source=source_stamp(),
        )

    @cached_property
    def included(self) -> dict[str, Files]:
        """The results of each benchmark under `include`, by a name for its folder."""
        found: dict[str, Files] = {}
        for index, name in enumerate(self.config.include):
            place, beside = ("include", index), (self.reader.folder or Path()) / name
            is_beside = self.document.origin(place).is_file and exists(beside)
            folder = beside if is_beside else user_path(name)
            try:
                copy = copy_of_benchmark(folder, self.manifest, self.tasks)
            except InputError as error:
                raise self.document.error(place, str(error)) from None
            if copy in found.values():
                raise self.document.error(place, f"{folder} is there twice")
            found[free_name(folder, found)] = copy
        return found

    def files_to_hand_on(self, seeds: list[int]) -> Files:
        """Return copies of the user's files, followed by a config that reruns the benchmark."""
        tasks = []
        for index, task in enumerate(self.config.tasks):
            typed: dict[str, Any] = task.model_dump(exclude_none=True)
            for key in typed.keys() & {"sheet", "test"}:
                typed[key] = self.copier.name(typed[key], SHEET_NAMES, ("tasks", index, key))
            tasks.append(typed)
        keys = {"format", "steps", "seconds", "games", "checks", "published"}
        data = self.config.model_dump(include=keys, exclude_none=True)
        data |= {"seeds": seeds, "tasks": tasks, "algorithms": [e.as_typed for e in self.entries]}
        data["include"] = [f"{INCLUDED}/{name}" for name in self.included]
        copies = {
            f"{INCLUDED}/{name}/{path}": content
            for name, copy in self.included.items()
            for path, content in copy.items()
        }
        return copies | self.copier.files | {RERUN_CONFIG: yaml_text(data)}

    def require_unseen_tests(self, entries: Iterable[LoadedEntry]) -> None:
        """Refuse entries that would have trained on a test sheet, in their runs or before."""
        entries = list(entries)
        for index, task in enumerate(self.tasks):
            if not (task.test and entries):
                continue
            if seen := _seen(task.test, seen_among([task.setup.source], task.test.source)):
                raise self.document.error(("tasks", index, "test"), f"the task trains on {seen}")
            for entry in entries:
                start = entry.checkpoints[index]
                if start and (seen := _seen(task.test, start.has_seen(task.test.source))):
                    cause = f"{brief(entry.label)} starts from {start.source}, which trained on"
                    raise self.document.error(entry.place, f"{cause} {seen}")


def load_benchmark(
    config: ConfigLike, overrides: Overrides = (), code: Collection[str] = ()
) -> LoadedBenchmark:
    document, folder = read_config(config, SHIPPED)
    override(document, overrides)
    prefer_the_callers_budget(document)
    refuse_scheduler_in_file(document)
    checked = validate(BenchmarkConfig, document)
    warn_of_doubtful_numbers(document, document.data, {"seconds": checked.seconds})
    reader = ConfigReader(document, folder, code)
    copier, tasks = InputCopier(reader), read_tasks(reader, checked.tasks)
    entries = EntryReader(reader, copier, checked, tasks).entries()
    loaded = LoadedBenchmark(reader, copier, checked, tasks, entries)
    _ = loaded.included  # Checks the included benchmarks.
    return loaded


def _seen(test: GameSetup, is_seen: Bools) -> str:
    """Describe the test sheets that `is_seen` marks, or return "" if there are none."""
    if not is_seen.any():
        return ""
    example = brief(test.sheets[int(is_seen.argmax())].name)
    return f"{is_seen.sum()} of the test sheets, such as {example}, so they would not be unseen"
