"""Entries scored without training. Their templates hold `agent.json`, not a config."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import Field

from ....agents.checkpoint import Checkpoint, read_checkpoint
from ....agents.loading import checkpoint_path, existing_path, full_name, is_path, split_simulations
from ....agents.solver.limits import require_solvable
from ....formats.errors import InputError
from ....formats.names import shipped
from ....formats.schema import Format, Model
from ....formats.users_code import names_code, require_named
from ...runs.first_files import Files, store_agent, store_sheets
from ..storage import read_json
from .tasks import LoadedTask

AGENT = "agent.json"


class StoredAgent(Model):
    """The content of `agent.json`."""

    format: Format = 1
    sheet: str = Field(description="The name or the file of the task's training sheets.")
    agent: str | None = Field(description="The agent's name or file, if it can play the task.")


@dataclass(frozen=True)
class FixedAgent:
    """An agent's name, and its checkpoint if it has one.

    A user's own agent is not made before its jobs start, because that could take long.
    """

    name: str
    checkpoint: Checkpoint | None

    @classmethod
    def named(cls, name: str, code: Collection[str]) -> Self:
        """Look up an agent by name. A user's checkpoint may import only the allowed `code`."""
        if not is_path(name):
            return cls(name, None)
        checkpoint = read_checkpoint(existing_path(split_simulations(name)[0]))
        require_named(checkpoint.code, code, checkpoint.source)
        checkpoint.warn_of_other_code()
        return cls(name, checkpoint)

    @property
    def code(self) -> str:
        return self.checkpoint.code if self.checkpoint else self.name

    def why_unable(self, task: LoadedTask) -> str | None:
        """Return why the agent cannot play a task, or None if it can."""
        try:
            for setup in task.splits.values():
                if checkpoint := self.on(task).checkpoint:
                    checkpoint.require(setup)
                elif full_name(self.name) == "optimal":
                    require_solvable(setup)
        except InputError as error:
            return str(error)
        return None

    def on(self, task: LoadedTask) -> Self:
        """Return the agent with its checkpoint for a task. A shipped agent has several."""
        if self.checkpoint:
            return self
        path = checkpoint_path(split_simulations(self.name)[0], task.splits["train"])
        return replace(self, checkpoint=read_checkpoint(path) if path else None)


def agent_files(agent: FixedAgent | None, task: LoadedTask) -> Files:
    """Return `agent.json`, and a copy of the sheets and the checkpoint that it names."""
    files = Files()
    stored = StoredAgent(
        sheet=store_sheets(files, task.setup.source, "sheet"),
        agent=store_agent(files, agent.name, agent.checkpoint, "agent") if agent else None,
    )
    return files | {AGENT: stored.model_dump_json(indent=1) + "\n"}


def stored_agent(template: Path, code: Collection[str]) -> str:
    """Return the name that loads the agent in the folder `template`. Refuse code not in `code`."""
    name = str(read_json(template / AGENT, StoredAgent).agent)
    if names_code(name):
        require_named(name, code, str(template / AGENT))
        return name
    return str(template / name) if (template / name.partition("@")[0]).is_file() else shipped(name)
