"""The command `eval`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from ..options import (
    AGENT_HELP,
    Code,
    Illegal,
    Json,
    Players,
    Sample,
    Seed,
    Sheets,
    Threads,
    count,
    one_or_pool,
    print_json,
)


def command(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    opponent: Annotated[
        str | None, typer.Argument(help="The agent in the other seats. The default is greedy.")
    ] = None,
    sheet: Sheets = None,
    players: Players = None,
    games: Annotated[
        int,
        typer.Option(parser=count, help="Games to play, rounded up to a multiple of the players."),
    ] = 4000,
    seed: Seed = 0,
    sample: Sample = False,
    adjust: Annotated[
        bool, typer.Option("--adjust", help="Take the luck of the dice out of the results.")
    ] = False,
    values: Annotated[
        str | None,
        typer.Option(metavar="CHECKPOINT", help="Measure the luck by this td run's values."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a row for each game.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save each game, for `play` to open.")
    ] = None,
    regret: Annotated[
        bool,
        typer.Option(
            "--regret", help="Compare each move with perfect play, even on a pool or a large sheet."
        ),
    ] = False,
    illegal: Illegal = "raise",
    threads: Threads = None,
    code: Code = None,
    as_json: Json = False,
) -> None:
    """Measure an agent with 95% intervals, by playing the same dice in every seat."""
    from ...evaluation import evaluate

    with redirect_stdout(sys.stderr):  # A user's agent may print, which would break the JSON.
        result = evaluate(
            agent,
            opponent,
            sheet=one_or_pool(sheet),
            players=players,
            games=games,
            seed=seed,
            sample=sample,
            adjust=adjust,
            values=values,
            csv=csv,
            record=record,
            regret=regret,
            illegal=illegal,
            threads=threads,
            code=code or (),
        )
    if as_json:
        print_json(result.as_dict())
    else:
        print(result)
