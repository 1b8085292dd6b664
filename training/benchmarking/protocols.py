"""A protocol says how published results were made. Only results of one protocol are compared."""

from functools import cache
from pathlib import Path

from pydantic import Field, JsonValue

from ...formats.schema import Format, Model, Whole
from ..config import files
from ..experiments.storage import read_json
from .outcome import Outcome
from .plan import BenchmarkPlan, PlannedTask

# Each benchmark with published results has a folder here. It holds the protocol, and a file for
# each entry that is named after the entry's label.
SHIPPED = files.SHIPPED / "published"
PROTOCOL, ENTRIES = "protocol.json", "entries"


class PublishedJob(Model):
    """Holds what one published run or yardstick found."""

    task: Whole = Field(description="The position of the job's task in the protocol.")
    name: int | str = Field(description="The run's seed, or the yardstick's name.")
    outcome: Outcome = Field(description="What the job found.")
    settings: dict[str, JsonValue] = Field(
        default_factory=dict,
        description="The values of the run's row in `settings.csv` that other runs do not share.",
    )


class Protocol(Model):
    """This model is the content of `protocol.json`."""

    format: Format = 1
    name: str = Field(description="The name of the shipped benchmark that follows the protocol.")
    steps: Whole = Field(description="The budget of a run.")
    games: Whole = Field(description="The number of games that score each agent.")
    seeds: list[Whole] = Field(description="The seeds that every entry must have.")
    tasks: list[PlannedTask] = Field(description="The tasks, with their sheets and scales.")
    yardsticks: list[PublishedJob] = Field(description="The results that set the scales' ends.")

    def differences(self, plan: BenchmarkPlan) -> list[str]:
        """Return a phrase for each way in which a benchmark departs from the protocol.

        The order of the tasks, further seeds, and the points of the curves make no difference.
        """
        found = []
        if plan.steps != self.steps:
            budget = f"{plan.steps:,} steps" if plan.steps else "a budget in seconds"
            found.append(f"its runs have {budget}, and not {self.steps:,} steps")
        if plan.games != self.games:
            found.append(f"it scores an agent in {plan.games:,} games, and not {self.games:,}")
        if seeds := [str(seed) for seed in self.seeds if seed not in plan.seeds]:
            found.append(f"it lacks the seed{'s' * (len(seeds) > 1)} {', '.join(seeds)}")
        if tasks := [task for task in self.tasks if task not in plan.tasks]:
            found.append(f"it lacks {_named(tasks)}")
        if tasks := [task for task in plan.tasks if task not in self.tasks]:
            found.append(f"it has {_named(tasks)}, which the protocol does not have on that scale")
        return found


@cache
def shipped_protocols() -> dict[Path, Protocol]:
    """Return each shipped protocol, by the folder that holds it and its results."""
    return {path.parent: read_json(path, Protocol) for path in SHIPPED.glob(f"*/{PROTOCOL}")}


def nearest_protocol(plan: BenchmarkPlan) -> tuple[Path, Protocol]:
    """Return the shipped protocol from which a benchmark differs least, and its folder."""

    def distance(item: tuple[Path, Protocol]) -> tuple[int, int]:
        return len(item[1].differences(plan)), abs(item[1].steps - (plan.steps or 0))

    return min(shipped_protocols().items(), key=distance)


def entry_files(folder: Path) -> dict[str, Path]:
    """Return the file of each published entry in a protocol's folder, by the entry's label."""
    return {path.stem: path for path in sorted((folder / ENTRIES).glob("[!.]*.json"))}


def published_labels(plan: BenchmarkPlan | None = None) -> set[str]:
    """Return the labels of all published entries, or of those that a benchmark will include."""
    return {
        label
        for folder, protocol in shipped_protocols().items()
        if plan is None or (plan.published and not protocol.differences(plan))
        for label in entry_files(folder)
    }


def _named(tasks: list[PlannedTask]) -> str:
    more = f" and {len(tasks) - 1} more" * (len(tasks) > 1)
    return f"the task '{tasks[0].label}'{more}"
