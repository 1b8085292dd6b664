"""Print the tables of docs/speed.md, each row beside its peer. Name sections to run only those."""

# ruff: noqa: E402
import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def pin(cores: int) -> None:
    if CORES:
        os.sched_setaffinity(0, CORES[:cores])
    else:
        print("This system cannot pin a process to its cores, so Pgx may use several.")


os.environ["OMP_NUM_THREADS"] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"
pin(1)  # Before JAX counts the cores.

import environments as envs
import interfaces
import tree_search
from commands import COMMAND, cpu_seconds, default_threads
from tables import header, row
from timing import Stepper, rates

SETTINGS = [("level1", 2), ("level3", 2), ("level1", 4), ("level3", 4)]
SIZES: dict[str, dict[str, Any]] = {
    "small": {"sheet": "mini@300-319", "players": 2},
    "large": {"sheet": "level2@7000-8999", "players": 4},
}
SOLO = {size: options | {"players": 1} for size, options in SIZES.items()}
cpu_rates = partial(rates, clock=time.process_time)


def compare(unit: str, steppers: dict[str, Stepper], turns: int = 5) -> None:
    """Print each stepper's rate, and its ratio to the rate of the last one, the peer."""
    found = cpu_rates(steppers, turns, 0.3)
    peer = list(found.values())[-1]
    header("", f"{unit} a second", "ratio")
    for name, rate in found.items():
        row(name, f"{rate:,.0f}", f"{rate / peer:.2f}")
    print(flush=True)


def small_and_large(rows: dict[str, Callable[..., Stepper]], turns: int = 3) -> None:
    """Print a rate for each size. Each function takes the size's name and its options."""
    header("a second", *SIZES)
    for name, make in rows.items():
        found = cpu_rates({size: make(size, **SIZES[size]) for size in SIZES}, turns, 0.2)
        row(name, *(f"{rate:,.0f}" for rate in found.values()))
    print(flush=True)


def batch() -> None:
    ours = {f"`GameBatch`, `{s}`, {p} players": envs.our_batch(s, p) for s, p in SETTINGS}
    ours["`GameBatch`, `level1@0-1999`, 2 players, version 1"] = envs.our_batch("level1@0-1999", 2)
    compare("steps", ours | {"Pgx `connect_four`, jitted": envs.pgx_batch()})


def one_game() -> None:
    ours = {f"`echt_spitze_v0.env()`, `{s}`, {p} players": envs.our_game(s, p) for s, p in SETTINGS}
    for size, options in SIZES.items():
        ours[f"`echt_spitze_v1.parallel_env()`, {size}"] = envs.our_parallel_game(**options)
    for size, options in SIZES.items():
        ours[f"our game in OpenSpiel, {size}"] = envs.our_openspiel_game(**options)
    ours["OpenSpiel `backgammon`, from Python"] = envs.openspiel_game("backgammon")
    compare("steps", ours | {"PettingZoo `connect_four_v3.env()`": envs.pettingzoo_game()})


def gymnasium() -> None:
    game = partial(envs.gymnasium_game, "EchtSpitze-v1")
    ours = {"solo, `level1@0-99`": game(sheet="level1@0-99", players=1)}
    ours |= {f"solo, {size}": game(**options) for size, options in SOLO.items()}
    ours |= {f"against `greedy`, {size}": game(**options) for size, options in SIZES.items()}
    ours |= {f"solo, as text, {size}": envs.text_game(**options) for size, options in SOLO.items()}
    compare("steps", ours | {"`CartPole-v1`": envs.cartpole()})


def vectors() -> None:
    for games, size in ((8, "small"), (256, "large")):
        ours = {
            f"`make_vec`, {games} games, solo, {size}": envs.our_vector(games, **SOLO[size]),
            "the same against `greedy`": envs.our_vector(games, **SIZES[size]),
            "SB3's `VecEnv` with masks, solo": envs.our_vec_env(games, **SOLO[size]),
            "`CartPole-v1` in SB3's `DummyVecEnv`": envs.cartpole_vec_env(games),
            "`CartPole-v1`, vectorised in NumPy": envs.cartpole_vector(games),
        }
        compare("steps", ours, turns=3)


def jax() -> None:
    compare("steps", envs.in_jax())


def search() -> None:
    ours, peer = tree_search.our_simulator(), tree_search.pgx_simulator()
    compare("steps", {"`Simulator.step`": ours, "Pgx `connect_four`": peer})
    ours, peer = tree_search.our_tree(), tree_search.mctx_tree()
    compare("simulations", {"our tree": ours, "mctx on Pgx `connect_four`": peer}, turns=9)


def learners() -> None:
    from training_speed import our_learner, stock_learner

    compare("steps", {"`ppo-plain`": our_learner(), "`MaskablePPO`": stock_learner()}, turns=1)

    def learner(config: str, size: str, players: int, **_: str) -> Stepper:
        sheet = "mini" if size == "small" else "level2"
        return our_learner(config, f"env.sheet={sheet}", f"env.players={players}")

    configs = ("ppo", "dqn", "alphazero", "td")
    small_and_large({f"steps of `{name}`": partial(learner, name) for name in configs}, turns=1)


def agents() -> None:
    games = {"best-v1": 100, "general-v0": 500, "best-v0": 1000, "greedy": 1000}
    playing = {f"`{a}` against itself": interfaces.self_play(a, n) for a, n in games.items()}
    compare("games", playing, turns=1)


def tools() -> None:
    def scaled(make: Callable[..., Stepper], small: int, large: int) -> Callable[..., Stepper]:
        return lambda size, **options: make(small if size == "small" else large, **options)

    def pool(size: str, **_: Any) -> Stepper:
        return interfaces.new_pool(*(("mini", 100) if size == "small" else ("level3", 10_000)))

    play, act, render = interfaces.self_play, interfaces.acting, interfaces.rendering
    rows = {
        "games of `evaluate`, with `greedy`": scaled(partial(play, "greedy"), 20, 1000),
        "games of `evaluate`, with `mcts`": scaled(partial(play, "mcts"), 4, 16),
        "games of `tournament`": scaled(interfaces.one_tournament, 20, 1000),
        "games of `dataset`": scaled(interfaces.dataset, 20, 500),
        "problems of `positions`": scaled(interfaces.positions, 20, 500),
        "moves of `greedy`, by `act`": scaled(partial(act, "greedy"), 1, 1),
        "moves of `greedy`, by `act_batch`": scaled(partial(act, "greedy"), 8, 1024),
        "sheets of a new pool": pool,
        'frames in the mode "ansi"': lambda _, **options: render("ansi", **options),
        'frames in the mode "rgb_array"': lambda _, **options: render("rgb_array", **options),
    }
    small_and_large(rows, turns=1)


def commands() -> None:
    sb3 = "from stable_baselines3 import PPO; PPO('MlpPolicy', 'CartPole-v1').learn(1)"
    peer = "SB3's `PPO` on `CartPole-v1`, for one batch of 2,048 steps"
    lines = ["--help", "eval greedy --games 100", "solve mini", "train quick steps=1"]
    found = {f"`echt-spitze {line}`": cpu_seconds([*COMMAND, *line.split()]) for line in lines}
    found[peer] = cpu_seconds([sys.executable, "-c", sb3])
    header("", "seconds")
    for name, seconds in found.items():
        row(name, f"{seconds:.1f}")
    print(flush=True)


def browser() -> None:
    from browser_latency import browser_latency

    found = browser_latency()
    header("milliseconds", "median", "worst")
    for kind, name in (("move", "a move, with all the agents' answers"), ("hint", "a hint")):
        row(name, *(f"{found[f'{kind}_{which}_ms']:.0f}" for which in ("median", "worst")))
    print(flush=True)


def busy() -> None:
    script = [sys.executable, str(Path(__file__).with_name("busy_machine.py"))]
    pin(2)  # The script inherits the cores.
    subprocess.run(script, env=default_threads(), check=True)
    pin(1)
    print(flush=True)


_ALL = batch, one_game, gymnasium, vectors, jax, search, learners, agents, tools, commands, browser
SECTIONS = {section.__name__: section for section in (*_ALL, busy)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}")
chosen = parser.parse_args().sections or SECTIONS
if unknown := set(chosen) - set(SECTIONS):
    parser.error(f"no section {min(unknown)}; choose from {', '.join(SECTIONS)}")
for name in chosen:
    print(f"Section {name}:\n", flush=True)
    SECTIONS[name]()
