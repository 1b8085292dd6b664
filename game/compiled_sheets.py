"""Convert a sheet and a player count into the record that compiled code reads."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from .arrays import Ints, Records, Struct, field
from .compiled import inline
from .sheets import geometry
from .sheets.geometry import LINES, SPACES, WIDTH
from .sheets.model import HIVE, JOKER, MAX_ICONS, MAX_SHAPES, Sheet
from .state import DICE, GOALS, SEATS, WITH_X

PLACEMENTS = 96  # A shape fits on one side in at most 8 orientations times 12 positions.
LineNumbers = tuple[tuple[int, ...], tuple[int, ...]]  # As printed on one side's rows and columns.


class Rules(Struct):
    """The rules of one sheet for one number of players, in a record of 5 KB.

    The fields that every step reads come first, so that they share cache lines.
    """

    players: int = field(np.int64)
    rounds: int = field(np.int64)  # The round limit for this number of players.
    # Five boards: sets of spaces, stored as bits.
    spaces: int = field(np.int64)
    bubbles: int = field(np.int64)
    hives: int = field(np.int64)
    row_starts: int = field(np.int64)  # The first space of each row.
    column_starts: int = field(np.int64)
    sets: int = field(np.int8)  # The number of goals that are sets of icons. Shapes come after.
    goals: int = field(np.int8)
    sets_to_end: int = field(np.int8)
    chain: int = field(np.int8)  # 1 for `extras: chain`, 0 for `extras: around`.
    # Four fields of points.
    star: int = field(np.int8)
    hive: int = field(np.int8)
    large: Ints = field(np.int8, GOALS)
    small: Ints = field(np.int8, GOALS)
    faces: Ints = field(np.int8, DICE, 6)
    # `lines_for[side, number]` has a bit for each row and column that carries the number.
    lines_for: Ints = field(np.int16, 2, WITH_X)
    set_boards: Ints = field(np.int64, MAX_ICONS)
    # `crossings[side, line, number]` holds the spaces where the line meets a line with the number.
    crossings: Ints = field(np.int64, 2, LINES, WITH_X)
    behind: Ints = field(np.int64, SPACES)  # For each space, the board of the space behind it.
    neighbours: Ints = field(np.int64, SPACES)  # For each space, where an extra mark may follow.
    placement_count: Ints = field(np.int64, MAX_SHAPES)
    # `placements[shape]` lists every board that the shape can cover on the front.
    placements: Ints = field(np.int32, MAX_SHAPES, PLACEMENTS)


SheetRules = Records  # One `Rules` record for each sheet of a pool.


@inline
def seats_of(rules: Rules) -> range:
    """Return the seats in play. The `min` stops LLVM from vectorising this short loop."""
    return range(min(rules.players, SEATS))


@inline
def slots_of(rules: Rules) -> range:
    """Return the slots of the dice in play. The `min` stops LLVM from vectorising this loop."""
    return range(min(rules.players + 2, DICE))


def face_code(face: str) -> int:
    """Return the number that a state stores for a face such as `3x` or `?`."""
    return (0 if face[0] == JOKER else int(face[0])) + WITH_X * face.endswith("x")


def face_text(code: int) -> str:
    """Return the text, such as `3x` or `?`, of a face that a state stores as `code`."""
    return f"{code % WITH_X or JOKER}{'x' * int(code >= WITH_X)}"


def compile_sheets(sheets: Sequence[Sheet], players: int) -> SheetRules:
    """Return an array with one `Rules` record for each sheet."""
    sheet_rules = np.zeros(len(sheets), Rules.dtype)
    as_bytes = sheet_rules.view(f"V{Rules.dtype.itemsize}")  # NumPy copies records field by field.
    for index, (rules, sheet) in enumerate(zip(sheet_rules, sheets, strict=True)):
        numbers = tuple([(side.numbers(0), side.numbers(1)) for side in sheet.sides])
        rounds = sheet.solo_rounds if players == 1 else sheet.round_limit
        as_bytes[index] = _blank(numbers, sheet.dice, sheet.extras, rounds, players)
        bubbles = rules["bubbles"] = sheet.board("(")
        rules["hives"] = sheet.board(HIVE)
        rules["neighbours"][:] &= ~bubbles
        _compile_goals(rules, sheet)
    return sheet_rules


@lru_cache(maxsize=64)
def _blank(
    numbers: tuple[LineNumbers, ...],
    dice: tuple[tuple[str, ...], ...],
    extras: str,
    rounds: int,
    players: int,
) -> bytes:
    """Return the bytes of the rules without bubbles, beehives and points, which a family shares."""
    rules, size = np.zeros(1, Rules.dtype)[0], len(numbers[0][0])
    rules["spaces"] = geometry.board_of(geometry.space_at(*at) for at in np.ndindex(2, size, size))
    rules["row_starts"] = sum(geometry.line_board(side, WIDTH, size) for side in range(2))
    rules["column_starts"] = sum(geometry.line_board(side, 0, size) for side in range(2))
    rules["behind"], rules["neighbours"] = _surroundings(size, diagonals=extras == "around")
    for side, printed in enumerate(numbers):
        rules["lines_for"][side], rules["crossings"][side] = _lines(side, printed)
    rules["faces"] = [[face_code(face) for face in die] for die in dice]
    rules["chain"], rules["rounds"], rules["players"] = extras == "chain", rounds, players
    return rules.tobytes()


def _compile_goals(rules: Rules, sheet: Sheet) -> None:
    _, _, large, small, boards = zip(*sheet.goals, strict=True)
    sets, goals = len(sheet.icons), len(boards)
    rules["sets"], rules["goals"], rules["sets_to_end"] = sets, goals, sheet.sets_to_end
    rules["star"], rules["hive"] = sheet.star, sheet.hive
    rules["large"][:goals], rules["small"][:goals] = large, small
    rules["set_boards"][:sets] = [board for (board,) in boards[:sets]]
    counts, placements = rules["placement_count"], rules["placements"]
    for shape, both_sides in enumerate(boards[sets:]):
        count = counts[shape] = len(both_sides) // 2
        placements[shape, :count] = both_sides[:count]


@cache
def _surroundings(size: int, diagonals: bool) -> tuple[Ints, Ints]:
    """Return two boards for each space: the space behind it, and the spaces next to it."""
    behind, adjacent = np.zeros((2, SPACES), np.int64)
    for side, row, column in np.ndindex(2, size, size):
        space = geometry.space_at(side, row, column)
        near = geometry.adjacent((row, column), diagonals)
        inside = (cell for cell in near if min(cell) >= 0 and max(cell) < size)
        adjacent[space] = geometry.board_of(geometry.space_at(side, *cell) for cell in inside)
        behind[space] = 1 << geometry.behind(space, size)
    return behind, adjacent


@lru_cache(maxsize=64)
def _lines(side: int, numbers: LineNumbers) -> tuple[Ints, Ints]:
    lines_for, crossings = np.zeros(WITH_X, np.int64), np.zeros((LINES, WITH_X), np.int64)
    boards = [geometry.line_board(side, line, len(numbers[0])) for line in range(LINES)]
    for axis in range(2):
        for index, number in enumerate(numbers[axis]):
            line = WIDTH * axis + index
            for shown in (number, face_code(JOKER)):
                lines_for[shown] |= 1 << line
                for other in range(LINES):
                    if other != line:
                        crossings[other, shown] |= boards[other] & boards[line]
    return lines_for, crossings
