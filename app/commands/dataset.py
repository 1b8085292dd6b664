"""The command `dataset`, which writes an agent's games for offline learning."""

import sys
from contextlib import ExitStack, redirect_stdout
from importlib.util import find_spec
from typing import Annotated

import typer

from ...formats.errors import InputError
from ..options import AGENT_HELP, Code, Players, Sample, Seed, Sheets, count, one_or_pool


def command(
    agent: Annotated[str, typer.Argument(help=AGENT_HELP)],
    dataset_id: Annotated[
        str,
        typer.Option(
            "--id", metavar="NAME-v0", help="The name of the new dataset, which ends in a version."
        ),
    ],
    opponent: Annotated[
        str | None, typer.Argument(help="The agent in the other seats. The default is greedy.")
    ] = None,
    sheet: Sheets = None,
    players: Players = None,
    games: Annotated[
        int, typer.Option(parser=count, help="The number of games. Each is one episode.")
    ] = 1000,
    epsilon: Annotated[
        float, typer.Option(help="The probability that a move is made at random.")
    ] = 0.0,
    reward: Annotated[
        str | None,
        typer.Option(
            help="The reward: win, margin or score. The default is win, or score in solo play."
        ),
    ] = None,
    seed: Seed = 0,
    sample: Sample = False,
    code: Code = None,
) -> None:
    """Write an agent's games as a Minari dataset, in MINARI_DATASETS_PATH or ~/.minari/datasets."""
    if not (find_spec("minari") and find_spec("h5py")):
        raise InputError("this needs Minari; in the checkout, run: pip install '.[minari]'")
    from rich.console import Console
    from rich.progress import Progress

    from ...evaluation.datasets import write_dataset
    from ...training.runs.signals import held_signals

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("playing", total=games)
    signals: list[int] | None = None

    def on_batch(done: int) -> None:
        """After the first call there are files to clean up, so Ctrl-C waits for the next call."""
        nonlocal signals
        signals = stack.enter_context(held_signals()) if signals is None else signals
        if signals:
            raise typer.Exit(128 + signals[0])
        bar.advance(task, done)

    with redirect_stdout(sys.stderr), bar, ExitStack() as stack:  # A user's agent may print.
        written = write_dataset(
            dataset_id,
            agent,
            opponent,
            sheet=one_or_pool(sheet),
            players=players,
            games=games,
            epsilon=epsilon,
            reward=reward,
            seed=seed,
            sample=sample,
            code=code or (),
            on_batch=on_batch,
        )
    size = f"{written.total_episodes:,} games and {written.total_steps:,} steps"
    print(f"{dataset_id}: {size}, in {written.storage.data_path.parent}")
