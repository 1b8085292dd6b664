"""The command `positions`, which writes one-move problems."""

import json
import sys
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from .. import options
from ..options import AGENT_HELP, Code, Json, Players, Seed, Sheets, one_or_pool, print_json


def command(
    out: Annotated[Path, typer.Option(metavar="FILE.jsonl", help="Write the problems here.")],
    sheet: Sheets = None,
    players: Players = None,
    count: Annotated[
        int, typer.Option(parser=options.count, metavar="N", help="The number of problems.")
    ] = 1000,
    seed: Seed = 0,
    agent: Annotated[
        str | None,
        typer.Option(
            help=f"Take the positions from this agent's games, by default greedy's. {AGENT_HELP}"
        ),
    ] = None,
    values: Annotated[
        str | None,
        typer.Option(
            help="Value the moves with this agent. By default, the values are exact for solo play "
            "on a small sheet, and otherwise come from best-v0 or general."
        ),
    ] = None,
    code: Code = None,
    as_json: Json = False,
) -> None:
    """Write one-move problems for a language model, with the value of every legal move."""
    from rich.console import Console
    from rich.progress import track

    from ...evaluation.positions import problems
    from ...formats.writing import output_path, replacing

    path, console = output_path(out, [".jsonl"]), Console(stderr=True)
    made = problems(count, one_or_pool(sheet), players, seed, agent, values, code or ())
    shown = track(
        made, "writing", count, console=console, transient=True, disable=not console.is_terminal
    )
    judges: Counter[str] = Counter()
    with redirect_stdout(sys.stderr), replacing(path) as file:  # A user's agent may print.
        for problem in shown:
            file.write(f"{json.dumps(problem)}\n".encode())
            judges["exact" if problem["exact"] else problem["values_by"]] += 1
    if as_json:
        print_json({"out": str(out), "count": count, "values": judges})
        return
    for judge, number in judges.items():
        kind = "exact values" if judge == "exact" else f"values that {judge} estimated"
        print(f"{out}: {number:,} problems with {kind}")
