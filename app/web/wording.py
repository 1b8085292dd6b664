"""The page's sentences about a game: seats, moves, a sheet's rules and why the game ended."""

from collections.abc import Sequence

from ...display.standing import slots_on_table
from ...display.text import action_text, counted, listed
from ...game.records import PERSON
from ...game.rules import sets_among
from ...game.setup import GameSetup
from ...game.sheets import geometry
from ...game.sheets.model import HIVE, Sheet
from ...game.state import DRAFT, State

_PLACES = ("1st", "2nd", "3rd", "4th", "5th", "6th")


def seat_names(names: Sequence[str]) -> list[str]:
    """The only person is "You", and seats that share a name get their numbers."""
    alone = names.count(PERSON) == 1
    shown = [("You" if alone else "Player") if name == PERSON else name for name in names]
    numbered = {name for name in shown if shown.count(name) > 1}
    return [
        name if name not in numbered else f"{name} {n}" if name == "Player" else f"{name} ({n})"
        for n, name in enumerate(shown, 1)
    ]


def move_text(setup: GameSetup, view: State, action: int) -> str:
    """What a legal action does. Dice that show the same face are told apart by their places."""
    text = action_text(setup.sheet, view, action)
    if view["phase"] != DRAFT:
        return text
    slot, slots = action // geometry.LINES, slots_on_table(setup, view)
    alike = (view["dice"][slots] == view["dice"][slot]).sum()
    return f"{text} (the {_PLACES[slots.index(slot)]} die)" if alike > 1 else text


def ending(setup: GameSetup) -> str:
    sets, rounds = counted(setup.sheet.sets_to_end, "icon set"), setup.rules["rounds"]
    return f"The game ends when someone completes {sets}, or after round {rounds}."


def why_it_ended(setup: GameSetup, view: State, names: Sequence[str]) -> str:
    needed = setup.sheet.sets_to_end
    sets = (sets_among(setup.rules, goals) for goals in view["goals"])
    if enders := [name for name, count in zip(names, sets, strict=False) if count >= needed]:
        return f"{listed(enders)} completed {counted(needed, 'icon set')}, which ends the game."
    return f"Round {view['round'] + 1} was the last, so the game is over."


def sheet_rules(sheet: Sheet) -> list[str]:
    """The rules that differ from sheet to sheet."""
    extras = {
        "around": "next to your first mark of the turn, diagonals included",
        "chain": "directly above, below or beside any of your marks of the turn",
    }
    hives = f" and a beehive {sheet.hive}" if sheet.board(HIVE) else ""
    return [
        f"The game ends with the round in which someone completes "
        f"{counted(sheet.sets_to_end, 'icon set')}. At the latest it ends after round "
        f"{sheet.round_limit}, or round {sheet.solo_rounds} if you play alone.",
        f"An extra mark goes {extras[sheet.extras]}, and never on a bubble.",
        f"A star scores {counted(sheet.star, 'point')}{hives}.",
    ]
