"""Builds the HTML with which a notebook shows our results."""

import base64
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any


def html_table(rows: Iterable[Mapping[str, Any]]) -> str:
    """Return the rows as an HTML table, with a column for every key. All text is escaped."""
    rows = list(rows)
    columns = list({key: None for row in rows for key in row})
    lines = ["".join(f"<th>{escape(column)}</th>" for column in columns)]
    lines += ["".join(f"<td>{_cell(row.get(key))}</td>" for key in columns) for row in rows]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def html_image(png: bytes, description: str = "A plot of the results") -> str:
    """Return an HTML image that holds the picture itself, so that a saved notebook keeps it."""
    data = base64.b64encode(png).decode()
    return f'<img alt="{escape(description)}" width="700" src="data:image/png;base64,{data}">'


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else escape(str(value))
