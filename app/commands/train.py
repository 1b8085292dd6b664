from pathlib import Path
from typing import Annotated

import typer

from ..options import Code, Out, Overrides, reporting_a_stop


def command(
    config: Annotated[
        str | None, typer.Argument(help="quick, ppo, td, another shipped name, or a YAML file.")
    ] = None,
    overrides: Overrides = None,
    out: Out = None,
    resume: Annotated[Path | None, typer.Option(help="Carry on the run in this folder.")] = None,
    code: Code = None,
) -> None:
    """Train an agent."""
    from ...training import train

    with reporting_a_stop():
        result = train(config, overrides or (), out=out, resume=resume, code=code or ())
    print(f"Trained for {result.steps:,} steps in {result.seconds:.0f} s; see {result.folder}")
