"""Read the tasks of a benchmark's config, and choose their scales."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ....formats.documents import Place
from ....formats.errors import InputError
from ....formats.names import without_prefix
from ....game.setup import GameSetup
from ....game.sheets.names import SHEET_NAMES
from ....game.sheets.pool import Pool
from ..configs import ConfigReader
from ..scoring.protocol import ScoredTask, Split
from ..scoring.scale import top_of
from ..scoring.scores import scored_splits, spread_places
from .config import MAX_TEST_SHEETS, TaskConfig


@dataclass(frozen=True)
class LoadedTask:
    """A task with its sheets loaded.

    Attributes:
        sheet: The config's `sheet`, with paths that are valid from the current folder.
        setup: The training sheets and the players.
        test: The test sheets, always as a pool.
    """

    sheet: Any
    setup: GameSetup
    test: GameSetup | None

    @cached_property
    def places(self) -> list[int]:
        """The positions of the scored training sheets in their pool, if the task has pools."""
        return spread_places(Pool.of(self.setup.source)) if self.test or self.setup.is_pool else []

    @cached_property
    def splits(self) -> dict[Split, GameSetup]:
        """The sheets that the task is scored on."""
        return scored_splits(self.setup, self.places, self.test)

    def scored(self) -> ScoredTask:
        """Return the task as a protocol stores it."""
        setup, splits = self.setup, self.splits
        is_one_name = isinstance(self.sheet, str) and not setup.is_pool
        name = Path(without_prefix(self.sheet)).stem if is_one_name else setup.source.name
        tops = {split: top_of([each]) for split, each in splits.items()}
        on_pools: dict[str, Any] = {}
        if self.places:
            on_pools = {
                "test": self.test and _printable(self.test.source.name),
                "training_sheets": len(setup.sheets),
                "scored": {split: [s.name for s in each.sheets] for split, each in splits.items()},
                "scored_places": self.places,
                "reference": "general-v0" if self.test and tops["test"] != "general-v0" else None,
            }
        return ScoredTask(
            sheet=_printable(name),
            players=setup.players,
            metric="score" if setup.players == 1 else "margin_best",
            top=top_of(splits.values()),
            tops=tops,
            opponents=[] if setup.players == 1 else ["greedy-v0", "strongest"],
            **on_pools,
        )


def read_tasks(reader: ConfigReader, tasks: list[TaskConfig]) -> list[LoadedTask]:
    found: dict[tuple[GameSetup, GameSetup | None], LoadedTask] = {}
    for index, task in enumerate(tasks):
        place = ("tasks", index)
        sheet = reader.resolved_name(task.sheet, SHEET_NAMES, (*place, "sheet"))
        try:
            setup = GameSetup(sheet, task.players)
        except InputError as error:
            raise reader.document.error((*place, "sheet"), str(error)) from None
        test = None if task.test is None else _read_test(reader, task, (*place, "test"))
        if (setup, test) in found:
            raise reader.document.error(place, f"{setup} is there twice")
        found[setup, test] = LoadedTask(sheet, setup, test)
    return list(found.values())


def _read_test(reader: ConfigReader, task: TaskConfig, place: Place) -> GameSetup:
    document, sheet = reader.document, reader.resolved_name(task.test, SHEET_NAMES, place)
    try:
        test = GameSetup(sheet if isinstance(sheet, list) else [sheet], task.players)
    except InputError as error:
        raise document.error(place, str(error).removeprefix("sheet[0]: ")) from None
    if len(test.sheets) > MAX_TEST_SHEETS:
        raise document.error(place, f"the limit is {MAX_TEST_SHEETS:,} test sheets")
    return test


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
