"""These functions write and read the template of an entry that is scored without training.

Such a template has `agent.json` in place of a training config.
"""

from collections.abc import Collection
from pathlib import Path

from pydantic import Field

from ...agents.checkpoint import Checkpoint
from ...formats.names import shipped
from ...formats.schema import Format, Model
from ...formats.users_code import names_code, require_named
from ...game.setup import GameSetup
from ..experiments.storage import read_json
from ..runs.first_files import Files, store_agent, store_sheets

AGENT = "agent.json"


class StoredAgent(Model):
    """This model is the content of `agent.json`."""

    format: Format = 1
    sheet: str = Field(description="The name or the file of the task's training sheets.")
    agent: str | None = Field(description="The agent's name or file, if it can play the task.")


def agent_files(name: str | None, checkpoint: Checkpoint | None, training: GameSetup) -> Files:
    """Return `agent.json`, and a copy of the sheets and the checkpoint that it names."""
    files = Files()
    stored = StoredAgent(
        sheet=store_sheets(files, training.source, "sheet"),
        agent=name and store_agent(files, name, checkpoint, "agent"),
    )
    return files | {AGENT: stored.model_dump_json(indent=1) + "\n"}


def stored_agent(template: Path, code: Collection[str]) -> str:
    """Return the name that loads a template's agent. Code in it must be among `code`."""
    name = str(read_json(template / AGENT, StoredAgent).agent)
    if names_code(name):
        require_named(name, code, str(template / AGENT))
        return name
    return str(template / name) if (template / name.partition("@")[0]).is_file() else shipped(name)
