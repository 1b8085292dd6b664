"""Convert pictures to pixels and files, with Matplotlib and without a display."""

import io
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path as MplPath
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from ..formats.errors import InputError
from ..formats.writing import write_atomically
from ..game.arrays import Ints
from .drawing import DASHES, Group, Label, Outline, Parts, Picture, svg

UNITS_PER_INCH = 101.6  # Four units to the millimetre in print.
PRINT_DPI = 300
_BUNDLED_FONT = "DejaVu Sans"
_CODES = {"M": MplPath.MOVETO, "L": MplPath.LINETO, "Q": MplPath.CURVE3, "C": MplPath.CURVE4}


def pixels(picture: Picture) -> Ints:
    """Return the picture as a uint8 array of shape (height, width, 3), with a pixel per unit."""
    renderer = RendererAgg(picture.width, picture.height, 72)
    _paint(renderer, picture.parts, Affine2D().scale(1, -1).translate(0, picture.height))
    return np.asarray(renderer.buffer_rgba())[..., :3].copy()


def save_picture(picture: Picture, path: Path) -> None:
    """Write a picture as an SVG, PNG or PDF file, as the extension of `path` says."""
    kind = path.suffix.lower()[1:]
    if kind not in ("svg", "png", "pdf"):
        raise InputError(f"{path}: a picture's name must end in .svg, .png or .pdf")
    write_atomically(path, svg(picture) if kind == "svg" else _printed(picture, kind))


def _printed(picture: Picture, kind: str) -> bytes:
    inches = picture.width / UNITS_PER_INCH, picture.height / UNITS_PER_INCH
    page, data = matplotlib.figure.Figure(figsize=inches), io.BytesIO()
    page.add_artist(_WholePage(picture))
    page.savefig(data, format=kind, dpi=PRINT_DPI, bbox_inches=page.bbox_inches)
    return data.getvalue()


class _WholePage(Artist):
    def __init__(self, picture: Picture) -> None:
        super().__init__()
        self.picture = picture

    def draw(self, renderer: Any) -> None:
        width, height, _, parts = self.picture
        to_unit_square = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        _paint(renderer, parts, Affine2D((to_unit_square + self.get_transform()).get_matrix()))


def _paint(renderer: Any, parts: Parts, place: Affine2D) -> None:
    for part in parts:
        if isinstance(part, Group):
            inner = _matrix(part.turn, part.scale, part.x, part.y)
            _paint(renderer, part.parts, Affine2D(place.get_matrix() @ inner))
        elif isinstance(part, Label):
            _draw(renderer, _lettering(part), Outline("", part.colour, None), place)
        else:
            _draw(renderer, _outline(part.path), part, place)


@lru_cache(maxsize=2048)
def _matrix(turn: float, scale: float, x: float, y: float) -> Ints:
    return Affine2D().rotate_deg(turn).scale(scale).translate(x, y).get_matrix()


def _draw(renderer: Any, outline: MplPath, style: Outline, place: Affine2D) -> None:
    points = style.width * np.hypot(*place.get_matrix()[0, :2]) / renderer.points_to_pixels(1)
    pen = renderer.new_gc()
    pen.set_snap(False)
    pen.set_capstyle("round")
    pen.set_alpha(style.opacity)
    pen.set_linewidth(points if style.stroke else 0)
    pen.set_foreground(style.stroke or "none")
    if style.dashed:
        pen.set_dashes(0, [points * length for length in DASHES])
    renderer.draw_path(pen, outline, place, style.fill and to_rgba(style.fill, style.opacity))
    pen.restore()


@lru_cache(maxsize=2048)
def _outline(path: str) -> MplPath:
    points, codes = [], []
    for verb, numbers in re.findall(r"([MLQCZ])([^MLQCZ]*)", path):
        pairs = np.array(numbers.split() or (0, 0), float).reshape(-1, 2)
        points.append(pairs)
        codes += [_CODES.get(verb, MplPath.CLOSEPOLY)] * len(pairs)
    return MplPath(np.concatenate(points), codes)


@lru_cache(maxsize=2048)
def _lettering(label: Label) -> MplPath:
    """Return the outlines of a label's letters. The text is never read as mathematics or TeX."""
    families = list(dict.fromkeys([_BUNDLED_FONT, *map(_family_with, label.text)]))
    font = font_manager.FontProperties(family=families, weight="bold" if label.bold else "normal")
    points, codes = text_to_path.get_text_path(font, label.text, ismath=False)
    points = np.reshape(points, (-1, 2)) * (1, -1) * label.size / text_to_path.FONT_SCALE
    shift = {"start": 0, "middle": 0.5, "end": 1}[label.anchor]
    inked = points[np.asarray(codes) != MplPath.CLOSEPOLY, 0]
    width = inked.max() + inked.min() if len(inked) else 0
    return MplPath(points + np.array([label.x - shift * width, label.y]), codes)


@lru_cache(maxsize=2048)
def _family_with(letter: str) -> str:
    """Return a font family that has this letter, and prefer Matplotlib's bundled font."""
    installed = font_manager.fontManager.ttflist
    for entry in sorted(installed, key=lambda entry: (entry.name != _BUNDLED_FONT, entry.name)):
        if entry.style != "normal" or entry.name.startswith(("Last Resort", ".")):
            continue
        try:
            if font_manager.get_font(entry.fname).get_char_index(ord(letter)):
                return entry.name
        except (OSError, RuntimeError):  # Matplotlib's list of fonts may be out of date.
            continue
    return _BUNDLED_FONT
