"""The command `tune`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ...formats.advice import shell_command
from ..options import Code, Out, refuse_keys_as_options, reporting_a_stop, sorted_for_resume

CONTEXT = {"ignore_unknown_options": True}  # `refuse_keys_as_options` explains unknown options.


def command(
    file: Annotated[
        str | None, typer.Argument(help="A tuning file, or a shipped search such as ppo-v1.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="Such as trials=40 or overrides.steps=1e5."),
    ] = None,
    out: Out = None,
    resume: Annotated[Path | None, typer.Option(help="Resume the search in this folder.")] = None,
    code: Code = None,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Start again if the config or the code has changed.")
    ] = False,
) -> None:
    """Search for the settings that score best on validation games, and write the best config."""
    refuse_keys_as_options([file, *(overrides or ())])
    from ...training import tune

    file, overrides = sorted_for_resume(file, overrides, resume)
    with reporting_a_stop():
        result = tune(file, overrides, out=out, resume=resume, code=code or (), rerun=rerun)
    print(result)
    allowed = [word for name in code or () for word in ("--code", name)]
    print(f"Train the best with: {shell_command('echt-spitze', 'train', result.best, *allowed)}")
    if failed := sum(row["status"] == "failed" for row in result.trials):
        print(f"{failed} of the trials failed; trials.csv says why", file=sys.stderr)
