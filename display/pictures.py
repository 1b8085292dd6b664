"""Compose whole pictures: a game in progress, and a blank sheet to print."""

from collections.abc import Iterator

from ..game.compiled_sheets import face_code
from ..game.setup import GameSetup
from ..game.sheets.model import Sheet
from ..game.state import DRAFT, OVER, State
from .artwork import BLANK, FAINT, SOFT, Source, die, side_picture, sources
from .drawing import INK, Group, Label, Outline, Part, Picture, box, fitted
from .icons import WHITE
from .standing import Pencil, Tally, pencil_of, slots_on_table, tallies
from .text import counted, ending_text, prompt_text

A4 = 1188, 840
_TABLE = "#eceef3"
_GAP, _HEADER, _PANEL, _SIDE = 16, 80, 656, 304
_CHIP_HEIGHT, _CHIPS_ACROSS = 40, 3


def game_picture(setup: GameSetup, state: State) -> Picture:
    """Return a picture of the dice and of every player's sheet, with all marks in `state`.

    The size is the same throughout a game, and is a multiple of 16 for video encoders.
    """
    across, down = min(setup.players, 2), -(-setup.players // 2)
    chips = _CHIP_HEIGHT * -(-len(sources(setup.sheet)) // _CHIPS_ACROSS)
    tall = -(-(_SIDE + chips + 76) // _GAP) * _GAP
    width, height = _GAP + across * (_PANEL + _GAP), _HEADER + down * (tall + _GAP)
    parts = [Outline(box(0, 0, width, height, 0), _TABLE, None), *_header(setup, state, width)]
    for seat in range(setup.players):
        x, y = _GAP + seat % 2 * (_PANEL + _GAP), _HEADER + seat // 2 * (tall + _GAP)
        parts.append(Group(tuple(_panel(setup, state, seat, tall)), x, y))
    return Picture(width, height, setup.sheet.name, tuple(parts))


def sheet_picture(sheet: Sheet) -> Picture:
    """Return a blank sheet on an A4 page, which folds down the middle into front and back."""
    (width, height), length, top = A4, 470, 584
    half = width // 2
    margin = (half - length) // 2
    parts: list[Part] = [
        Outline(box(0, 0, width, height, 0), WHITE, None),
        Outline(f"M{half} 30L{half} {height - 30}", None, FAINT, 2, dashed=True),
        fitted(sheet.name, margin, 74, 22, length),
        Label("Name", half + margin, 74, 14, colour=SOFT),
        Label("Score", width - margin - 120, 74, 14, colour=SOFT),
        Outline(f"M{half + margin + 48} 76L{width - margin - 136} 76", None, SOFT, 1),
        Outline(f"M{width - margin - 72} 76L{width - margin} 76", None, SOFT, 1),
        *(_side(sheet, side, BLANK, side * half + margin, 96, length) for side in range(2)),
        Group(tuple(_dice_list(sheet)), half + margin, top),
    ]
    ways = sources(sheet)
    across, scale = (2, 1.0) if len(ways) <= 10 else (3, 0.84)
    for index, source in enumerate(ways):
        row, column = divmod(index, across)
        chip = tuple(_chip(source, None, (length + 6) / across / scale - 6))
        x, y = margin + column * (length + 6) / across, top + row * (_CHIP_HEIGHT + 2) * scale
        parts.append(Group(chip, x, y, scale))
    return Picture(width, height, sheet.name, tuple(parts))


def _side(sheet: Sheet, side: int, pencil: Pencil, x: float, y: float, length: float) -> Group:
    picture = side_picture(sheet, side, pencil)
    return Group(picture.parts, x, y, length / picture.width)


def _header(setup: GameSetup, state: State, width: int) -> Iterator[Part]:
    room = width - 56 * (setup.players + 2) - 130
    yield fitted(setup.sheet.name, 20, 36, 20, room)
    yield Label(f"Round {state['round'] + 1}, {prompt_text(state)}", 20, 61, 15, colour=SOFT)
    slots = slots_on_table(setup, state)
    left = width - _GAP - 56 * len(slots)
    if slots:
        name = "to draft" if state["phase"] == DRAFT else "common"
        yield Label(name, left - 8, 46, 15, "end", SOFT)
    for index, slot in enumerate(slots):
        yield Group(die(int(state["dice"][slot])), left + 56 * index + 30, 41, 0.52)


def _panel(setup: GameSetup, state: State, seat: int, height: int) -> Iterator[Part]:
    sheet, pencil, score = setup.sheet, pencil_of(setup, state, seat), state["scores"][seat]
    over = state["phase"] == OVER
    lit = setup.players > 1 and (score == max(state["scores"]) if over else seat == state["seat"])
    yield Outline(box(0, 0, _PANEL, height, 14), WHITE, INK if lit else FAINT, 3 if lit else 1)
    note = (" wins" if over else " to move") if lit else ""
    yield Label(f"player_{seat}{note}", _GAP, 32, 18, bold=True)
    yield Label(counted(score, "point"), _PANEL - _GAP, 32, 18, "end", bold=True)
    for side in range(2):
        x = _GAP + side * (_SIDE + _GAP)
        yield _side(sheet, side, pencil, x, 48, _SIDE)
    step = (_PANEL - 2 * _GAP + 6) / _CHIPS_ACROSS
    for index, pair in enumerate(zip(sources(sheet), tallies(setup, state, seat), strict=True)):
        row, column = divmod(index, _CHIPS_ACROSS)
        chip = tuple(_chip(*pair, step - 6))
        yield Group(chip, _GAP + column * step, _SIDE + 64 + row * _CHIP_HEIGHT)


def _chip(source: Source, tally: Tally | None, width: float) -> Iterator[Part]:
    """Draw one source of points with the player's tally, or with an empty box if there is none."""
    done = tally is not None and tally.bonus is not None
    yield Outline(
        box(0, 0, width, 36, 8), "#fff1bf" if done else "#f6f7fa", INK if done else FAINT, 1.2
    )
    yield Group(source.emblem, 20, 18, 0.28)
    yield fitted(source.name, 40, 15, 12, width - 80)
    yield Label(_progress(source, tally), 40, 30, 11, colour=SOFT)
    if tally is None:
        yield Outline(box(width - 36, 4, 32, 28, 5), WHITE, SOFT, 1)
    else:
        yield Label(
            str(tally.points), width - 9, 24, 17, "end", INK if tally.points else SOFT, done
        )


def _progress(source: Source, tally: Tally | None) -> str:
    if tally and tally.bonus:
        return f"{tally.bonus} bonus"
    worth = source.worth.split(" / ")[-1] if tally and tally.large_is_gone else source.worth
    needs = f"{tally.number} of {source.spaces}" if tally else f"all {source.spaces}"
    return f"{needs}, for {worth}" if source.spaces else f"worth {worth}"


def _dice_list(sheet: Sheet) -> Iterator[Part]:
    for slot, faces in enumerate(sheet.dice):
        x, y = slot // 3 * 244, slot % 3 * 40
        yield Label(f"die {slot + 1}", x, y + 22, 12, colour=SOFT)
        for index, face in enumerate(faces):
            yield Group(die(face_code(face)), x + 54 + 31.5 * index, y + 18, 0.3)
    extras = {"around": "around the first mark", "chain": "beside any mark of the turn"}
    notes = (
        "Play with the first dice: two more than there are players.",
        "The first to a goal gets the larger bonus. Other icons score 1 each.",
        f"Each X gives an extra mark {extras[sheet.extras]}.",
        ending_text(sheet),
    )
    for index, note in enumerate(notes):
        yield Label(note, 0, 146 + 20 * index, 13, colour=SOFT)
