"""Solve a sheet by backward induction, from the final scores to the first round."""

import secrets
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import pairwise

import numpy as np

from ...game.compiled_sheets import Rules
from ...game.setup import GameSetup
from ...game.sheets.loading import SheetLike, load_sheet
from ...game.threads import thread_count
from .limits import cost_of, require_solvable
from .numbering import Numbering, numbering_of, strip_starts
from .rounds import Table, empty_table, value_strips
from .solution import Solution

PART = 100_000  # Positions per kernel call, roughly. Ctrl-C works only between calls.

# Runs jobs in any order. Each job returns the number of positions that it valued.
Runner = Callable[[list[Callable[[], int]]], object]

_optima: dict[bytes, float] = {}  # By the setup's digest.


def solve(sheet: SheetLike, *, threads: int | None = None) -> float:
    """Return the best possible expected solo score on a sheet of up to 4 x 4.

    A solve of more than five million positions first prints its expected time and memory to
    standard error, and then shows a progress bar on a terminal.

    Args:
        sheet: The name of a shipped or generated sheet, the path of a sheet file, or a dict.
        threads: The number of threads for such a long solve, which does not change the result. It
            defaults to `OMP_NUM_THREADS`, or else to the number of cores.

    Returns:
        The expected final score of perfect play.

    Raises:
        InputError: The sheet is 5 x 5, or would take over four billion positions or 4 GB.

    Example:
        ```python
        from echt_spitze.agents import solve

        print(f"{solve('mini'):.4f}")  # This prints 29.8981.
        ```
    """
    return optimum(GameSetup(load_sheet(sheet), 1), thread_count(threads))


def optimum(setup: GameSetup, threads: int | None = None) -> float:
    """Return the best expected score in a solo setup of one sheet. The result is cached."""
    require_solvable(setup, keeps_values=False)
    if setup.digest not in _optima:
        _work_back(setup, numbering_of(setup.rules), threads, None)
    return _optima[setup.digest]


def solution_of(setup: GameSetup, threads: int | None = None) -> Solution:
    """Solve a solo setup of one sheet, and keep the values of every round."""
    require_solvable(setup)
    numbering, rounds = numbering_of(setup.rules), int(setup.rules["rounds"])
    starts, size = np.empty((rounds, len(numbering.owners) + 1), np.int32), 0
    for round_ in range(rounds):
        starts[round_] = size + strip_starts(numbering, round_)
        size = int(starts[round_, -1])
    solution = Solution(secrets.randbits(62), numbering, starts, np.empty(size, np.float32))
    _work_back(setup, numbering, threads, solution)
    return solution


def _work_back(
    setup: GameSetup, numbering: Numbering, threads: int | None, kept: Solution | None
) -> None:
    """Solve each round from the next one, note the optimum, and copy all values into `kept`."""
    rules, rounds = setup.rules, int(setup.rules["rounds"])
    with _runner(setup, threads, keeps_values=kept is not None) as run:
        table = _solved_round(rules, numbering, rounds, empty_table(numbering, 0), run)
        for round_ in reversed(range(rounds)):
            table = _solved_round(rules, numbering, round_, table, run)
            if kept is not None:
                first, end = kept.starts[round_, [0, -1]]
                kept.values[first:end] = table.values[: end - first]
    _optima[setup.digest] = float(table.values[0])


def _solved_round(
    rules: Rules, numbering: Numbering, round_: int, later: Table, run: Runner
) -> Table:
    """Return the table of `round_`, given the table `later` of the round that follows it."""
    table = empty_table(numbering, round_)

    def value_part(first: int, end: int) -> int:
        value_strips(rules, numbering, round_, table, later, first, end)
        return int(table.starts[end] - table.starts[first])

    firsts = np.searchsorted(table.starts, range(0, table.starts[-1], PART)).tolist()
    run([partial(value_part, *part) for part in pairwise([*firsts, len(numbering.owners)])])
    return table


@contextmanager
def _runner(setup: GameSetup, threads: int | None, keeps_values: bool) -> Iterator[Runner]:
    """Provide a plain loop for a small sheet, and threads with a progress bar for any other."""
    cost = cost_of(setup.rules)
    if cost.is_small:
        yield lambda jobs: [job() for job in jobs]
        return
    from rich.console import Console
    from rich.progress import Progress

    print(f"Solving '{setup.sheet.name}': {cost.text(keeps_values)}.", file=sys.stderr)
    console, workers = Console(stderr=True), ThreadPoolExecutor(thread_count(threads))
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("solving", total=cost.positions)

        def run(jobs: list[Callable[[], int]]) -> None:
            for future in [workers.submit(job) for job in jobs]:
                bar.advance(task, future.result())

        try:
            yield run
        finally:
            workers.shutdown(wait=False, cancel_futures=True)
