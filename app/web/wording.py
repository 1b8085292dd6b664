"""The page's sentences about moves, points, rules and the end of a game."""

from collections.abc import Iterator, Sequence

from ...display.standing import slots_on_table, tallies
from ...display.text import action_text, counted, listed
from ...game.records import Record
from ...game.rules import sets_among
from ...game.setup import GameSetup
from ...game.sheets import geometry
from ...game.sheets.model import HIVE
from ...game.state import DRAFT, State
from .player_names import seat_names

_PLACES = ("1st", "2nd", "3rd", "4th", "5th", "6th")


def move_text(setup: GameSetup, view: State, action: int) -> str:
    """Say what a legal action does. Dice that show the same face are told apart by their places."""
    text = action_text(setup.sheet, view, action)
    if view["phase"] != DRAFT:
        return text
    slot, slots = action // geometry.LINES, slots_on_table(setup, view)
    alike = (view["dice"][slots] == view["dice"][slot]).sum()
    return f"{text} (the {_PLACES[slots.index(slot)]} die)" if alike > 1 else text


def bonuses_explained(setup: GameSetup, before: State, after: State, seat: int) -> Iterator[str]:
    """Say why a set that the seat completed between two states added less than its bonus."""
    old, new = tallies(setup, before, seat), tallies(setup, after, seat)
    for goal, was, now in zip(setup.sheet.goals, old, new, strict=False):
        if now.bonus and not was.bonus and was.points:
            had = counted(was.points, "point")
            yield f"The {goal.name} bonus of {now.points} replaces the {had} for its icons so far."


def takeovers(record: Record) -> Iterator[str]:
    """Say who took over the seat of each replaced agent."""
    for old in record.replaced:
        was, now = (seat_names(record, step)[old.seat] for step in (old.until - 1, old.until))
        round_ = record.replay.states[old.until]["round"] + 1
        yield f"{now} took over from {was} in round {round_}."


def ending(setup: GameSetup) -> str:
    """Say when the game ends."""
    who = "you complete" if setup.players == 1 else "someone completes"
    sets, rounds = counted(setup.sheet.sets_to_end, "icon set"), setup.rules["rounds"]
    return f"The game ends with the round in which {who} {sets}, or after round {rounds}."


def why_it_ended(setup: GameSetup, view: State, names: Sequence[str]) -> str:
    """Say whose sets ended the game, or that its last round did."""
    needed = setup.sheet.sets_to_end
    sets = (sets_among(setup.rules, goals) for goals in view["goals"])
    if enders := [name for name, count in zip(names, sets, strict=False) if count >= needed]:
        return f"{listed(enders)} completed {counted(needed, 'icon set')}, which ends the game."
    return f"Round {view['round'] + 1} was the last, so the game is over."


def sheet_rules(setup: GameSetup) -> list[str]:
    """Return the rules that differ from sheet to sheet."""
    sheet = setup.sheet
    extras = {
        "around": "next to your first mark of the turn, diagonals included",
        "chain": "directly above, below or beside any of your marks of the turn",
    }
    hives = f" and a beehive {sheet.hive}" if sheet.board(HIVE) else ""
    return [
        ending(setup),
        f"An extra mark goes {extras[sheet.extras]}, and never on a bubble.",
        f"A star scores {counted(sheet.star, 'point')}{hives}.",
    ]
