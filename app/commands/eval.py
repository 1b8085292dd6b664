import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from ..options import Code, Json, Players, Seed, Sheet, print_json

if TYPE_CHECKING:
    from ...evaluation import Estimate, Evaluation

AGENT_HELP = "random, greedy, ppo, best, optimal, a checkpoint, a run folder or module:attribute."


def command(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    opponent: Annotated[str, typer.Argument(help="Plays the other seats.")] = "greedy",
    sheet: Sheet = None,
    players: Players = None,
    games: Annotated[int, typer.Option(help="Rounded up to whole deals.")] = 4000,
    seed: Seed = 0,
    sample: Annotated[bool, typer.Option("--sample", help="Draw a policy's actions.")] = False,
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
            code=code or (),
        )
    if as_json:
        print_json(result.as_dict())
    else:
        print("\n".join(_lines(result)))


def _lines(result: "Evaluation") -> list[str]:
    against = f"against {result.opponent}, {result.players} players" if result.opponent else "solo"
    lines = [f"{result.agent} {against}, on {result.sheet}: {result.games:,} games"]
    lines += _line("score", result.score) + _line("margin", result.margin, "+.2f")
    lines += _line("win rate", result.win_rate, ".1%")
    if regret := result.perfect_play:
        lines.append(f"Against perfect play, which averages {regret.optimum:.6f}:")
        lines += _line("share", regret.share_of_optimum, ".3%")
        lines += _line("given away", regret.given_away, ".4f")
        for name, points in regret.by_decision.items():
            lines += _line("  " + name.replace("_", " "), points, ".4f")
    return lines


def _line(label: str, estimate: "Estimate | None", form: str = ".2f") -> list[str]:
    if estimate is None:
        return []
    mean, low, high = estimate
    interval = (
        "too few deals for an interval" if low is None else f"95%: {low:{form}} to {high:{form}}"
    )
    return [f"  {label:<13}{format(mean, form):>8}   ({interval})"]
