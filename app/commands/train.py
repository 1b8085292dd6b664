"""The command `echt-spitze train`."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ..options import (
    Code,
    Out,
    Overrides,
    refuse_keys_as_options,
    reporting_a_stop,
    sorted_for_resume,
)

# Unknown options become arguments, so that `refuse_keys_as_options` can explain them.
CONTEXT = {"ignore_unknown_options": True}


def command(
    config: Annotated[
        str | None, typer.Argument(help="A shipped config such as quick, or a YAML file.")
    ] = None,
    overrides: Overrides = None,
    out: Out = None,
    resume: Annotated[
        Path | None, typer.Option(help="Resume the run in this folder; steps=N extends it.")
    ] = None,
    code: Code = None,
) -> None:
    """Train an agent."""
    refuse_keys_as_options([config, *(overrides or ())], in_env=("sheet", "players", "reward"))
    with _importing():
        from ..first_start import compiling_ahead

    config, overrides = sorted_for_resume(config, overrides, resume)
    with compiling_ahead(), reporting_a_stop():
        with _importing():  # The other core compiles while PyTorch is being imported.
            import matplotlib.figure  # noqa: F401  # Every run needs it later.

            from ...training import train

        result = train(config, overrides, out=out, resume=resume, code=code or ())
    print(f"Trained for {result.steps:,} steps in {result.seconds:.0f} s; see {result.folder}")


@contextmanager
def _importing() -> Iterator[None]:
    """Keep the garbage collector from searching imported modules, now and when Python exits."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
