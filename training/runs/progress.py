"""Show a run's progress on the terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from .loop import Run


@contextmanager
def progress_bar(enabled: bool) -> Iterator[Callable[[Run], None]]:
    """Yield a function that updates a bar with the run's progress and its latest strength.

    Where there is no terminal, as in a log file or a notebook, it prints a line for each check.
    """
    console = Console(stderr=True, quiet=not enabled, markup=False, highlight=False)
    columns = BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    text, shown = TextColumn("{task.description}", markup=False), ""
    hidden = not (enabled and console.is_terminal)
    with Progress(*columns, text, console=console, disable=hidden) as bar:
        task = bar.add_task("starting; the first run also compiles the game", total=1)

        def show(run: Run) -> None:
            nonlocal shown
            row = next(row for row in reversed(run.loop.rows) if run.metric in row)
            strength = f"score {row['score']:.1f}"
            if run.rivals:
                strength = f"wins {row['win_rate']:.1%} against {run.rivals[0].name}, {strength}"
            description = f"step {run.loop.step:,}: {strength}"
            bar.update(task, completed=run.progress, description=description)
            if not console.is_terminal and shown != (line := f"step {row['step']:,}: {strength}"):
                console.print(f"{run.progress:4.0%}  {line}", soft_wrap=True)
                shown = line

        yield show
