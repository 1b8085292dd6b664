"""Draw the pieces of the game: a side of a sheet, a die, and each goal's emblem.

Shared by the rendered pictures, the printed sheets and the browser game.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..game.compiled_sheets import face_text
from ..game.sheets import geometry
from ..game.sheets.geometry import WIDTH
from ..game.sheets.model import HIVE, Shape, Sheet
from ..game.state import WITH_X
from .drawing import INK, Group, Label, Outline, Part, Parts, Picture, box, circle, star
from .icons import WHITE, icons_for
from .standing import Pencil
from .text import SIDE_NAMES

CELL, RIM = 100, 68  # The rim is the margin around the grid that holds the numbers and stars.
PAPER = ("#fdf3dc", "#e2f1ec")  # The colours of the front and the back.
FAINT, SOFT, GOLD, ACCENT = "#c3c7cf", "#5d6880", "#ffc933", "#d9480f"
BLANK = Pencil()

Box = tuple[int, int, int, int]  # Left, top, width and height.

_CROSS = "M-29 -30Q-2 -4 30 29M29 -30Q0 -2 -30 30"
_SPACE = Outline(box(-47, -47, 94, 94, 12), WHITE, FAINT, 2)
_SHADE = "#d5dae6"
_MARK = (Outline(_CROSS, None, WHITE, 13), Outline(_CROSS, width=8))
_FRESH_MARK = (Outline(_CROSS, None, ACCENT, 15), Outline(_CROSS, None, WHITE, 6))
_PADLOCK = (
    _SPACE._replace(fill=_SHADE, opacity=0.8),
    Outline("M-13 0L-13 -10C-13 -29 13 -29 13 -10L13 0", width=7),
    Outline(box(-21, -3, 42, 32, 6), INK),
    Outline("M0 8L0 18", None, WHITE, 6),
)
_BUBBLE = (
    Outline(circle(0, 0, 43), "#d4ecfb", "#3f86b8", 3),
    Outline("M-34 -12Q-29 -27 -15 -33", None, WHITE, 4.5),
)
_POPPED = (Outline(circle(0, 0, 43), None, "#a3adc6", 3),)
_BEEHIVE = (
    *(
        Outline(box(-half, top, 2 * half, 19, 9.5), "#f6bd45", width=3.5)
        for half, top in ((15, -37), (28, -21), (36, -3), (34, 15))
    ),
    Outline("M-9 34L-9 24C-9 11 9 11 9 24L9 34Z", INK),
)
_STAR = Outline(star(5, 46, 22), GOLD, width=6)


class Source(NamedTuple):
    """One source of points: a goal, the stars or the beehives."""

    name: str
    emblem: Parts  # 100 units wide, centred on the origin.
    worth: str  # The points, such as "8 / 4" or "5 each".
    spaces: int = 0  # The number of icons in a set.


def sources(sheet: Sheet) -> list[Source]:
    """Return the sheet's sources of points, in the order that `standing.tallies` uses."""
    icons, found = icons_for(sheet), []
    for goal in sheet.goals:
        emblem = icons[goal.key] if goal.key else _polyomino(sheet.shapes[goal.name])
        spaces = goal.boards[0].bit_count() if goal.key else 0
        found.append(Source(goal.name, emblem, f"{goal.large} / {goal.small}", spaces))
    found.append(Source("stars", (_STAR,), f"{sheet.star} each"))
    hives = Source("beehives", (Group(_BEEHIVE, scale=1.2),), f"{sheet.hive} each")
    return [*found, hives] if sheet.board(HIVE) else found


def die(face: int) -> Parts:
    """Return a drawing of a die that is 100 units wide and centred on the origin."""
    body = (
        Outline(box(-44, -40, 88, 88, 18), INK),
        Outline(box(-44, -46, 88, 88, 18), WHITE),
    )
    number = face_text(face)[0]
    if face < WITH_X:
        return (*body, Label(number, 0, 20, 60, "middle", bold=True))
    cross = Group((Outline(_CROSS, None, ACCENT, 22),), 25, -23, 0.3)
    return (*body, Label(number, -10, 24, 60, "middle", bold=True), cross)


def alone(parts: Parts, title: str) -> Picture:
    """Return the drawing of a die or an emblem as a picture of its own."""
    return Picture(104, 104, title, (Group(parts, 52, 52),))


def side_length(sheet: Sheet) -> int:
    return CELL * sheet.size + 2 * RIM


def space_box(space: int) -> Box:
    _, row, column = geometry.position_of(space)
    return RIM + CELL * column, RIM + CELL * row, CELL, CELL


def line_box(line: int, length: int = RIM) -> Box:
    """Return the box around the first `length` units of a row or column, from the paper's edge.

    The default length covers just the line's printed number.
    """
    axis, index = divmod(line, WIDTH)
    across = RIM + CELL * index
    return (across, 0, CELL, length) if axis else (0, across, length, CELL)


def side_picture(sheet: Sheet, side: int, pencil: Pencil = BLANK) -> Picture:
    """Return a picture of one side of a sheet, with the marks and the die in `pencil`."""
    length, icons = side_length(sheet), icons_for(sheet)
    edge = (INK, 7) if side == pencil.side else (SOFT, 2)  # The upper side gets a heavy edge.
    parts: list[Part] = [
        Outline(box(4, 4, length - 8, length - 8, 26), PAPER[side], *edge),
        Label(SIDE_NAMES[side], 40, 45, 17, "middle", SOFT, bold=True),
    ]
    for axis in range(2):
        for index, number in enumerate(sheet.sides[side].numbers(axis)):
            parts += _line(sheet, side, WIDTH * axis + index, number, pencil)
    for space in sheet.tokens:
        if space // geometry.SIDE == side:
            parts.append(
                Group(tuple(_space(sheet, space, icons, pencil)), *_centre(space_box(space)))
            )
    return Picture(length, length, f"the {SIDE_NAMES[side]} of the sheet", tuple(parts))


def _centre(area: Box) -> tuple[float, float]:
    left, top, width, height = area
    return left + width / 2, top + height / 2


def _line(sheet: Sheet, side: int, line: int, number: int, pencil: Pencil) -> Iterator[Part]:
    """Draw the star of a row or column, and its number or the die that lies on the number."""
    x, y = _centre(line_box(line))
    far = side_length(sheet) - RIM / 2 - 3
    if (pencil.side, pencil.line) == (side, line):
        left, top, width, height = line_box(line, side_length(sheet) - 12)
        left, top = (left, top + 6) if line >= WIDTH else (left + 6, top)
        yield Outline(box(left, top, width, height, 10), "#a3adc6", None)
        yield Group(die(pencil.face), x + 3, y + 3, 0.58)
    else:
        yield Label(str(number), x + 2, y + 15, 38, "middle", bold=True)
    earned = not (geometry.line_board(side, line, sheet.size) & ~pencil.marks)
    drawn = _STAR if earned else _STAR._replace(fill=WHITE, stroke="#a4abb9")
    yield Group((drawn,), *((x, far) if line >= WIDTH else (far, y)), 0.56 if earned else 0.38)


def _space(sheet: Sheet, space: int, icons: dict[str, Parts], pencil: Pencil) -> Iterator[Part]:
    token, behind = sheet.tokens[space], sheet.tokens[geometry.behind(space, sheet.size)]
    marked = (pencil.marks >> space) & 1  # The shade lies under the icon, to keep its colours.
    yield _SPACE._replace(fill=_SHADE) if marked else _SPACE
    if token == HIVE:
        yield from _BEEHIVE
    elif token.startswith("("):
        yield from _POPPED if marked else _BUBBLE
        yield Group(icons.get(token[1:-1], ()), scale=0.7)
    if behind.startswith("("):  # A bubble on the other side is drawn small and dashed.
        ghost = Outline(circle(0, 0, 66), WHITE, SOFT, 6, dashed=True)
        yield Group((ghost, *icons.get(behind[1:-1], ())), 26, 26, 0.27)
    layers = (pencil.marks, _MARK), (pencil.fresh, _FRESH_MARK), (pencil.blocked, _PADLOCK)
    for board, drawing in layers:
        if (board >> space) & 1:
            yield from drawing


def _polyomino(shape: Shape) -> Parts:
    rows, columns = zip(*shape.cells, strict=True)
    step = 90 / max(3, max(rows) - min(rows) + 1, max(columns) - min(columns) + 1)
    top, left = ((min(each) + max(each) + 1) / 2 for each in (rows, columns))
    return tuple(
        Outline(box(step * (c - left), step * (r - top), step, step, 3), "#9db8f0")
        for r, c in sorted(shape.cells)
    )
