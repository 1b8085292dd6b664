"""The command `play`, which serves the browser game on this computer."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from ..options import Code


def command(
    port: Annotated[int, typer.Option(help="Listen on this port. 0 takes any free port.")] = 8000,
    sheet: Annotated[
        list[str] | None,
        typer.Option(help="Add a sheet file, or a generated sheet such as level1@17."),
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CHECKPOINT", help="Add a checkpoint, a run folder or module:attribute."
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Make the dice repeatable.")] = None,
    code: Code = None,
) -> None:
    """Play against the agents in your browser, and review games."""
    from ..web.lobby import Lobby
    from ..web.serving import address, listen, warm_up, web_server

    with listen(port) as listener:
        lobby = Lobby(sheet or (), agent or (), code or (), seed)
        typer.echo("Getting the agents ready. The first time, this takes a minute.", err=True)
        warm_up(lobby)
        typer.echo(f"Open {address(listener)} to play. Ctrl-C stops it.")
        # After it has shut down, the server passes Ctrl-C on to this handler.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            web_server(lobby).run([listener])
