"""Run each example as its docstring says, on a small budget."""

import inspect
import random
import re
import runpy
import shutil
import sys

import numpy as np
import pytest
import torch

from echt_spitze.agents import load_agent
from echt_spitze.envs import sheet_dict
from echt_spitze.evaluation import evaluate
from echt_spitze.training import train
from helpers import ROOT


@pytest.fixture(autouse=True)
def script(tmp_path, monkeypatch, capsys):
    """Copy the examples here, and return a function that runs one and returns its output."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(f"examples/{name}.py", run_name="__main__")
        return capsys.readouterr().out

    yield run
    for name in [name for name in sys.modules if name.partition(".")[0] == "examples"]:
        del sys.modules[name]


def test_stock_maskable_ppo_learns_and_its_model_enters_eval(script):
    assert "ep_rew_mean" in script("maskable_ppo", 4096)
    result = evaluate("examples.maskable_ppo:Model", sheet="mini", players=1, games=400)
    assert result.score.low > 5  # `random` scores 4.2.
    before = torch.get_rng_state().tolist(), np.random.get_state(), random.getstate()
    load_agent("examples.maskable_ppo:Model", "mini", 1)
    after = torch.get_rng_state().tolist(), np.random.get_state(), random.getstate()
    np.testing.assert_equal(after, before)


def test_the_self_play_script_learns(script):
    wins = re.search(r"wins ([\d.]+)% against random", script("self_play", 50_000))
    assert float(wins[1]) > 80


def test_the_self_play_script_plugs_in_as_an_algorithm_on_version_1():
    code, small = ["examples.self_play:SelfPlay"], ["steps=3e4", "checks.count=1", "threads=1"]
    run = train(
        "examples/self_play.yaml", [*small, "env.players=3", "env.version=1"], out="run", code=code
    )
    assert evaluate(run.folder, "random", games=300, code=code).win_rate.low > 0.5
    assert train(resume="run", code=code).steps == run.steps


@pytest.mark.parametrize("players", [1, 3])
@pytest.mark.parametrize("name", ["examples.monte_carlo:MonteCarlo", "examples.mcts:MCTS"])
def test_a_search_on_the_simulator_beats_random_play(name, players):
    sheet, rival = sheet_dict("mini") | {"round_limit": 6}, "random" if players > 1 else None
    search, chance = (
        evaluate(agent, rival, sheet=sheet, players=players, games=3).score.mean
        for agent in (name, "random")
    )
    assert search > chance + 8


def test_mctx_beats_random_play(script):
    chance, search = map(float, re.findall(r"scores ([\d.]+)", script("mctx_search", 8, 64)))
    assert search > chance + 8


def test_the_environment_for_trl_has_one_tool_and_makes_no_gift_of_stopping(script):
    assert float(script("trl_environment").split()[-1]) < -15
    example = runpy.run_path("examples/trl_environment.py")
    game, (row,) = example["EchtSpitze"](), example["problems"](1)
    methods = inspect.getmembers(type(game), inspect.isfunction)  # So TRL finds the tools.
    assert [name for name, _ in methods if name[0] != "_"] == ["get_reward", "play", "reset"]
    first = game.reset(**row)
    stopped = game.get_reward()
    assert game.reset(**row) == first and "Answer" not in first
    assert game.play(move="nonsense").endswith("The game is over.")
    assert game.get_reward() == stopped < -15
