import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from ..options import AGENT_HELP, Code, Json, Sample, Seed, Sheet, Threads, count, print_json
from ..tables import print_table

if TYPE_CHECKING:
    from ...evaluation import Tournament


def command(
    agents: Annotated[list[str], typer.Argument(help=f"Two or more of: {AGENT_HELP}")],
    sheet: Sheet = None,
    players: Annotated[
        int | None,
        typer.Option(
            help="1 to 4; solo compares scores on the same deals. A checkpoint supplies its own."
        ),
    ] = None,
    games: Annotated[
        int, typer.Option(parser=count, help="In each match; rounded up to whole deals.")
    ] = 1000,
    seed: Seed = 0,
    sample: Sample = False,
    threads: Threads = None,
    code: Code = None,
    as_json: Json = False,
) -> None:
    """Rate agents against each other, in a round robin on shared deals."""
    from ...evaluation import tournament

    with redirect_stdout(sys.stderr):  # a user's agent may print
        result = tournament(
            agents,
            sheet=sheet,
            players=players,
            games=games,
            seed=seed,
            sample=sample,
            threads=threads,
            code=code or (),
        )
    if as_json:
        print_json(result.as_dict())
    else:
        _show(result)


def _show(result: "Tournament") -> None:
    seats = "solo" if result.scores else f"{result.players} players"
    print(f"{result.sheet}, {seats}: {result.games:,} games a match\n")
    headings = ["agent", "rating (95%)", *(["score (95%)"] if result.scores else [])]
    ratings = [
        [name, rating.text("+.0f"), *([result.scores[name].text()] if result.scores else [])]
        for name, rating in result.ratings.items()
    ]
    print_table(headings, ratings)
    print()
    pairs = [
        [p.agent, p.opponent, p.win_rate.text(".1%"), p.margin.text("+.2f")] for p in result.pairs
    ]
    print_table(["agent", "against", "win rate (95%)", "margin (95%)"], pairs)
