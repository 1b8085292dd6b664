"""Read a player's marks, die and points from a state, for text and pictures."""

from typing import NamedTuple

import numpy as np

from ..game.rules import blocked, claimed, crossed, dice_left, hide_from, play
from ..game.scoring import goal_points, stars
from ..game.setup import GameSetup
from ..game.state import NOTHING, OVER, State


class Pencil(NamedTuple):
    """What a player has added to the printed sheet.

    The first three fields are boards: the marks of earlier rounds, the marks of this round, and the
    beehives that rivals have blocked.
    """

    marks: int = 0
    fresh: int = 0
    blocked: int = 0
    side: int = NOTHING  # The side that faces up.
    line: int = NOTHING  # The row or column of the drafted die.
    face: int = NOTHING  # The face of the drafted die.


class Tally(NamedTuple):
    """A player's points from one source: a goal, the stars or the beehives."""

    points: int
    number: int  # The count of the set's marked icons, the stars or the beehives.
    bonus: str | None = None  # "large" or "small" once the goal is complete.
    large_is_gone: bool = False


def pencil_of(setup: GameSetup, state: State, seat: int) -> Pencil:
    slot = state["slots"][seat]
    return Pencil(
        int(state["marks"][seat]),
        int(state["fresh"][seat]),
        blocked(setup.rules, state, seat),
        int(state["sides"][seat]),
        int(state["lines"][seat]),
        NOTHING if slot == NOTHING else int(state["dice"][slot]),
    )


def slots_on_table(setup: GameSetup, state: State) -> list[int]:
    """Return the indices of the dice that nobody has drafted."""
    left = 0 if state["phase"] == OVER else dice_left(setup.rules, state)
    return [slot for slot in range(setup.players + 2) if (left >> slot) & 1]


def tallies(setup: GameSetup, state: State, seat: int) -> list[Tally]:
    """Return the seat's points from each goal, then from the stars, then from any beehives."""
    sheet, rules, taken = setup.sheet, setup.rules, claimed(state)
    marks, goals, firsts = (int(state[field][seat]) for field in ("marks", "goals", "firsts"))
    found = []
    for index, goal in enumerate(sheet.goals):
        bonus = "large" if (firsts >> index) & 1 else "small" if (goals >> index) & 1 else None
        count = (marks & goal.boards[0]).bit_count() if goal.key else 0
        points = goal_points(rules, index, marks, goals, firsts)
        found.append(Tally(points, count, bonus, bool((taken >> index) & 1)))
    lines, hives = stars(rules, marks), (marks & int(rules["hives"])).bit_count()
    found.append(Tally(sheet.star * lines, lines))
    return [*found, Tally(sheet.hive * hives, hives)] if rules["hives"] else found


def within_reach(setup: GameSetup, state: State, seat: int) -> int:
    """Return the open spaces, as bits, that the seat could mark with the dice on the table."""
    return crossed(setup.rules, state, seat, False) if state["slots"][seat] != NOTHING else 0


def view_of(setup: GameSetup, state: State, seat: int) -> State:
    """Return a copy of a state without the marks still secret from `seat`."""
    view = np.array([state])[0]
    hide_from(setup.rules, view, seat)
    return view


def after(setup: GameSetup, view: State, action: int) -> State:
    """Return a copy of `view` after one legal action, with no new dice rolled."""
    trial = np.array([view])[0]
    play(setup.rules, trial, action)
    return trial
