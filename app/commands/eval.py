import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..options import (
    AGENT_HELP,
    Code,
    Json,
    Players,
    Sample,
    Seed,
    Sheet,
    Threads,
    count,
    print_json,
)

if TYPE_CHECKING:
    from ...evaluation import Estimate, Evaluation

_FORMS = {"score": ".2f", "margin": "+.2f", "win_rate": ".1%"}


def command(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    opponent: Annotated[
        str | None, typer.Argument(help="Plays the other seats. By default, greedy.")
    ] = None,
    sheet: Sheet = None,
    players: Players = None,
    games: Annotated[int, typer.Option(parser=count, help="Rounded up to whole deals.")] = 4000,
    seed: Seed = 0,
    sample: Sample = False,
    adjust: Annotated[
        bool, typer.Option("--adjust", help="Take the luck of the dice out of the results.")
    ] = False,
    values: Annotated[
        str | None,
        typer.Option(metavar="CHECKPOINT", help="Adjust by this td run's values, not by best's."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write one row a game.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also save each game, for `play` to open.")
    ] = None,
    regret: Annotated[
        bool, typer.Option("--regret", help="On a pool too, compare each move with perfect play.")
    ] = False,
    illegal: Annotated[
        str, typer.Option(help="raise, or replace your agent's illegal moves and count them.")
    ] = "raise",
    threads: Threads = None,
    code: Code = None,
    as_json: Json = False,
) -> None:
    """Measure an agent: the same deals in every seat, with 95% intervals."""
    from ...evaluation import evaluate

    with redirect_stdout(sys.stderr):  # a user's agent may print
        result = evaluate(
            agent,
            opponent,
            sheet=sheet,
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
        print("\n".join(_lines(result)))


def _lines(result: "Evaluation") -> list[str]:
    against = f"against {result.opponent}, {result.players} players" if result.opponent else "solo"
    lines = [f"{result.agent} {against}, on {result.sheet}: {result.games:,} games"]
    lines += _line("score", result.score) + _line("margin", result.margin)
    lines += _line("win_rate", result.win_rate)
    if illegal := result.illegal:
        moves = f"{illegal.replaced:,} of its {illegal.moves:,} moves ({illegal.share:.1%})"
        lines.append(f"{moves} were illegal, and replaced by random legal ones.")
    if luck := result.adjustment:
        lines.append(
            f"Adjusted for luck by the values of {luck.values}, "
            f"fitted on {luck.fitting_games:,} other games. Without that:"
        )
        for name, metric in luck.figures.items():
            gain = f"   needs {metric.gain:,.1f} times the games" if metric.gain else ""
            lines.append(_line(name, metric.plain)[0] + gain)
    if regret := result.perfect_play:
        lines.append(f"Against perfect play, which averages {regret.optimum:.6f}:")
        lines += _line("share", regret.share_of_optimum, ".3%")
        lines += _line("given away", regret.given_away, ".4f")
        for name, points in regret.by_decision.items():
            lines += _line("  " + name, points, ".4f")
    elif result.optimum:
        share = result.score.mean / result.optimum
        lines.append(f"That is {share:.1%} of perfect play, which averages {result.optimum:.2f}.")
    return lines


def _line(label: str, estimate: "Estimate | None", form: str | None = None) -> list[str]:
    if estimate is None:
        return []
    (mean, low, high), form = estimate, form or _FORMS[label]
    interval = (
        "too few deals for an interval" if low is None else f"95%: {low:{form}} to {high:{form}}"
    )
    return [f"  {label.replace('_', ' '):<13}{format(mean, form):>8}   ({interval})"]
