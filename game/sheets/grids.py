"""Read grids and dice as people type them, in a block of text or in a list."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, TypeGuard

from ...formats.errors import brief
from ...formats.schema import FieldError

# A shape's row with a comment, which must follow two spaces unless the row has none between its
# signs.
_COMMENTED_ROW = re.compile(r"( *[.#]{2,}|[.#, ]*[.#] ) +#+ *[^.#, ].+")


def is_list_like(value: object) -> TypeGuard[Sequence[Any]]:
    """Return whether `value` is a sequence other than text, such as a list of OmegaConf's."""
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def split_lines(grid: Any) -> Any:
    return list(filter(None, map(str.strip, grid.split("\n")))) if isinstance(grid, str) else grid


def split_shape(grid: Any) -> Any:
    """Return the rows of a shape without their comments.

    A drawing in which blanks might stand for empty spaces is refused, because it could be misread.
    """
    lines = list(filter(str.strip, grid.split("\n"))) if isinstance(grid, str) else grid
    if not is_list_like(lines):
        return grid
    rows = [_as_text(line).expandtabs() for line in lines]
    rows = [match[1] if (match := _COMMENTED_ROW.fullmatch(row)) else row for row in rows]
    columns = [[sign.start() for sign in re.finditer(r"\S", row)] for row in rows]
    has_every_dot = len(set(map(len, columns))) == 1 and "." in "".join(rows)
    widest = max(columns, key=len, default=[])
    for index, row in enumerate(rows):
        if other := re.search(r"[^.#\s]", row):
            cause = f"a shape has only # and ., not {brief(other[0])}; a comment needs two spaces"
            raise FieldError(f"{cause} before its #", index)
    for index, own in enumerate(columns):
        if own != widest[: len(own)] and not has_every_dot:
            cause = "this row does not line up with the others; type a dot for each empty space"
            raise FieldError(cause, index)
    return rows


def split_tokens(line: Any) -> list[str]:
    """Split a line at spaces and commas, and drop any comment. `( a )` counts as one token."""
    text = re.sub(r"\(\s*([^\s()]*)\s*\)", r" (\1) ", _as_text(line))
    return re.split(r"\s#", text)[0].split()


def split_cells(line: Any) -> list[str]:
    """Split a shape's row into its `#` and `.` signs, ignoring spaces."""
    return list("".join(_as_text(line).split()))


def _as_text(line: Any) -> str:
    if is_list_like(line) and all(isinstance(item, str | int) for item in line):
        line = " ".join(map(str, line))
    if not isinstance(line, str):
        raise ValueError(f"must be a line of tokens with spaces between, not {brief(line)}")
    return unicodedata.normalize("NFC", line).replace(",", " ")
