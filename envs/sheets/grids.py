"""Grids and dice as people type them: lines of tokens, in a block of text or in a list."""

import re
import unicodedata
from typing import Any

from ...formats.errors import brief

# `grid:` or `dice:`, and all the lines below it that are blank or indented further.
_BLOCK = re.compile(
    r"^( *)(grid|dice): *(?:[|>][+-]?)? *(?:#.*)?((?:\n(?:\1 +\S.*| *$))+)", re.MULTILINE
)
_SHAPE_ROW = re.compile(r"^( *- +)([.#][.# ]*)$", re.MULTILINE)


def protect_grids(text: str) -> str:
    """Rewrite what YAML would misread in a sheet, keeping every line where it is.

    It would join a block's lines without the `|`, stop at uneven indentation, and cut a shape's
    row such as `- . # .` at the `#`.
    """

    def as_block(match: re.Match[str]) -> str:
        indent, key, lines = match[1], match[2], [line.strip() for line in match[3].split("\n")]
        if not any(lines) or any(line.startswith(("-", "[", "'", '"', "*", "&")) for line in lines):
            return match[0]
        return f"{indent}{key}: |" + "".join(f"\n{indent}  {line}" for line in lines[1:])

    return _SHAPE_ROW.sub(r'\1"\2"', _BLOCK.sub(as_block, text))


def split_lines(grid: Any) -> Any:
    return [line for line in grid.split("\n") if line.strip()] if isinstance(grid, str) else grid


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
