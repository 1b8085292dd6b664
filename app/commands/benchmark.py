"""The command `benchmark`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..options import Code, Out, refuse_keys_as_options, reporting_a_stop, sorted_for_resume

CONTEXT = {"ignore_unknown_options": True}  # `refuse_keys_as_options` explains unknown options.


def command(
    config: Annotated[
        str | None,
        typer.Argument(help="smoke, standard, unseen-smoke, unseen-100k, unseen, or a YAML file."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="Such as seeds=10 or scheduler=tcp://..."),
    ] = None,
    out: Out = None,
    resume: Annotated[
        Path | None, typer.Option(help="Resume the benchmark in this folder.")
    ] = None,
    code: Code = None,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Run again the entries whose config or code changed.")
    ] = False,
) -> None:
    """Compare algorithms at an equal budget, and write a report."""
    refuse_keys_as_options([config, *(overrides or ())])
    from ...training import benchmark

    config, overrides = sorted_for_resume(config, overrides, resume)
    with reporting_a_stop():
        result = benchmark(config, overrides, out=out, resume=resume, code=code or (), rerun=rerun)
    print(result)
    if result.failures:
        print(f"{len(result.failures)} failed; the report says why", file=sys.stderr)
        raise typer.Exit(1)
