"""Game records: the sheet, the dice and the actions, from which the rules give everything else."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from ..formats.errors import InputError, one_of
from ..formats.files import decode_text
from ..formats.json_documents import parse_json
from ..formats.schema import Format, Model, Whole, validate
from .deals import compile_script, rolls_of
from .games import Games
from .reset_options import ResetOptions
from .setup import GameSetup
from .sheets.loading import load_sheet
from .sheets.model import MAX_ROUNDS, Name, Sheet
from .sheets.names import SHIPPED
from .state import EXTRA, MARK, OVER, SEATS, STATE, State, States

MAX_BYTES = 256 * 1024
PERSON = "person"

Rolls = list[list[list[int]]]  # as `reset` takes them


class Replay(NamedTuple):
    """The position before each action, and the one after the last."""

    states: States
    views: States  # each as its mover knows it


@dataclass(frozen=True)
class Record:
    """A game, finished or not. `names` says who had each seat; they are labels and nothing more."""

    setup: GameSetup
    names: tuple[str, ...]
    rolls: Rolls
    actions: tuple[int, ...] = ()

    def start(self) -> Games:
        """The game before its first action."""
        script = compile_script(self.rolls, self.setup.players)
        return Games(self.setup, np.zeros(1, np.int64), [ResetOptions(script)])

    @cached_property
    def replay(self) -> Replay:
        game = self.start()
        states, views = np.empty((2, len(self.actions) + 1), STATE)
        for step in range(len(states)):
            states[step], views[step] = game.states[0], game.views(game.rows)[0]
            if states[step]["round"] >= len(self.rolls):
                raise InputError(f"rolls: the dice of round {len(self.rolls) + 1} are missing")
            if step < len(self.actions):
                _play(game, step, self.actions[step])
        return Replay(states, views)

    @property
    def state(self) -> State:
        return self.replay.states[-1]

    @property
    def scores(self) -> list[int]:
        return self.state["scores"][: self.setup.players].tolist()

    def legal(self, step: int) -> list[int]:
        """The actions that were legal after the first `step` actions."""
        game = Games(self.setup, np.zeros(1, np.int64))
        game.states[0] = self.replay.states[step]
        return game.legal(0)

    def cut(self, steps: int) -> "Record":
        """The game after its first `steps` actions, with no trace of the dice that came later."""
        state = self.replay.states[steps]
        rolls = self.rolls[: state["round"] + 1]
        if _may_reroll(state):
            first, second = rolls[-1]
            rolls[-1] = [first, [0] * len(second)]
        return replace(self, rolls=rolls, actions=self.actions[:steps])

    def public(self) -> "Record":
        """The game as everyone may know it: without the marks of a round that is not settled."""
        states, steps = self.replay.states, len(self.actions)
        while {states[steps]["phase"], states[steps - 1]["phase"]} <= {MARK, EXTRA}:
            steps -= 1
        return self.cut(steps)

    def dealt(self, deal: int) -> "Record":
        """The same game, with the dice of `deal` for every throw that is still to come."""
        rolls = rolls_of(deal, int(self.setup.rules["rounds"]), self.setup.players)
        if self.rolls:
            now = int(self.state["round"])
            first, second = self.rolls[now]
            current = [first, rolls[now][1] if _may_reroll(self.state) else second]
            rolls[: now + 1] = [*self.rolls[:now], current]
        return replace(self, rolls=rolls)


def _may_reroll(state: State) -> bool:
    return state["phase"] < MARK


def _play(game: Games, step: int, action: int) -> None:
    if game.states[0]["phase"] == OVER:
        raise InputError(f"actions[{step}]: the game is over before this action")
    try:
        game.play_one(0, action)
    except InputError as error:
        raise InputError(f"actions[{step}]: {error}") from None


def _shipped_or_spelt_out(sheet: Any) -> Any:
    """A record may name a shipped sheet, but never a file."""
    return load_sheet(one_of("sheet", sheet, SHIPPED)) if isinstance(sheet, str) else sheet


class _File(Model):
    format: Format
    environment: Literal["EchtSpitze-v0"]
    players: Annotated[Whole, Field(ge=1, le=SEATS)]
    names: tuple[Name, ...] | None = None
    scores: tuple[Whole, ...] | None = None
    sheet: Annotated[Sheet, BeforeValidator(_shipped_or_spelt_out)]
    rolls: Annotated[list[list[list[Whole]]], Field(max_length=MAX_ROUNDS)]
    actions: tuple[Whole, ...]


def label(name: str) -> str:
    """An agent's name as a record can hold it. A long path keeps its last 100 characters."""
    printable = "".join(letter if letter.isprintable() else "?" for letter in name)
    return printable[-100:].strip() or "agent"


def record_text(record: Record) -> str:
    """The record as JSON, with one key to a line."""
    fields = {
        "format": 1,
        "environment": "EchtSpitze-v0",
        "players": record.setup.players,
        "names": record.names,
        "scores": record.scores,
        "sheet": record.setup.sheet.model_dump(exclude_none=True),
        "rolls": record.rolls,
        "actions": record.actions,
    }
    compact: dict[str, Any] = {"ensure_ascii": False, "separators": (",", ":")}
    lines = (f'"{key}": {json.dumps(value, **compact)}' for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def parse_record(data: bytes, source: str = "record") -> Record:
    """Check a record's bytes, by playing the game again. `source` names it in errors."""
    document = parse_json(decode_text(data, source, MAX_BYTES), source)
    file = validate(_File, document)
    names = (PERSON,) * file.players if file.names is None else file.names
    if len(names) != file.players:
        raise document.error(("names",), f"needs {file.players}, one a seat, not {len(names)}")
    record = Record(GameSetup(file.sheet, file.players), names, file.rolls, file.actions)
    try:
        scores = record.scores
    except InputError as error:
        raise document.error((), str(error)) from None
    if file.scores is not None and list(file.scores) != scores:
        raise document.error(("scores",), f"its dice and actions give other scores: {scores}")
    return record
