"""Vector pictures as plain data, and their conversion to SVG.

`painting` converts the same data to pixels and PDF. The x axis points right, and the y axis down. A
path is a string of SVG path data that uses only the absolute commands M, L, Q, C and Z.
"""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from html import escape
from itertools import accumulate
from typing import Literal, NamedTuple

INK = "#26324a"
FONTS = "DejaVu Sans, Verdana, sans-serif"
DASHES = (2.0, 2.2)  # The lengths of a dash and a gap, in stroke widths.
_ARC = 0.5523  # The distance of a quarter circle's Bezier control points from its ends, in radii.


class Outline(NamedTuple):
    """A path with a fill colour and a stroke, either of which may be None."""

    path: str
    fill: str | None = None
    stroke: str | None = INK
    width: float = 4
    opacity: float = 1
    dashed: bool = False


class Label(NamedTuple):
    """One line of text, with its baseline at `y`."""

    text: str
    x: float
    y: float
    size: float
    anchor: Literal["start", "middle", "end"] = "start"
    colour: str = INK
    bold: bool = False


class Group(NamedTuple):
    """Parts turned clockwise by `turn` degrees, then scaled, and then moved."""

    parts: "Parts"
    x: float = 0
    y: float = 0
    scale: float = 1
    turn: float = 0


Part = Outline | Label | Group
Parts = tuple[Part, ...]


class Picture(NamedTuple):
    width: int
    height: int
    title: str
    parts: Parts


def polygon(*xy: float) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in zip(xy[::2], xy[1::2], strict=True)) + "Z"


def star(points: int, outer: float, inner: float) -> str:
    """Return the path of a star centred on the origin, with one point upward."""
    corners: list[float] = []
    for index in range(2 * points):
        radius, angle = inner if index % 2 else outer, math.pi * index / points
        corners += radius * math.sin(angle), -radius * math.cos(angle)
    return polygon(*corners)


@lru_cache(maxsize=1024)
def box(x: float, y: float, width: float, height: float, radius: float) -> str:
    """Return the path of a rectangle with rounded corners."""
    right, low, near = x + width, y + height, radius * (1 - _ARC)
    steps = (
        ("M", x + radius, y),
        ("L", right - radius, y),
        ("C", right - near, y, right, y + near, right, y + radius),
        ("L", right, low - radius),
        ("C", right, low - near, right - near, low, right - radius, low),
        ("L", x + radius, low),
        ("C", x + near, low, x, low - near, x, low - radius),
        ("L", x, y + radius),
        ("C", x, y + near, x + near, y, x + radius, y),
    )
    return "".join(verb + " ".join(f"{round(n, 1):g}" for n in xy) for verb, *xy in steps) + "Z"


def circle(x: float, y: float, radius: float) -> str:
    return box(x - radius, y - radius, 2 * radius, 2 * radius, radius)


def around(count: int, *parts: Part, first: float = 0) -> Parts:
    """Return `count` copies of some parts, turned at even angles about the origin."""
    return tuple(Group(parts, turn=first + 360 * index / count) for index in range(count))


def fitted(text: str, x: float, y: float, size: float, room: float) -> Label:
    """Return a bold label for a user's text, which fits in the width `room` in any likely font.

    Text that is too wide is first made a little smaller, and then cut off with an ellipsis.
    """
    ends = list(accumulate(map(_advance, text)))
    if size * ends[-1] > room:
        size = max(room / ends[-1], 0.75 * size)
    fits = sum(size * end <= room + 1e-6 for end in ends)
    cut = text if fits == len(text) else text[: max(fits - 1, 1)].rstrip() + "…"
    return Label(cut, x, y, size, bold=True)


def _advance(letter: str) -> float:
    """Return a generous estimate of a letter's width, as a multiple of the font size."""
    if unicodedata.category(letter) in ("Mn", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw@%ЖШЩЮжшщю":
        return 1.1
    return 0.42 if letter in " ,.:'fijlrt" else 0.82 if letter.isupper() else 0.7


def svg(picture: Picture) -> str:
    width, height, title, parts = picture
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{_text(title)}" '
        f'font-family="{FONTS}" stroke-linecap="round" stroke-linejoin="round">'
        f"{_elements(parts)}</svg>"
    )


def _elements(parts: Iterable[Part]) -> str:
    return "".join(map(_element, parts))


def _element(part: Part) -> str:
    if isinstance(part, Group):
        moved = f"translate({part.x:g} {part.y:g}) scale({part.scale:g}) rotate({part.turn:g})"
        return f'<g transform="{moved}">{_elements(part.parts)}</g>'
    if isinstance(part, Label):
        weight = ' font-weight="bold"' * part.bold
        return (
            f'<text x="{part.x:g}" y="{part.y:g}" font-size="{part.size:g}" fill="{part.colour}" '
            f'text-anchor="{part.anchor}"{weight}>{_text(part.text)}</text>'
        )
    return _path(part)


@lru_cache(maxsize=1024)
def _path(part: Outline) -> str:
    style = f'fill="{part.fill or "none"}"'
    if part.stroke:
        style += f' stroke="{part.stroke}" stroke-width="{part.width:g}"'
    if part.dashed:
        dash, gap = (part.width * length for length in DASHES)
        style += f' stroke-dasharray="{dash:g} {gap:g}"'
    if part.opacity < 1:
        style += f' opacity="{part.opacity:g}"'
    return f'<path d="{part.path}" {style}/>'


def _text(text: str) -> str:
    """Escape text for XML, and replace the two characters that XML cannot hold."""
    return escape(re.sub("[\ufffe\uffff]", "\ufffd", text))
