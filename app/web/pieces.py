"""Dice, sheets and legal moves as JSON, for the page to draw.

A *box* is the left, top, width and height of an area, in percent of the picture of one side of the
sheet.
"""

from functools import lru_cache
from typing import Any

from ...display import artwork
from ...display.drawing import svg
from ...display.standing import Pencil, after, pencil_of, tallies, within_reach
from ...game.compiled_sheets import face_text
from ...game.setup import GameSetup
from ...game.sheets import geometry
from ...game.sheets.model import Sheet
from ...game.state import DRAFT, EXTRA, FIRST_MARK, PASS, State
from .wording import move_text

Json = dict[str, Any]
Box = list[float]


def die(face: int) -> Json:
    """Return the text and the SVG picture of a die that shows this face."""
    text = face_text(face)
    return {"text": text, "picture": svg(artwork.alone(artwork.die(face), text))}


@lru_cache(maxsize=256)
def side_picture(sheet: Sheet, side: int, pencil: Pencil = artwork.BLANK) -> str:
    """Return one side of a sheet as SVG, with a player's marks and die on it."""
    return svg(artwork.side_picture(sheet, side, pencil))


@lru_cache(maxsize=16)
def sources(sheet: Sheet, solo: bool) -> list[Json]:
    """Return a row heading for each source of points: every goal, the stars and any beehives."""
    rows = [
        {"name": name, "picture": svg(artwork.alone(emblem, name)), "worth": worth, "spaces": n}
        for name, emblem, worth, n in artwork.sources(sheet)
    ]
    for row, goal in zip(rows, sheet.goals if solo else (), strict=False):
        row["worth"] = (
            f"bonus {goal.large}"  # A solo player is always the first to complete a goal.
        )
    return rows


def standing(setup: GameSetup, view: State, seat: int, latest: int) -> Json:
    """Return a seat's sheet and points. `latest` is the board of the marks to highlight."""
    sheet, pencil = setup.sheet, pencil_of(setup, view, seat)
    by_side = (latest % (1 << geometry.SIDE), latest >> geometry.SIDE)
    return {
        "score": int(view["scores"][seat]),
        "side": pencil.side,
        "sides": [side_picture(sheet, side, pencil) for side in range(2)],
        "latest": [_boxes(sheet, board) for board in by_side],
        "tallies": [tally._asdict() for tally in tallies(setup, view, seat)],
    }


def move(setup: GameSetup, view: State, action: int) -> Json:
    """Describe a legal move. The page draws it at its `box`, or as a button if it has no box."""
    sheet, seat = setup.sheet, int(view["seat"])
    fields: Json = {"action": action, "text": move_text(setup, view, action)}
    if view["phase"] == DRAFT:
        slot, line = divmod(action, geometry.LINES)
        fields["slot"] = slot
        fields["box"] = _percent(sheet, artwork.line_box(line))
        fields["line"] = _percent(sheet, artwork.line_box(line, artwork.side_length(sheet)))
        fields["reach"] = reach(setup, after(setup, view, action), seat)
    elif FIRST_MARK <= action < PASS:
        space = geometry.SIDE * int(view["sides"][seat]) + action - FIRST_MARK
        then = after(setup, view, action)
        fields["box"] = _percent(sheet, artwork.space_box(space))
        fields["extras"] = int(then["xs"]) if then["phase"] == EXTRA != view["phase"] else 0
    return fields


def reach(setup: GameSetup, view: State, seat: int) -> list[Box]:
    """Return the spaces that the seat could mark with the dice now on the table."""
    return _boxes(setup.sheet, within_reach(setup, view, seat))


def _boxes(sheet: Sheet, board: int) -> list[Box]:
    return [_percent(sheet, artwork.space_box(space)) for space in geometry.spaces_in(board)]


def _percent(sheet: Sheet, box: artwork.Box) -> Box:
    return [round(100 * length / artwork.side_length(sheet), 2) for length in box]
