"""This module reads a benchmark's config, and checks its tasks and its entries."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self

from ...agents.seen_sheets import seen_among
from ...formats.documents import Document, Place
from ...formats.errors import InputError, brief
from ...formats.schema import validate, warn_of_doubtful_numbers
from ...game.arrays import Bools
from ...game.setup import GameSetup
from ...game.sheets.names import SHEET_NAMES
from ..config import files
from ..config.files import ConfigLike, read_config
from ..config.overrides import Overrides, is_from_file, override, prefer_the_callers_budget
from ..experiments.variations import Variations
from .config import MAX_TEST_SHEETS, BenchmarkConfig, TaskConfig
from .entries import EntryReader
from .variants import CheckedTask, Variant

SHIPPED = files.SHIPPED / "benchmarks"


@dataclass(frozen=True)
class Request:
    """A request is a checked benchmark config, in which each grid has become several variants."""

    document: Document
    config: BenchmarkConfig
    tasks: list[CheckedTask]
    variants: list[Variant]

    def without(self, labels: Collection[str]) -> Self:
        """Return this request without the variants that have these labels."""
        return replace(self, variants=[each for each in self.variants if each.label not in labels])

    def require_unseen_tests(self, variants: Iterable[Variant]) -> None:
        """Refuse variants that would have trained on a test sheet, in their runs or before."""
        variants = list(variants)
        for index, task in enumerate(self.tasks):
            if not (task.test and variants):
                continue
            if seen := _seen(task.test, seen_among([task.setup.source], task.test.source)):
                raise self.document.error(("tasks", index, "test"), f"the task trains on {seen}")
            for variant in variants:
                start = variant.checkpoint(index)
                if start and (seen := _seen(task.test, start.has_seen(task.test.source))):
                    cause = f"{brief(variant.label)} starts from {start.source}, which trained on"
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
    variations = Variations(document, folder, code)
    tasks = _read_tasks(variations, checked)
    return Request(document, checked, tasks, EntryReader(variations, checked, tasks).variants())


def _read_tasks(variations: Variations, config: BenchmarkConfig) -> list[CheckedTask]:
    found: dict[tuple[GameSetup, GameSetup | None], CheckedTask] = {}
    for index, task in enumerate(config.tasks):
        place = ("tasks", index)
        sheet = variations.resolved_name(task.sheet, SHEET_NAMES, (*place, "sheet"))
        try:
            setup = GameSetup(sheet, task.players)
        except InputError as error:
            raise variations.document.error((*place, "sheet"), str(error)) from None
        test = None if task.test is None else _read_test(variations, task, (*place, "test"))
        if (setup, test) in found:
            raise variations.document.error(place, f"{setup} is there twice")
        found[setup, test] = CheckedTask(task.model_copy(update={"sheet": sheet}), setup, test)
    return list(found.values())


def _read_test(variations: Variations, task: TaskConfig, place: Place) -> GameSetup:
    document, sheet = variations.document, variations.resolved_name(task.test, SHEET_NAMES, place)
    try:
        test = GameSetup(sheet if isinstance(sheet, list) else [sheet], task.players)
    except InputError as error:
        raise document.error(place, str(error).removeprefix("sheet[0]: ")) from None
    if len(test.sheets) > MAX_TEST_SHEETS:
        raise document.error(place, f"the limit is {MAX_TEST_SHEETS:,} test sheets")
    return test


def _seen(test: GameSetup, is_seen: Bools) -> str:
    """Describe the test sheets that `is_seen` marks. The text is empty if it marks none."""
    if not is_seen.any():
        return ""
    example = brief(test.sheets[int(is_seen.argmax())].name)
    return f"{is_seen.sum()} of the test sheets, such as {example}, so they would not be unseen"
