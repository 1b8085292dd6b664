"""The protocol: the tasks, budget and games that results must share to be compared."""

from typing import Annotated, Literal

from pydantic import Field

from ....formats.schema import Model, Whole
from ....game.deals import MAX_SEED
from .scale import Top

MAX_TASKS, MAX_SEEDS = 16, 100

Split = Literal["train", "test"]
PREFIX: dict[Split, str] = {"train": "", "test": "test_"}  # The prefix of a split's metrics.
SeedList = Annotated[
    list[Annotated[Whole, Field(ge=0, le=MAX_SEED)]], Field(min_length=1, max_length=MAX_SEEDS)
]


class ScoredTask(Model):
    """The sheets that runs train on and are scored on, and the scale of their results."""

    sheet: str = Field(description="The name of a shipped sheet or a pool, or a file's stem.")
    players: Whole = Field(description="The number of players.")
    metric: Literal["score", "margin_best", "win_rate_greedy"] = Field(
        description="The result to scale and rank."
    )
    top: Top = Field(description="The agent whose result is scaled to 1.")
    tops: dict[Split, Top] = Field(description="The `top` of each split.")
    opponents: list[Literal["greedy-v0", "best-v0", "strongest"]] = Field(
        description="The agents that each run's final agent plays against."
    )
    test: str | None = Field(default=None, description="The name of the pool of test sheets.")
    training_sheets: Whole = Field(
        default=1, description="The number of sheets that the runs train on."
    )
    scored: dict[Split, list[str]] = Field(
        default_factory=dict, description="The names of the scored sheets, for a task on pools."
    )
    scored_places: list[Whole] = Field(
        default_factory=list,
        description="The positions of the scored training sheets in their pool.",
    )
    reference: Literal["general-v0"] | None = Field(
        default=None, description="A fixed agent whose result is shown beside those of the runs."
    )

    @property
    def label(self) -> str:
        """The task's name in the report, such as `mini@0-15 to mini@test, solo`."""
        sheets = f"{self.sheet} to {self.test}" if self.test else self.sheet
        return f"{sheets}, {self.seats}"

    @property
    def splits(self) -> list[Split]:
        return ["train", "test"] if self.test else ["train"]

    @property
    def seats(self) -> str:
        return "solo" if self.players == 1 else f"{self.players} players"

    @property
    def ranked_split(self) -> Split:
        """The test sheets if there are any, and else the training sheets."""
        return self.splits[-1]

    @property
    def solved_splits(self) -> list[Split]:
        """The splits whose sheets are all solved, so that regret is measured on them."""
        return [split for split in self.splits if self.tops[split] == "optimal"]

    def headings(self, split: Split) -> dict[str, str]:
        """Return what the report calls each metric that the task measures on a split."""
        headings = {"score": "score"}
        if split in self.solved_splits:
            headings["regret"] = "exact regret"
        if self.metric == "margin_best":
            headings["margin_best"] = f"margin against {self.tops[split]}"
        if len(self.opponents) > 1:
            headings["win_rate_best"] = f"wins against {self.tops[split]}"
        return headings | ({"win_rate_greedy": "wins against greedy-v0"} if self.opponents else {})


class Protocol(Model):
    """The tasks, the seeds, the budget of a run and the games that score it."""

    steps: Whole | None = Field(description="The budget of a run, if it is given in steps.")
    seconds: float | None = Field(default=None, description="The budget, if it is in seconds.")
    clock: Literal["wall", "cpu"] = Field(default="cpu", description="How seconds are counted.")
    games: Annotated[Whole, Field(ge=1, le=1_000_000)] = Field(
        description="The number of games that score each agent."
    )
    seeds: SeedList = Field(description="The seeds that each entry is run with.")
    tasks: list[ScoredTask] = Field(
        min_length=1, max_length=MAX_TASKS, description="The tasks, in their order."
    )

    @property
    def seconds_name(self) -> str:
        return "CPU seconds" if self.clock == "cpu" else "seconds"

    @property
    def budget(self) -> str:
        """The budget of a run in words, such as `100,000 steps`."""
        return f"{self.steps:,} steps" if self.steps else f"{self.seconds:g} {self.seconds_name}"

    def differences(self, other: "Protocol") -> list[str]:
        """Return a phrase for each way in which `other` departs from this protocol.

        The order of the tasks, further seeds, and the points of the curves make no difference.
        """
        found = []
        if other.budget != self.budget:
            found.append(f"its runs have {other.budget}, and not {self.budget}")
        if other.games != self.games:
            found.append(f"it scores an agent in {other.games:,} games, and not {self.games:,}")
        if seeds := [str(seed) for seed in self.seeds if seed not in other.seeds]:
            found.append(f"it lacks the seed{'s' * (len(seeds) > 1)} {', '.join(seeds)}")
        if tasks := [task for task in self.tasks if task not in other.tasks]:
            found.append(f"it lacks {_named(tasks)}")
        if tasks := [task for task in other.tasks if task not in self.tasks]:
            found.append(f"it has {_named(tasks)}, which the protocol does not have on that scale")
        return found


def _named(tasks: list[ScoredTask]) -> str:
    more = f" and {len(tasks) - 1} more" * (len(tasks) > 1)
    return f"the task '{tasks[0].label}'{more}"
