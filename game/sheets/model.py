"""The keys of a sheet file, and the checks of their values."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ...formats.errors import brief, suggest
from ...formats.schema import FieldError, Format, Model, Whole
from . import geometry
from .grids import split_cells, split_lines, split_shape, split_tokens

PLAIN, HIVE, EMPTY_BUBBLE, JOKER = ".", "H", "()", "?"
MAX_ICONS = MAX_SHAPES = 8
MAX_ROUNDS = 100
DICE = FACES = 6


def _printable(name: str) -> str:
    if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise ValueError(f"{brief(name)} contains a control character")
    return unicodedata.normalize("NFC", name)


def _lower(word: Any) -> Any:
    return word.lower() if isinstance(word, str) else word


def _hive_in_capitals(token: str) -> str:
    return HIVE if token == "h" else token


Name = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_printable)]
PointValue = Annotated[Whole, Field(ge=0, le=100)]
Rounds = Annotated[Whole, Field(ge=1, le=MAX_ROUNDS)]
LineNumbers = Annotated[tuple[Whole, ...], BeforeValidator(split_tokens)]
Row = Annotated[
    tuple[Annotated[str, AfterValidator(_hive_in_capitals)], ...], BeforeValidator(split_tokens)
]
Die = Annotated[tuple[Annotated[str, BeforeValidator(_lower)], ...], BeforeValidator(split_tokens)]
ShapeRow = Annotated[tuple[Literal["#", "."], ...], BeforeValidator(split_cells)]


class Side(Model):
    """The grid and the printed numbers of the front or the back."""

    grid: Annotated[tuple[Row, ...], BeforeValidator(split_lines)] = Field(
        description="n lines of n tokens, for n from 2 to 5. `.` is a plain space, `H` a "
        "beehive, `()` an empty bubble, and `(a)` a bubble with the icon `a`."
    )
    rows: LineNumbers | None = Field(
        default=None,
        description="The numbers printed on the rows, from top to bottom. The default is 1 to n.",
    )
    columns: LineNumbers | None = Field(
        default=None,
        description="The numbers printed on the columns, from left to right. The default is 1 "
        "to n.",
    )

    def numbers(self, axis: int) -> tuple[int, ...]:
        """Return the numbers printed on the rows (axis 0) or the columns (axis 1)."""
        return (self.rows, self.columns)[axis] or tuple(range(1, len(self.grid) + 1))


class Bonus(Model):
    """The points for completing a goal, first or later."""

    large: PointValue = Field(description="Points for the first player to complete the goal.")
    small: PointValue = Field(description="Points for later players, at most `large`.")

    @model_validator(mode="after")
    def _small_is_smaller(self) -> Self:
        if self.small > self.large:
            raise FieldError(f"{self.small} is above large, which is {self.large}", "small")
        return self


class Icon(Bonus):
    """A set, complete when all bubbles with that icon are marked."""

    name: Name = Field(description="The icon's name in pictures and the browser game.")


class Shape(Bonus):
    """A shape, complete when marks on one side of the sheet cover it, rotated or mirrored."""

    grid: Annotated[tuple[ShapeRow, ...], BeforeValidator(split_shape), Field(max_length=10)] = (
        Field(description="The shape in one piece, drawn in lines of `#` and `.`.")
    )

    @property
    def cells(self) -> frozenset[geometry.Cell]:
        return _cells(self.grid)


@lru_cache(maxsize=4096)
def _cells(grid: tuple[tuple[str, ...], ...]) -> frozenset[geometry.Cell]:
    rows = enumerate(grid)
    return frozenset((r, c) for r, row in rows for c, token in enumerate(row) if token == "#")


class Goal(NamedTuple):
    """A set of icons or a shape. Marking all of one of its `boards` completes it."""

    name: str
    key: str | None  # The key of the set's icon, or None for a shape.
    large: int
    small: int
    boards: tuple[int, ...]


class Sheet(Model):
    """All that is fixed before a game: both sides, the points and the dice."""

    format: Format = Field(default=1, description="The version of the file format.")
    name: Name = Field(description="The sheet's name in results and pictures.")
    icons: dict[Name, Icon] = Field(
        description="1 to 8 icons, by their keys. Each must be on some space."
    )
    front: Side = Field(description="The side that every player starts on.")
    back: Side = Field(description="The other side, as it is seen when it faces up.")
    shapes: Annotated[dict[Name, Shape], BeforeValidator(lambda shapes: shapes or {})] = Field(
        default_factory=dict, description="Up to 8 shapes, by their names."
    )
    dice: Annotated[tuple[Die, ...], BeforeValidator(split_lines)] = Field(
        description="Six dice, each a line of six faces such as `3`, `3x`, `?` or `?x`."
    )
    star: PointValue = Field(description="Points for each fully marked row or column.")
    hive: PointValue = Field(default=0, description="Points for each marked beehive.")
    extras: Annotated[Literal["around", "chain"], BeforeValidator(_lower)] = Field(
        default="around",
        description="With `around`, an extra mark touches the turn's first mark, perhaps "
        "diagonally. With `chain`, it shares an edge with any mark of the turn.",
    )
    sets_to_end: Whole = Field(
        default=3,
        description="The number of sets of icons that a player must complete to end the game.",
    )
    round_limit: Rounds = Field(
        default=40, description="The most rounds in a game of two or more players."
    )
    solo_rounds: Rounds = Field(default=18, description="The most rounds in a solo game.")

    def __hash__(self) -> int:
        return hash((self.name, self.front.grid, self.back.grid, self.dice))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Return a copy without the cached properties, which `update` could make wrong."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in ("tokens", "boards", "goals"):
            vars(copy).pop(cached, None)
        return copy

    @property
    def size(self) -> int:
        return len(self.front.grid)

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.front, self.back

    @cached_property
    def tokens(self) -> dict[int, str]:
        """What is printed on each space: `.`, `H`, `()` or `(key)`."""
        return {
            geometry.space_at(side, r, c): token
            for side, printed in enumerate(self.sides)
            for r, row in enumerate(printed.grid)
            for c, token in enumerate(row)
        }

    @cached_property
    def boards(self) -> dict[str, int]:
        """For each token, the board of the spaces that show it."""
        boards: dict[str, int] = {}
        for side, printed in enumerate(self.sides):
            for r, row in enumerate(printed.grid):
                for space, token in enumerate(row, geometry.space_at(side, r, 0)):
                    boards[token] = boards.get(token, 0) | 1 << space
        return boards

    @cached_property
    def goals(self) -> tuple[Goal, ...]:
        """The sets in the order of their first spaces, followed by the shapes.

        The order depends only on the rules, and not on the names or on the order in the file.
        """
        sets = [
            Goal(icon.name, key, icon.large, icon.small, (self.boards[f"({key})"],))
            for key, icon in self.icons.items()
        ]
        shapes = [
            Goal(name, None, shape.large, shape.small, geometry.placements(shape.cells, self.size))
            for name, shape in self.shapes.items()
        ]
        sets.sort(key=lambda goal: goal.boards[0] & -goal.boards[0])
        shapes.sort(key=lambda goal: (goal.boards, goal.large, goal.small))
        return (*sets, *shapes)

    def as_data(self) -> dict[str, Any]:
        """Return the sheet as plain dicts and lists, with the keys of a sheet file."""
        return self.model_dump(mode="json", exclude_none=True)

    def board(self, start: str) -> int:
        """Return the spaces whose token begins with `start`. For example, "(" gives all bubbles."""
        return sum([board for token, board in self.boards.items() if token.startswith(start)])

    @field_validator("front", "back")
    @classmethod
    def _icons_in_any_case(cls, side: Side, info: ValidationInfo) -> Side:
        """Read `(A)` as `(a)`, unless two of the sheet's icon keys differ only in letter case."""
        known = [f"({key})" for key in info.data.get("icons", ())]
        folded = {token.casefold(): token for token in known}
        if len(folded) < len(known):
            return side
        grid = tuple(tuple(folded.get(t.casefold(), t) for t in row) for row in side.grid)
        return side.model_copy(update={"grid": grid})

    @model_validator(mode="after")
    def _check(self) -> Self:
        for faults in (self._icon_faults, self._grid_faults, self._goal_faults, self._dice_faults):
            for fault in faults():
                raise fault
        return self

    def _icon_faults(self) -> Iterator[FieldError]:
        if not 1 <= len(self.icons) <= MAX_ICONS:
            yield FieldError(f"needs 1 to {MAX_ICONS} icons, not {len(self.icons)}", "icons")
        for key in self.icons:
            if re.search(r"[\s(),]", key):
                yield FieldError("a key cannot hold spaces, commas or brackets", "icons", key)

    def _grid_faults(self) -> Iterator[FieldError]:
        n = self.size
        known = [PLAIN, HIVE, EMPTY_BUBBLE, *(f"({key})" for key in self.icons)]
        if not 2 <= n <= geometry.WIDTH:
            yield FieldError(f"needs 2 to {geometry.WIDTH} lines, not {n}", "front", "grid")
        for name, side in (("front", self.front), ("back", self.back)):
            if len(side.grid) != n:
                yield FieldError(f"has {len(side.grid)} lines, but the front {n}", name, "grid")
            for r, row in enumerate(side.grid):
                for token in (token for token in row if token not in known):
                    what = "undeclared icon" if token.startswith("(") else "unknown token"
                    cause = f"{what} {brief(token)} in row {r + 1}; {suggest(token, known)}"
                    yield FieldError(cause, name, "grid", r)
                if len(row) != n:
                    cause = f"row {r + 1} has {len(row)} spaces, but the grid has {n} rows"
                    yield FieldError(cause, name, "grid", r)
            for key, numbers in (("rows", side.rows), ("columns", side.columns)):
                if numbers is not None and sorted(numbers) != list(range(1, n + 1)):
                    yield FieldError(f"must be the numbers 1 to {n} in some order", name, key)
        for space in geometry.spaces_in(self.board(HIVE)):
            if self.tokens[geometry.behind(space, n)].startswith("("):
                back, r, c = geometry.position_of(space)
                cause = f"the beehive in row {r + 1}, column {c + 1} lies behind a bubble"
                yield FieldError(cause, "back" if back else "front", "grid", r)

    def _goal_faults(self) -> Iterator[FieldError]:
        for key in self.icons:
            if not self.board(f"({key})"):
                yield FieldError("this icon is on no space", "icons", key)
        if not 1 <= self.sets_to_end <= len(self.icons):
            cause = f"is {self.sets_to_end}, but must be from 1 to the {len(self.icons)} icons"
            yield FieldError(cause, "sets_to_end")
        if len(self.shapes) > MAX_SHAPES:
            yield FieldError(f"at most {MAX_SHAPES} shapes, not {len(self.shapes)}", "shapes")
        for name, shape in self.shapes.items():
            if not shape.cells:
                yield FieldError("the shape is empty", "shapes", name, "grid")
            if not geometry.placements(shape.cells, self.size):
                yield FieldError("the shape is too big to fit on a side", "shapes", name, "grid")
            if not geometry.connected(shape.cells):
                yield FieldError("the shape is in pieces", "shapes", name, "grid")

    def _dice_faults(self) -> Iterator[FieldError]:
        if len(self.dice) != DICE:
            yield FieldError(f"needs {DICE} dice, one a line, not {len(self.dice)}", "dice")
        for slot, die in enumerate(self.dice):
            for face in die:
                if not re.fullmatch(rf"[1-{self.size}?]x?", face):
                    cause = f"the face {brief(face)} must be 1 to {self.size} or ?, and perhaps x"
                    yield FieldError(cause, "dice", slot)
            if len(die) != FACES:
                yield FieldError(f"die {slot + 1} needs six faces, not {len(die)}", "dice", slot)
