"""This module prints tables in the terminal."""

from collections.abc import Sequence

from ..formats.tables import Table


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print the header and the rows in aligned columns."""
    print(Table("", header, rows).text())
