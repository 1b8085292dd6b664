"""These classes hold a benchmark's tasks and entries after they have been read and checked.

An entry with a grid stands for several rows of the ranking. Each row is called a *variant*.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ...agents.checkpoint import Checkpoint, read_checkpoint
from ...agents.loading import checkpoint_path, existing_path, full_name, is_path, split_simulations
from ...agents.solver.limits import require_solvable
from ...formats.documents import Place
from ...formats.errors import InputError
from ...formats.users_code import names_code, require_named
from ...game.setup import GameSetup
from ...game.sheets.pool import Pool
from ..config.resolving import ResolvedConfig
from ..runs.first_files import Files, config_and_copies
from .config import Entry, TaskConfig
from .fixed_agents import agent_files
from .scoring import Split, scored_splits, spread_places


@dataclass(frozen=True)
class CheckedTask:
    """Holds a task with its sheets loaded. Its `test` is always a pool."""

    config: TaskConfig  # Its paths are valid from the current folder.
    setup: GameSetup
    test: GameSetup | None

    @cached_property
    def places(self) -> list[int]:
        """Return where the scored training sheets stand in their pool, if the task has pools."""
        return spread_places(Pool.of(self.setup.source)) if self.test or self.setup.is_pool else []

    @cached_property
    def splits(self) -> dict[Split, GameSetup]:
        """Return the sheets that the task is scored on."""
        return scored_splits(self.setup, self.places, self.test)


@dataclass(frozen=True)
class TrainedVariant:
    """This variant is an entry without a grid, or one combination of the values in a grid."""

    label: str
    entry: Entry
    place: Place  # This is where the entry stands in the benchmark's config.
    configs: list[ResolvedConfig]  # There is one for each task. The seed is set for each run.
    given_keys: set[str]  # The user gave these keys a value, rather than leaving them to us.

    @property
    def code(self) -> list[str]:
        """Return the names of the user's code that the variant's runs need."""
        return sorted({name for resolved in self.configs for name in resolved.needed_code()})

    def checkpoint(self, task: int) -> Checkpoint | None:
        """Return the checkpoint that the runs on a task start from, if there is one."""
        return self.configs[task].init

    def files(self, task: int) -> Files:
        """Return the files of the template for a task."""
        return config_and_copies(self.configs[task])


@dataclass(frozen=True)
class FixedAgent:
    """Holds the name of an agent that is scored without training, and its checkpoint if any.

    A user's own agent is not made before its jobs start, because that could take long.
    """

    name: str
    checkpoint: Checkpoint | None

    @classmethod
    def named(cls, name: str, code: Collection[str]) -> Self:
        """Return the agent with this name. A user's checkpoint may need only the given `code`."""
        if not is_path(name):
            return cls(name, None)
        checkpoint = read_checkpoint(existing_path(split_simulations(name)[0]))
        require_named(checkpoint.code, code, checkpoint.source)
        return cls(name, checkpoint)

    def why_unable(self, task: CheckedTask) -> str | None:
        """Return the reason why the agent cannot play a task, or None if it can."""
        try:
            for setup in task.splits.values():
                if checkpoint := self.on(task).checkpoint:
                    checkpoint.require(setup)
                elif full_name(self.name) == "optimal":
                    require_solvable(setup)
        except InputError as error:
            return str(error)
        return None

    def on(self, task: CheckedTask) -> Self:
        """Return the agent with its checkpoint for a task. A shipped agent has several."""
        if self.checkpoint:
            return self
        path = checkpoint_path(split_simulations(self.name)[0], task.splits["train"])
        return replace(self, checkpoint=read_checkpoint(path) if path else None)


@dataclass(frozen=True)
class FixedVariant:
    """This variant is an entry that names agents, which are scored as they are."""

    label: str
    entry: Entry
    place: Place
    agents: list[FixedAgent | None]  # There is one for each task, or None if none can play it.
    training_setups: list[GameSetup]  # These are the tasks' training sheets.

    @property
    def code(self) -> list[str]:
        """Return the names of the user's code that the agents need."""
        agents = filter(None, self.agents)
        names = {each.checkpoint.code if each.checkpoint else each.name for each in agents}
        return sorted(filter(names_code, names))

    def checkpoint(self, task: int) -> Checkpoint | None:
        """Return the checkpoint that plays a task, if there is one."""
        return agent.checkpoint if (agent := self.agents[task]) else None

    def files(self, task: int) -> Files:
        """Return the files of the template for a task."""
        agent, training = self.agents[task], self.training_setups[task]
        return agent_files(agent.name if agent else None, self.checkpoint(task), training)


Variant = TrainedVariant | FixedVariant
