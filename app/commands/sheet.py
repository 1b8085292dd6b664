"""The command `sheet`, which checks, shows and saves a sheet."""

from pathlib import Path
from typing import Annotated

import typer

from ..options import SHEET_HELP, Json, print_json


def command(
    sheet: Annotated[str, typer.Argument(help=SHEET_HELP)],
    picture: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also draw a blank sheet to print: .pdf, .png or .svg."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write it as a sheet file, in YAML.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check a sheet and show it, with what lies behind each bubble."""
    from ...display.text import sheet_text
    from ...formats.paths import user_path
    from ...game.sheets.loading import load_sheet

    checked = load_sheet(sheet)
    if save is not None:
        from ...game.sheets.writing import save_sheet

        save_sheet(checked, user_path(save))
    if picture is not None:
        from ...display.painting import save_picture
        from ...display.pictures import sheet_picture

        save_picture(sheet_picture(checked), user_path(picture))
    if as_json:
        print_json(checked.as_data())
    else:
        print(sheet_text(checked))
