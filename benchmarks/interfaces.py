"""Steppers for agents, matches, files, sheets and pictures, which have no peers."""

import itertools
import os
import tempfile
from typing import Any

from timing import Stepper

from echt_spitze.agents import load_agent
from echt_spitze.envs import GameBatch, echt_spitze_v1
from echt_spitze.evaluation import evaluate, tournament
from echt_spitze.evaluation.positions import problems

_seeds = itertools.count()  # Each call gets new dice, so the search's cache cannot help.


def self_play(agent: str, games: int, **options: Any) -> Stepper:
    rival = None if options.get("players") == 1 else agent
    return lambda: evaluate(agent, rival, games=games, seed=next(_seeds), **options).games


def one_tournament(games: int, **options: Any) -> Stepper:
    def step() -> int:
        result = tournament(["greedy", "random"], games=games, seed=next(_seeds), **options)
        return result.games * (1 if result.players == 2 else 2)

    return step


def acting(name: str, size: int, sheet: str, players: int) -> Stepper:
    """Let an agent play every seat of a `GameBatch`, from the observations alone."""
    agent, games = load_agent(name, sheet, players), GameBatch(size, players, sheet)
    now = games.reset(seed=0)

    def step() -> int:
        nonlocal now
        now = games.step(agent.act_batch(now) if size > 1 else [agent.act(now.observation[0])])
        return size

    return step


def positions(count: int, **options: Any) -> Stepper:
    return lambda: len(list(problems(count, seed=next(_seeds), values="greedy", **options)))


def dataset(games: int, **options: Any) -> Stepper:
    from echt_spitze.evaluation.datasets.writing import write_dataset

    def step() -> int:
        with tempfile.TemporaryDirectory() as os.environ["MINARI_DATASETS_PATH"]:
            return write_dataset("speed/greedy-v0", "greedy", games=games, **options).total_episodes

    return step


def new_pool(family: str, sheets: int) -> Stepper:
    """Start a game on a pool that has not been made before."""

    def step() -> int:
        first = 100_000 * next(_seeds)
        GameBatch(1, sheet=f"{family}@{first}-{first + sheets - 1}").reset(seed=0)
        return sheets

    return step


def rendering(mode: str, **options: Any) -> Stepper:
    env = echt_spitze_v1.env(render_mode=mode, **options)
    env.reset(seed=0)

    def step() -> int:
        env.step(env.action_space(env.agent_selection).sample())
        env.render()
        if any(env.terminations.values()):
            env.reset()
        return 1

    return step
