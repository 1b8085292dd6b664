"""Tables for the terminal."""

from collections.abc import Sequence

from rich.cells import cell_len


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print aligned columns. Rich's own tables would cut or fold a long name."""
    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(line, widths, strict=True))
        print("   ".join(cells).rstrip())
