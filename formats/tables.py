"""Lay out a table of text for the terminal or for a notebook."""

import io
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

_UNLIMITED = 1_000_000  # So wide that rich never cuts or folds a long name.


class Table(NamedTuple):
    """A table of plain text, never read as markup.

    Attributes:
        title: A line above the table, or an empty string.
        header: The names of the columns. A table without a header has none.
        rows: The cells of each row. A table without rows is just its title.
        footnotes: Lines below the table.
    """

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    footnotes: Sequence[str] = ()

    def text(self) -> str:
        """Return the title and the table, with aligned columns."""
        import rich.console
        import rich.table
        import rich.text

        table = rich.table.Table.grid(padding=(0, 3, 0, 0))
        for row in filter(None, [self.header, *self.rows]):
            table.add_row(*map(rich.text.Text, row))
        out = io.StringIO()
        rich.console.Console(file=out, width=_UNLIMITED, force_jupyter=False).print(table)
        lines = [self.title, *out.getvalue().splitlines(), *self.footnotes]
        return "\n".join(line.rstrip() for line in lines if line.strip())

    def html(self) -> str:
        rows = [_row("th", self.header), *(_row("td", row) for row in self.rows)]
        table = f"<table>{''.join(rows)}</table>" if self.rows else ""
        table += "".join(f"<p>{escape(line)}</p>" for line in self.footnotes)
        return f"<p>{escape(self.title)}</p>{table}" if self.title else table


def _row(tag: str, cells: Sequence[str]) -> str:
    inner = "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>" if cells else ""
