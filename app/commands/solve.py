"""The command `solve`, which finds the exact optimum of a sheet."""

from typing import Annotated

import typer

from ..options import Json, Threads, print_json


def command(
    sheet: Annotated[
        str, typer.Argument(help="The sheet: mini, one such as mini@17, or a file up to 4 x 4.")
    ],
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Print the best possible expected solo score. A long solve first says its time and memory."""
    from ...agents import solve

    value = solve(sheet, threads=threads)
    if as_json:
        print_json({"value": value})
    else:
        print(f"{value:.6f}")
