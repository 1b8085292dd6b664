"""Repair the grids of a sheet file, which YAML would misread."""

import re

from ...formats.yaml_repairs import TextError

# `grid:` or `dice:`, and all the lines below it that are blank or indented further.
_BLOCK = re.compile(
    r"^( *)(grid|dice): *(?:[|>][+-]?)? *(?:#.*)?((?:\n(?:\1 +\S.*| *$))+)", re.MULTILINE
)
# `shapes:`, and the lines below it that are indented further, blank or comments.
_SHAPES = re.compile(r"^( *)shapes:.*(?:\n(?:\1 .*| *#.*| *$))*", re.MULTILINE)
# `grid:`, the rest of its line, the rows below it, and the line after those rows.
_GRID = re.compile(
    r"""^( *)["']?grid["']? *:[ |>+-]*(?P<beside>.*)"""
    r"(?P<rows>(?:\n(?:\1[ -].*| *$))*)(?=\n(?P<after>.*)|)",
    re.MULTILINE,
)
# A row of a shape, which has up to five signs.
_ROW = re.compile(r"^ *[.#](?:[ ,]*[.#]){0,4}[ ,]*$", re.MULTILINE)
_LISTED_ROW = re.compile(r"^( *- )( *[.#].*)$", re.MULTILINE)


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
