"""Print the tables of docs/speed.md. Everything runs on one core, each row beside its peer."""

import itertools
import os

os.environ["OMP_NUM_THREADS"] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"
if hasattr(os, "sched_setaffinity"):  # This must happen before JAX counts the cores.
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
else:
    print("This system cannot pin a process to one core, so Pgx may use several.")

from browser_latency import browser_latency
from environments import in_jax, openspiel_game, our_batch, our_game, pettingzoo_game, pgx_batch
from tables import header, row
from timing import Stepper, rates
from training_speed import our_learner, stock_learner
from tree_search import mctx_tree, our_simulator, our_tree, pgx_simulator

from echt_spitze.evaluation import evaluate

SETTINGS = [("level1", 2), ("level3", 2), ("level1", 4), ("level3", 4)]


def compare(unit: str, steppers: dict[str, Stepper], turns: int = 7) -> None:
    """Print each stepper's rate, and its ratio to the rate of the last one, which is the peer."""
    found = rates(steppers, turns)
    peer = list(found.values())[-1]
    header("", f"{unit} a second", "ratio")
    for name, rate in found.items():
        row(name, f"{rate:,.0f}", f"{rate / peer:.2f}")
    print(flush=True)


def self_play(agent: str, games: int) -> Stepper:
    seeds = itertools.count()  # Each call gets new dice, so the search's cache cannot help.
    return lambda: evaluate(agent, agent, games=games, seed=next(seeds)).games


batches = {f"`GameBatch`, `{s}`, {p} players": our_batch(s, p) for s, p in SETTINGS}
batches["`GameBatch`, `level1@0-1999`, 2 players, version 1"] = our_batch("level1@0-1999", 2)
compare("steps", batches | {"Pgx `connect_four`, jitted": pgx_batch()})
compare("steps", in_jax())
games = {f"`echt_spitze_v0.env()`, `{s}`, {p} players": our_game(s, p) for s, p in SETTINGS}
games["OpenSpiel `backgammon`, from Python"] = openspiel_game()
compare("steps", games | {"PettingZoo `connect_four_v3.env()`": pettingzoo_game()})
compare("steps", {"`Simulator.step`": our_simulator(), "Pgx `connect_four`": pgx_simulator()})
compare("simulations", {"our tree": our_tree(), "mctx on Pgx `connect_four`": mctx_tree()})
compare("steps", {"`ppo-plain`": our_learner(), "`MaskablePPO`": stock_learner()}, turns=3)
agents = {"best-v1": 100, "general-v0": 500, "best-v0": 1000, "greedy": 1000}
compare("games", {f"`{a}` against itself": self_play(a, n) for a, n in agents.items()}, turns=3)
for figure, milliseconds in browser_latency().items():
    print(f"browser game, {figure}: {milliseconds:.1f}")
