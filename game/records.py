"""Game records: the sheet, the dice and the actions, from which the rules give the rest."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from ..formats.decoding import decode_text
from ..formats.documents import Document
from ..formats.errors import InputError, one_of
from ..formats.json_documents import parse_json
from ..formats.migrations import upgrade_record
from ..formats.schema import Format, Model, Whole, validate
from .deals import compile_script, rolls_of
from .games import Games
from .reset_options import ResetOptions
from .setup import GameSetup
from .sheets.model import MAX_ROUNDS, Name, Sheet
from .sheets.names import SHIPPED, shipped_sheet
from .state import EXTRA, MARK, OVER, SEATS, STATE, State, States

MAX_BYTES = 256 * 1024
PERSON = "person"  # The seat of a human.

Rolls = list[list[list[int]]]  # By round, throw and die, as for `env.reset`.


class Replay(NamedTuple):
    """The position before each action, and after the last one."""

    states: States
    views: States  # The states without the marks that their movers may not see yet.


class Replaced(Model):
    """An agent that had a seat until another player took it over."""

    seat: Annotated[Whole, Field(ge=0)]
    name: Name
    until: Annotated[Whole, Field(ge=0)]  # The number of actions played at the takeover.


@dataclass(frozen=True)
class Record:
    """One game, which may be unfinished.

    Attributes:
        setup: The sheet and the number of players.
        names: The name of the player who has each seat now. A name is only a label, so it never
            makes the reader load a file or a module.
        rolls: The dice of every round so far.
        actions: The actions so far, in order.
        fingerprints: A hash of the checkpoint file for each seat that a user's checkpoint has.
        replaced: The agents that had a seat before its present player, the earliest first.
    """

    setup: GameSetup
    names: tuple[str, ...]
    rolls: Rolls
    actions: tuple[int, ...] = ()
    fingerprints: dict[int, str] = field(default_factory=dict)
    replaced: tuple[Replaced, ...] = ()

    def start(self) -> Games:
        """Return the game before its first action."""
        script = compile_script(self.rolls, self.setup.players)
        return Games(self.setup, np.zeros(1, np.int64), [ResetOptions(script)])

    @cached_property
    def replay(self) -> Replay:
        """Play the game again and return its positions. An illegal action raises `InputError`."""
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
        """The state after the last action."""
        return self.replay.states[-1]

    @property
    def scores(self) -> list[int]:
        """Each seat's score after the last settled round."""
        return self.state["scores"][: self.setup.players].tolist()

    def legal(self, step: int) -> list[int]:
        """Return the actions that were legal after the first `step` actions."""
        game = Games(self.setup, np.zeros(1, np.int64))
        game.states[0] = self.replay.states[step]
        return game.legal(0)

    def names_at(self, step: int) -> tuple[str, ...]:
        """Return the name of the player who had each seat when action number `step` was played."""
        earlier = {old.seat: old.name for old in reversed(self.replaced) if step < old.until}
        return tuple(earlier.get(seat, name) for seat, name in enumerate(self.names))

    def steps_of(self, seat: int) -> list[int]:
        """Return the numbers of the actions that the seat's present player made."""
        first = max((old.until for old in self.replaced if old.seat == seat), default=0)
        return (first + np.flatnonzero(self.replay.states["seat"][first:-1] == seat)).tolist()

    def with_player(self, seat: int, name: str, fingerprint: str | None = None) -> "Record":
        """Return the game with a new player in `seat`. Past moves stay credited to the old one."""
        old = Replaced(seat=seat, name=self.names[seat], until=len(self.actions))
        fingerprints = {**self.fingerprints, seat: fingerprint}
        return replace(
            self,
            names=(*self.names[:seat], name, *self.names[seat + 1 :]),
            fingerprints={each: value for each, value in fingerprints.items() if value},
            replaced=(*self.replaced, old) if self.steps_of(seat) else self.replaced,
        )

    def cut(self, steps: int) -> "Record":
        """Return the game after its first `steps` actions, without the dice that came later."""
        state = self.replay.states[steps]
        rolls = self.rolls[: state["round"] + 1]
        if _may_reroll(state):
            first, second = rolls[-1]
            rolls[-1] = [first, [0] * len(second)]
        replaced = (
            old.model_copy(update={"until": min(old.until, steps)}) for old in self.replaced
        )
        return replace(self, rolls=rolls, actions=self.actions[:steps], replaced=tuple(replaced))

    def public(self) -> "Record":
        """Return the game without the marks of an unsettled round, which are still secret."""
        states, steps = self.replay.states, len(self.actions)
        while {states[steps]["phase"], states[steps - 1]["phase"]} <= {MARK, EXTRA}:
            steps -= 1
        return self.cut(steps)

    def dealt(self, deal: int) -> "Record":
        """Return the same game with dice for every throw to come, drawn from the seed `deal`."""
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
    """Load the sheet if the record gives a name. The name never refers to a user's file."""
    return shipped_sheet(one_of("sheet", sheet, SHIPPED)) if isinstance(sheet, str) else sheet


class _File(Model):
    """The keys of a record file, which docs/play.md describes."""

    newest_format = 2

    format: Format
    environment: Literal["EchtSpitze-v0"]
    players: Annotated[Whole, Field(ge=1, le=SEATS)]
    names: tuple[Name, ...] | None = None
    fingerprints: tuple[Name | None, ...] | None
    replaced: tuple[Replaced, ...]
    scores: tuple[Whole, ...] | None = None
    sheet: Annotated[Sheet, BeforeValidator(_shipped_or_spelt_out)]
    rolls: Annotated[list[list[list[Whole]]], Field(max_length=MAX_ROUNDS)]
    actions: tuple[Whole, ...]


def label(name: str) -> str:
    """Return an agent's name as a record can hold it: printable, and its last 100 characters."""
    printable = "".join(letter if letter.isprintable() else "?" for letter in name)
    return printable[-100:].strip() or "agent"


def record_text(record: Record) -> str:
    """Return the record as JSON, with one key on each line."""
    fields = {
        "format": _File.newest_format,
        "environment": "EchtSpitze-v0",
        "players": record.setup.players,
        "names": record.names,
        "fingerprints": [record.fingerprints.get(seat) for seat in range(record.setup.players)],
        "replaced": [old.model_dump() for old in record.replaced],
        "scores": record.scores,
        "sheet": record.setup.sheet.model_dump(exclude_none=True),
        "rolls": record.rolls,
        "actions": record.actions,
    }
    compact: dict[str, Any] = {"ensure_ascii": False, "separators": (",", ":")}
    lines = (f'"{key}": {json.dumps(value, **compact)}' for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def parse_record(data: bytes, source: str = "record") -> Record:
    """Read a record file's bytes, and check them by playing the game again.

    Error messages call the file `source`.
    """
    stored = parse_json(decode_text(data, source, MAX_BYTES), source)
    document = Document(upgrade_record(stored.data), source)
    file = validate(_File, document)
    _check_players(file, document)
    record = Record(
        GameSetup(file.sheet, file.players),
        file.names or (PERSON,) * file.players,
        file.rolls,
        file.actions,
        {seat: value for seat, value in enumerate(file.fingerprints or ()) if value},
        file.replaced,
    )
    try:
        scores = record.scores
    except InputError as error:
        raise document.error((), str(error)) from None
    if file.scores is not None and list(file.scores) != scores:
        raise document.error(("scores",), f"its dice and actions give other scores: {scores}")
    return record


def _check_players(file: _File, document: Document) -> None:
    for key, by_seat in (("names", file.names), ("fingerprints", file.fingerprints)):
        if by_seat is not None and len(by_seat) != file.players:
            raise document.error((key,), f"needs {file.players}, one a seat, not {len(by_seat)}")
    limits = {"seat": file.players - 1, "until": len(file.actions)}
    for index, old in enumerate(file.replaced):
        for key, limit in limits.items():
            if getattr(old, key) > limit:
                raise document.error(("replaced", index, key), f"must be at most {limit}")
