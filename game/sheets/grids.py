"""Grids and dice as people type them: lines of tokens, in a block of text or in a list."""

import re
import unicodedata
from typing import Any

from ...formats.documents import TextError
from ...formats.errors import brief
from ...formats.schema import FieldError

# `grid:` or `dice:`, and all the lines below it that are blank or indented further.
_BLOCK = re.compile(
    r"^( *)(grid|dice): *(?:[|>][+-]?)? *(?:#.*)?((?:\n(?:\1 +\S.*| *$))+)", re.MULTILINE
)
# `shapes:`, and the lines below it that are indented further, blank or comments.
_SHAPES = re.compile(r"^( *)shapes:.*(?:\n(?:\1 .*| *#.*| *$))*", re.MULTILINE)
# `grid:`, what stands beside it, the lines of its block or list, and the line that follows those.
_GRID = re.compile(
    r"""^( *)["']?grid["']? *:[ |>+-]*(?P<beside>.*)"""
    r"(?P<rows>(?:\n(?:\1[ -].*| *$))*)(?=\n(?P<after>.*)|)",
    re.MULTILINE,
)
_ROW = re.compile(r"^ *[.#](?:[ ,]*[.#]){0,4}[ ,]*$", re.MULTILINE)  # of a shape: up to five signs
_LISTED_ROW = re.compile(r"^( *- )( *[.#].*)$", re.MULTILINE)
# A shape's row with a comment, which starts after two spaces or after a row typed without any.
_COMMENTED_ROW = re.compile(r"( *[.#]{2,}|[.#, ]*[.#] ) +#+ *[^.#, ].+")


def protect_grids(text: str) -> str:
    """Rewrite what YAML would misread in a sheet, keeping every line where it is.

    It would join a block's lines without the `|`, stop at uneven indentation, and cut a shape's
    row such as `- . # .` at the `#`.
    """

    def as_block(match: re.Match[str]) -> str:
        indent, key, lines = match[1], match[2], [line.strip() for line in match[3].split("\n")]
        if not any(lines) or any(line.startswith(("-", "[", "'", '"', "*", "&")) for line in lines):
            return match[0]
        return f"{indent}{key}: |1{match[3]}"  # `1` keeps each line's own indentation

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
    """A shape's rows, without comments. It refuses a drawing in which blanks may stand for dots."""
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
    """Split at spaces and commas, up to a comment. `( a )` is one token."""
    text = re.sub(r"\(\s*([^\s()]*)\s*\)", r" (\1) ", _as_text(line))
    return re.split(r"\s#", text)[0].split()


def split_cells(line: Any) -> list[str]:
    """A shape's row, with or without spaces between its signs."""
    return list("".join(_as_text(line).split()))


def _as_text(line: Any) -> str:
    if isinstance(line, list | tuple) and all(isinstance(item, str | int) for item in line):
        line = " ".join(map(str, line))
    if not isinstance(line, str):
        raise ValueError(f"must be a line of tokens with spaces between, not {brief(line)}")
    return unicodedata.normalize("NFC", line).replace(",", " ")
