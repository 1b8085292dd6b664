"""This module reads grids and dice as people type them, in a block of text or in a list."""

import re
import unicodedata
from typing import Any

from ...formats.documents import TextError
from ...formats.errors import brief
from ...formats.schema import FieldError

# This matches `grid:` or `dice:`, and all the lines below it that are blank or indented further.
_BLOCK = re.compile(
    r"^( *)(grid|dice): *(?:[|>][+-]?)? *(?:#.*)?((?:\n(?:\1 +\S.*| *$))+)", re.MULTILINE
)
# This matches `shapes:`, and the lines below it that are indented further, blank or comments.
_SHAPES = re.compile(r"^( *)shapes:.*(?:\n(?:\1 .*| *#.*| *$))*", re.MULTILINE)
# This matches `grid:`, the rest of its line, the rows below it, and the line after those rows.
_GRID = re.compile(
    r"""^( *)["']?grid["']? *:[ |>+-]*(?P<beside>.*)"""
    r"(?P<rows>(?:\n(?:\1[ -].*| *$))*)(?=\n(?P<after>.*)|)",
    re.MULTILINE,
)
# This matches a row of a shape, which has up to five signs.
_ROW = re.compile(r"^ *[.#](?:[ ,]*[.#]){0,4}[ ,]*$", re.MULTILINE)
_LISTED_ROW = re.compile(r"^( *- )( *[.#].*)$", re.MULTILINE)
# This matches a shape's row that has a comment. The comment must follow two spaces, unless the
# row itself has no spaces between its signs.
_COMMENTED_ROW = re.compile(r"( *[.#]{2,}|[.#, ]*[.#] ) +#+ *[^.#, ].+")


def protect_grids(text: str) -> str:
    """Rewrite the parts of a sheet file that YAML would misread, without moving any line.

    YAML would join the lines of a block that lacks the `|`, stop at uneven indentation, and read
    the `#` in a shape's row such as `- . # .` as the start of a comment.
    """

    def as_block(match: re.Match[str]) -> str:
        indent, key, lines = match[1], match[2], [line.strip() for line in match[3].split("\n")]
        if not any(lines) or any(line.startswith(("-", "[", "'", '"', "*", "&")) for line in lines):
            return match[0]
        return f"{indent}{key}: |1{match[3]}"  # The `1` makes YAML keep each line's indentation.

    def quote_rows(grid: re.Match[str]) -> str:
        return _LISTED_ROW.sub(lambda m: "{}'{}'".format(m[1], m[2].replace("'", "''")), grid[0])

    for shapes in _SHAPES.finditer(text):
        for grid in _GRID.finditer(text, *shapes.span()):
            _refuse_stray_rows(grid)
    return _GRID.sub(quote_rows, _BLOCK.sub(as_block, text))


def _refuse_stray_rows(grid: re.Match[str]) -> None:
    """Refuse a shape's row that stands where YAML would drop it as a comment."""
    beside, rows, after = grid["beside"], grid["rows"], grid["after"] or ""
    if _ROW.match(beside) and (rows.strip() or " #" in f" {beside}"):
        raise TextError("start a shape's rows on the line below `grid: |`", grid.start())
    if _LISTED_ROW.search(rows) and (row := _ROW.search(rows)):
        raise TextError("this row of a shape needs a dash too", grid.start("rows") + row.start())
    if _ROW.match(after) and grid[0].rpartition("\n")[2].strip():
        cause = "if this is a row of the shape, indent it further than `grid:`; if not, remove it"
        raise TextError(cause, grid.start("after"))


def split_lines(grid: Any) -> Any:
    return list(filter(None, map(str.strip, grid.split("\n")))) if isinstance(grid, str) else grid


def split_shape(grid: Any) -> Any:
    """Return the rows of a shape without their comments.

    A drawing in which blanks might stand for empty spaces is refused, because it could be misread.
    """
    lines = list(filter(str.strip, grid.split("\n"))) if isinstance(grid, str) else grid
    if not isinstance(lines, list | tuple):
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
    """Split a shape's row into its `#` and `.` signs, whether or not spaces separate them."""
    return list("".join(_as_text(line).split()))


def _as_text(line: Any) -> str:
    if isinstance(line, list | tuple) and all(isinstance(item, str | int) for item in line):
        line = " ".join(map(str, line))
    if not isinstance(line, str):
        raise ValueError(f"must be a line of tokens with spaces between, not {brief(line)}")
    return unicodedata.normalize("NFC", line).replace(",", " ")
