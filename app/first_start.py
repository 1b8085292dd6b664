"""Shorten the first start of `train` by compiling on a second core.

Numba compiles on one thread only. So a helper process compiles the kernels that a run needs last,
while the run itself compiles those that it needs first. The run then finds the helper's work in the
cache on disk. If the helper is late or fails, the run simply compiles those kernels itself.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np

from ..agents.search.agent import greedy_agent
from ..agents.search.round_search import search_round
from ..game.games import Games
from ..game.setup import GameSetup
from ..game.sheets.names import shipped_sheet
from ..game.state import STATE
from ..game.threads import thread_count


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """On the first start, print a notice, and run the helper during the block."""
    if not _is_first_start():
        yield
        return
    print("Compiling the game for this computer. Later starts skip this.", file=sys.stderr)
    if thread_count() == 1:
        yield
        return
    command = [sys.executable, "-P", "-m", __name__]  # With -P, it ignores the current folder.
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as helper:
        try:
            yield
        finally:
            helper.kill()  # Numba stores each kernel in one step, so this damages no file.


def _is_first_start() -> bool:
    """Return whether there is a cache on disk that does not hold the round search yet."""
    folder = cast(Any, search_round).stats.cache_path
    return folder is not None and not any(Path(folder).glob("*.search_round-*.nbi"))


def _compile() -> None:
    """Compile the search of `greedy` and the step of a game, by calling them on no games."""
    setup, nothing = GameSetup(shipped_sheet("mini"), 2), np.zeros(0, np.int64)
    greedy_agent(setup).choose(np.zeros(0, STATE))
    Games(setup, nothing).play(nothing, nothing)


if __name__ == "__main__":
    _compile()
