from typing import Annotated

import typer

from ..options import SHEET_HELP, Json, print_json


def command(sheet: Annotated[str, typer.Argument(help=SHEET_HELP)], as_json: Json = False) -> None:
    """Check a sheet and show it, with what lies behind each bubble."""
    from ...envs.sheet import load_sheet
    from ...envs.text import sheet_text

    checked = load_sheet(sheet)
    if as_json:
        print_json(checked.model_dump(mode="json", exclude_none=True))
    else:
        print(sheet_text(checked))
