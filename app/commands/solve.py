from typing import Annotated

import typer

from ..options import Json, print_json


def command(
    sheet: Annotated[
        str,
        typer.Argument(
            help="mini, one of its family such as mini@17, or a sheet file up to 3 x 3."
        ),
    ],
    as_json: Json = False,
) -> None:
    """Print the best possible expected solo score."""
    from ...agents import solve

    value = solve(sheet)
    if as_json:
        print_json({"value": value})
    else:
        print(f"{value:.6f}")
