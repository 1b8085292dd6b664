"""The command `tournament`, which rates several agents."""

import sys
from contextlib import redirect_stdout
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
    agents: Annotated[list[str], typer.Argument(help=f"Two or more agents. {AGENT_HELP}")],
    sheet: Sheets = None,
    players: Players = None,
    games: Annotated[
        int, typer.Option(parser=count, help="The number of games in each match.")
    ] = 1000,
    seed: Seed = 0,
    sample: Sample = False,
    illegal: Illegal = "raise",
    threads: Threads = None,
    code: Code = None,
    as_json: Json = False,
) -> None:
    """Rate agents against each other, in a round robin with the same dice in every match."""
    from ...evaluation import tournament
    from ...evaluation.results import pairs_table

    with redirect_stdout(sys.stderr):  # A user's agent may print, which would break the JSON.
        result = tournament(
            agents,
            sheet=one_or_pool(sheet),
            players=players,
            games=games,
            seed=seed,
            sample=sample,
            illegal=illegal,
            threads=threads,
            code=code or (),
        )
    if as_json:
        print_json(result.as_dict())
    else:
        print(result, pairs_table(result.pairs).text(), sep="\n\n")
