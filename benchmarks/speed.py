"""Print the tables of docs/speed.md. Everything runs on one core, each row beside its peer."""

import itertools
import os

os.environ["OMP_NUM_THREADS"] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"
if hasattr(os, "sched_setaffinity"):  # before JAX counts the cores
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
else:
    print("This system cannot pin a process to one core, so Pgx may use several.")

from browser_latency import browser_latency
from environments import our_batch, our_game, pettingzoo_game, pgx_batch
from timing import Stepper, rates
from training_speed import our_learner, stock_learner
from tree_search import mctx_tree, our_simulator, our_tree, pgx_simulator

from echt_spitze.evaluation import evaluate

SETTINGS = [("level1", 2), ("level3", 2), ("level1", 4), ("level3", 4)]


def compare(unit: str, steppers: dict[str, Stepper], turns: int = 7) -> None:
    """The last stepper is the peer."""
    found = rates(steppers, turns)
    peer = list(found.values())[-1]
    print(f"| | {unit} a second | ratio |\n| --- | --- | --- |")
    for name, rate in found.items():
        print(f"| {name} | {rate:,.0f} | {rate / peer:.2f} |")
    print(flush=True)


def self_play(agent: str) -> Stepper:
    seeds = itertools.count()  # new deals each time, which the search cannot remember
    return lambda: evaluate(agent, agent, games=1000, seed=next(seeds)).games


batches = {f"`GameBatch`, `{s}`, {p} players": our_batch(s, p) for s, p in SETTINGS}
compare("steps", batches | {"Pgx `connect_four`, jitted": pgx_batch()})
games = {f"`echt_spitze_v0.env()`, `{s}`, {p} players": our_game(s, p) for s, p in SETTINGS}
compare("steps", games | {"PettingZoo `connect_four_v3.env()`": pettingzoo_game()})
compare("steps", {"`Simulator.step`": our_simulator(), "Pgx `connect_four`": pgx_simulator()})
compare("simulations", {"our tree": our_tree(), "mctx on Pgx `connect_four`": mctx_tree()})
compare("steps", {"`ppo-plain`": our_learner(), "`MaskablePPO`": stock_learner()}, turns=3)
compare("games", {f"`{a}` against itself": self_play(a) for a in ("best-v0", "greedy")}, turns=3)
for figure, milliseconds in browser_latency().items():
    print(f"browser game, {figure}: {milliseconds:.1f}")
