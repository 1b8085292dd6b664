"""Describe in words what happened in a game.

Marks are secret during their round, so they are told only once the round has been scored.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..game.arrays import Ints
from ..game.compiled_sheets import face_text
from ..game.records import Record
from ..game.setup import GameSetup
from ..game.sheets import geometry
from ..game.sheets.model import HIVE
from ..game.state import DRAFT, KEEP, MARK, OVER, REROLL, State
from .standing import slots_on_table, tallies
from .text import SIDE_NAMES, action_text, counted, listed, space_text


class Event(NamedTuple):
    """One thing that a player did, as every player may know it."""

    step: int  # The index of the action that made the event public.
    round: int  # Counted from 1.
    seat: int
    text: str  # Shown after the player's name.
    points: int = 0
    missed: tuple[int, ...] = ()  # The faces of the common dice, if they reached no open space.


def events(record: Record, steps: int, rounds: int) -> Iterator[Event]:
    """Yield the public events of the last `rounds` rounds, as known after `steps` actions."""
    setup, states = record.setup, record.replay.states
    first = int(states["round"][: steps + 1].searchsorted(states[steps]["round"] - rounds + 1))
    asked: set[int] = set()
    common: tuple[int, ...] = ()
    for step in range(first, steps):
        before, after, action = states[step], states[step + 1], record.actions[step]
        seat, round_ = int(before["seat"]), int(before["round"]) + 1
        settled = after["round"] != before["round"] or after["phase"] == OVER
        if before["phase"] == DRAFT:
            yield Event(step, round_, seat, action_text(setup.sheet, before, action))
        elif before["phase"] == REROLL:
            common = _common_dice(record, step)
            verb = "kept" if action == KEEP else "re-rolled, and got"
            yield Event(step, round_, seat, f"{verb} {listed([face_text(f) for f in common])}")
        elif before["phase"] == MARK:
            asked.add(seat)
        for each in range(setup.players) if settled else ():
            if each in asked:
                deeds = "; ".join(_deeds(setup, before, after, each))
                gain = int(after["scores"][each] - before["scores"][each])
                yield Event(step, round_, each, deeds or "passed", gain)
            else:
                yield Event(step, round_, each, "had no open space to mark", missed=common)
        if settled:
            asked.clear()


def latest_marks(record: Record, steps: int) -> Ints:
    """Return the board of each seat's marks in the last scored round, after `steps` actions."""
    states = record.replay.states[: steps + 1]
    last = states[-1]["round"] - (states[-1]["phase"] != OVER)
    return states[-1]["marks"] & ~states[states["round"].searchsorted(last)]["marks"]


def _common_dice(record: Record, step: int) -> tuple[int, ...]:
    """Return the faces of the common dice after the decision at `step` to keep or re-roll them.

    They are read from the record's rolls. If nobody could mark, the next state already holds the
    dice of the next round.
    """
    state, throw = record.replay.states[step], int(record.actions[step] != KEEP)
    indices, faces = record.rolls[state["round"]][throw], record.setup.rules["faces"]
    return tuple(int(faces[slot, indices[slot]]) for slot in slots_on_table(record.setup, state))


def _deeds(setup: GameSetup, before: State, after: State, seat: int) -> Iterator[str]:
    """Yield a phrase for each thing that a seat did in the round between two states."""
    sheet, side = setup.sheet, before["sides"][seat]
    spaces = geometry.spaces_in(int(after["marks"][seat] & ~before["marks"][seat]))
    if not spaces:
        return
    where = " and ".join(space_text(sheet, s) for s in spaces if s // geometry.SIDE == side)
    tokens = [sheet.tokens[space] for space in spaces]
    if after["sides"][seat] == side:
        yield f"marked {where} on the {SIDE_NAMES[side]}"
    else:
        icons = [sheet.icons[token[1:-1]].name for token in tokens if token[1:-1]]
        inside = f" ({listed(icons)})" if icons else ""
        yield f"popped the bubble at {where}{inside} and turned to the {SIDE_NAMES[1 - side]}"
    if HIVE in tokens:
        yield f"took {counted(tokens.count(HIVE), 'beehive')}"
    old, new = tallies(setup, before, seat), tallies(setup, after, seat)
    for goal, was, now in zip(sheet.goals, old, new, strict=False):
        if now.bonus and not was.bonus:
            yield f"completed the {goal.name} {'set' if goal.key else 'shape'}"
    if stars := new[len(sheet.goals)].number - old[len(sheet.goals)].number:
        yield f"earned {counted(stars, 'star')}"
