"""A sheet and a player count, compiled into the record that the kernels read."""

from functools import lru_cache

import numpy as np

from ...formats.errors import whole_number
from ..sheets import geometry
from ..sheets.geometry import LINES, WIDTH
from ..sheets.model import HIVE, JOKER, SHIPPED, Sheet, SheetLike, load_sheet
from .state import RULES, SEATS, WITH_X, Array, Rules


class Setting:
    """What is being played. Two settings are equal if their rules are, whatever the names."""

    def __init__(self, sheet: SheetLike, players: int) -> None:
        self.sheet = load_sheet(sheet)
        self.players = whole_number("players", players, 1, SEATS)
        self.rules: Array = _compile(self.sheet, self.players)  # one RULES record, in an array
        self._key = self.rules.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Setting) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __reduce__(self) -> tuple[type, tuple[Sheet, int]]:
        return Setting, (self.sheet, self.players)

    def __str__(self) -> str:
        return f"'{self.sheet.name}' with {self.players} player{'s' * (self.players > 1)}"

    @property
    def shipped_name(self) -> str | None:
        """The shipped sheet that has these rules, if one does."""
        return next((name for name in SHIPPED if Setting(name, self.players) == self), None)


def face_code(face: str) -> int:
    return (0 if face[0] == JOKER else int(face[0])) + WITH_X * face.endswith("x")


def face_text(code: int) -> str:
    return f"{code % WITH_X or JOKER}{'x' * int(code >= WITH_X)}"


@lru_cache(maxsize=64)
def _compile(sheet: Sheet, players: int) -> Array:
    array = np.zeros(1, RULES)
    rules = array[0]
    _compile_spaces(rules, sheet)
    _compile_lines(rules, sheet)
    for index, goal in enumerate(sheet.goals):
        rules["boards"][index, : len(goal.boards)] = goal.boards
        rules["board_count"][index] = len(goal.boards)
        rules["large"][index], rules["small"][index] = goal.large, goal.small
    rules["faces"] = [[face_code(face) for face in die] for die in sheet.dice]
    rules["sets"], rules["goals"] = len(sheet.icons), len(sheet.goals)
    rules["star"], rules["hive"] = sheet.star, sheet.hive
    rules["chain"] = sheet.extras == "chain"
    rules["sets_to_end"] = sheet.sets_to_end
    rules["rounds"] = sheet.solo_rounds if players == 1 else sheet.round_limit
    rules["players"] = players
    return array


def _compile_spaces(rules: Rules, sheet: Sheet) -> None:
    rules["spaces"] = geometry.board_of(sheet.tokens)
    rules["bubbles"], rules["hives"] = sheet.board("("), sheet.board(HIVE)
    for space in sheet.tokens:
        side, row, column = geometry.position_of(space)
        near = geometry.adjacent((row, column), diagonals=sheet.extras == "around")
        inside = (cell for cell in near if min(cell) >= 0 and max(cell) < sheet.size)
        neighbours = geometry.board_of(geometry.space_at(side, *cell) for cell in inside)
        rules["neighbours"][space] = neighbours & ~sheet.board("(")
        rules["behind"][space] = 1 << geometry.behind(space, sheet.size)
        rules["row_starts"] |= (column == 0) << space
        rules["column_starts"] |= (row == 0) << space


def _compile_lines(rules: Rules, sheet: Sheet) -> None:
    for side, printed in enumerate(sheet.sides):
        boards = [geometry.line_board(side, line, sheet.size) for line in range(LINES)]
        for axis in range(2):
            for index, number in enumerate(printed.numbers(axis)):
                line = WIDTH * axis + index
                for shown in (number, face_code(JOKER)):
                    rules["lines_for"][side, shown] |= 1 << line
                    for other in range(LINES):
                        if other != line:
                            rules["crossings"][side, other, shown] |= boards[other] & boards[line]
