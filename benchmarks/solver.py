"""Print the figures of docs/solver.md. Each part runs only if it is named.

python benchmarks/solver.py small   # Time `mini`, and the regret of a batch of moves.
python benchmarks/solver.py large   # Time examples/four.yaml on one core and on two.
python benchmarks/solver.py agents  # Compare agents with the optimum of that sheet.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tables import header, percent, points, row

from echt_spitze.agents import solve
from echt_spitze.agents.solver import induction
from echt_spitze.agents.solver.agent import OptimalAgent, solutions
from echt_spitze.agents.solver.limits import GB
from echt_spitze.envs import sheet_dict
from echt_spitze.evaluation import evaluate
from echt_spitze.evaluation.match import Moves, play_games
from echt_spitze.game.setup import GameSetup

FOUR = Path(__file__).parent.parent / "examples" / "four.yaml"
GAMES = 20_000


def timed_solve(sheet: str | Path, threads: int) -> tuple[float, float]:
    """Solve a sheet afresh, and return its optimum and the seconds that this took."""
    solve(sheet_dict("mini") | {"solo_rounds": 1})  # Compiles or loads the kernels.
    induction._optima.clear()
    started = time.perf_counter()
    return solve(sheet, threads=threads), time.perf_counter() - started


def small() -> None:
    seconds = np.median([timed_solve("mini", 1)[1] for _ in range(9)])
    OptimalAgent(GameSetup("mini", 1))
    print(f"mini: {seconds:.3f} s, and {solutions.bytes / 1e6:.2f} MB of values")
    agent, moves = OptimalAgent(GameSetup("mini@0-255", 1)), list[Moves]()
    play_games([agent], np.zeros((4096, 1), int), np.arange(4096), [moves.append])
    states = np.concatenate([each.before for each in moves], dtype=moves[0].before.dtype)
    actions, started = np.concatenate([each.actions for each in moves]), time.perf_counter()
    agent.shortfalls(states, actions)
    print(f"regrets a second on mini@0-255: {len(actions) / (time.perf_counter() - started):,.0f}")


def large() -> None:
    header("threads", "optimum", "seconds", "peak GB of the process")
    for threads in (1, 2):
        optimum, seconds = timed_solve(FOUR, threads)
        peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / GB
        row(threads, f"{optimum:.6f}", f"{seconds:.1f}", f"{peak:.2f}")


def agents() -> None:
    from echt_spitze.training import train

    with tempfile.TemporaryDirectory() as folder:
        task = {"env.sheet": str(FOUR), "env.players": 1}
        budget = {"seconds": 120, "threads": 1}
        run = train("td", task | budget, out=Path(folder, "td"), progress=False)
        trained = f"`td`, after {run.steps:,} steps"
        header("agent", "share of the optimum", "regret of a game")
        for label, agent in ((trained, run.best), *((n, n) for n in ("general-v0", "greedy-v0"))):
            found = evaluate(agent, sheet=FOUR, players=1, games=GAMES, regret=True).perfect_play
            row(label, percent(found.share_of_optimum, 2), points(found.given_away, 3))


if __name__ == "__main__":
    for part in sys.argv[1:]:
        {"small": small, "large": large, "agents": agents}[part]()
