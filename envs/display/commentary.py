"""What happened in a game, in words. Marks are told only once their round is settled."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..game.compiled_sheets import face_text
from ..game.setting import Setting
from ..game.state import DRAFT, KEEP, MARK, OVER, REROLL, State
from ..records import Record
from ..sheets import geometry
from ..sheets.model import HIVE
from .standing import slots_on_table, tallies
from .text import SIDE_NAMES, action_text, counted, space_text


class Event(NamedTuple):
    step: int  # of the action that made it known
    round: int  # from 1
    seat: int
    text: str  # it follows the seat's name
    points: int = 0


def events(record: Record, steps: int, rounds: int) -> Iterator[Event]:
    """What is public after `steps` actions, of the last few rounds."""
    setting, states = record.setting, record.replay.states
    first = int(states["round"][: steps + 1].searchsorted(states[steps]["round"] - rounds + 1))
    asked: set[int] = set()
    for step in range(first, steps):
        before, after, action = states[step], states[step + 1], record.actions[step]
        seat, round_ = int(before["seat"]), int(before["round"]) + 1
        settled = after["round"] != before["round"] or after["phase"] == OVER
        if before["phase"] == DRAFT:
            yield Event(step, round_, seat, action_text(setting.sheet, before, action))
        elif before["phase"] == REROLL and action == KEEP:
            yield Event(step, round_, seat, f"kept {_common_dice(setting, before)}")
        elif before["phase"] == REROLL:
            result = "" if settled else f", and got {_common_dice(setting, after)}"
            yield Event(step, round_, seat, f"re-rolled{result}")
        elif before["phase"] == MARK:
            asked.add(seat)
        for each in range(setting.players) if settled else ():
            deeds = "; ".join(_deeds(setting, before, after, each))
            idle = "passed" if each in asked else "had no open space to mark"
            gain = int(after["scores"][each] - before["scores"][each])
            yield Event(step, round_, each, deeds or idle, gain)
        if settled:
            asked.clear()


def _listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]


def _common_dice(setting: Setting, state: State) -> str:
    return _listed([face_text(state["dice"][slot]) for slot in slots_on_table(setting, state)])


def _deeds(setting: Setting, before: State, after: State, seat: int) -> Iterator[str]:
    """What a seat did in the round that was settled between two states."""
    sheet, side = setting.sheet, before["sides"][seat]
    spaces = geometry.spaces_in(int(after["marks"][seat] & ~before["marks"][seat]))
    if not spaces:
        return
    chosen = [space for space in spaces if space // geometry.SIDE == side]
    where = space_text(sheet, chosen[0]) if len(chosen) == 1 else counted(len(chosen), "space")
    tokens = [sheet.tokens[space] for space in spaces]
    if after["sides"][seat] == side:
        yield f"marked {where}"
    else:
        icons = [sheet.icons[token[1:-1]].name for token in tokens if token[1:-1]]
        inside = f" ({_listed(icons)})" if icons else ""
        yield f"popped the bubble at {where}{inside} and turned to the {SIDE_NAMES[1 - side]}"
    if HIVE in tokens:
        yield f"took {counted(tokens.count(HIVE), 'beehive')}"
    old, new = tallies(setting, before, seat), tallies(setting, after, seat)
    for goal, was, now in zip(sheet.goals, old, new, strict=False):
        if now.bonus and not was.bonus:
            yield f"completed the {goal.name} {'set' if goal.key else 'shape'}"
    if stars := new[len(sheet.goals)].number - old[len(sheet.goals)].number:
        yield f"earned {counted(stars, 'star')}"
