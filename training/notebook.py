"""Embed a plot in a notebook's HTML."""

import base64
from html import escape


def html_image(png: bytes, description: str = "A plot of the results") -> str:
    """Return an `<img>` with the PNG inlined, so that a saved notebook keeps it."""
    data = base64.b64encode(png).decode()
    return f'<img alt="{escape(description)}" width="700" src="data:image/png;base64,{data}">'
