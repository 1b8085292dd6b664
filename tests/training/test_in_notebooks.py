"""Passing classes themselves to `train`, as a notebook does, and using its result."""

import importlib.util
import os
import subprocess
import sys
from types import ModuleType
from typing import Literal

import numpy as np
import pytest

from echt_spitze.envs import InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.formats.users_code import given_objects
from echt_spitze.training import PPO, TrainResult, train
from echt_spitze.training.config.resolving import load_config
from helpers import ROOT, outcome_of, tiny_run

CELL = """
from torch import nn
from echt_spitze.training import PPO

class Cautious(PPO):
    class Settings(PPO.Settings):
        weight: float = 0.05

    def loss(self, batch):
        loss, metrics = super().loss(batch)
        return loss * self.settings.weight, metrics | {"weight": self.settings.weight}

class Linear(nn.Module):
    def __init__(self, size, players):
        super().__init__()
        self.logits, self.values = nn.Linear(size, 88), nn.Linear(size, players)

    def forward(self, observations):
        return self.logits(observations), self.values(observations)
"""


@pytest.fixture
def new_kernel(monkeypatch):
    """Return a function that forgets all classes, as a restart does, and then runs a cell."""

    def start(cell):
        given_objects.clear()
        monkeypatch.setitem(sys.modules, "__main__", main := ModuleType("__main__"))
        exec(cell, vars(main))
        return main

    return start


def test_classes_from_a_notebook_train_resume_and_play(new_kernel, tmp_path):
    cell = new_kernel(CELL)
    config = {"algorithm": cell.Cautious, "steps": 600, "env": {"sheet": "mini"}}
    config |= {"checks": {"games": 4, "count": 2}}
    config |= {"settings": {"network": cell.Linear, "weight": 0.5, "games": 8, "horizon": 16}}
    whole = train(config, out=tmp_path / "whole", progress=False)
    assert whole.metrics[-1]["weight"] == 0.5
    assert evaluate(whole.best, games=4).games == 4
    stopped = train(config, out=tmp_path / "a", progress=False, callback=lambda r: r["step"] < 300)

    new_kernel("")
    with pytest.raises(InputError, match="needs the code __main__:Cautious"):
        train(resume=stopped.folder)
    with pytest.raises(InputError, match="defined in a notebook"):
        train(resume=stopped.folder, code=["__main__:Cautious", "__main__:Linear"])
    cell = new_kernel(CELL)
    train(resume=stopped.folder, code=[cell.Cautious, cell.Linear], progress=False)
    np.testing.assert_equal(outcome_of(stopped.folder), outcome_of(whole.folder))


def test_a_subclasss_checkpoint_plays_and_opens_without_its_code(new_kernel, tmp_path):
    result = tiny_run("ppo", tmp_path / "<run>", {"algorithm": new_kernel(CELL).Cautious})
    new_kernel("")
    assert evaluate(result.folder, games=4).games == 4
    opened = TrainResult.load(result.folder)
    assert opened == result
    assert "600 steps" in repr(opened) and "\n" not in repr(opened)
    page = opened._repr_html_()
    assert (page.count("<tr>"), "<img" in page, "<run>" in page) == (4, True, False)
    with pytest.raises(InputError, match="there is no run here"):
        TrainResult.load(tmp_path)


class Typed(PPO):
    class Settings(PPO.Settings):
        every: int = 1
        order: Literal[1, 2] = 1
        note: str = ""


def test_the_settings_of_a_subclass_are_checked_like_ours(tmp_path):
    typed = ["settings.every=1e3", "settings.order=2", "settings.note=7"]
    settings = load_config({"algorithm": Typed}, typed).settings
    assert (settings.every, settings.order, settings.note) == (1000, 2, "7")
    with pytest.raises(InputError, match=r"settings\.evry: unknown key; did you mean 'every'"):
        tiny_run("ppo", tmp_path / "run", {"algorithm": Typed, "settings.evry": 2})
    assert not list(tmp_path.iterdir())


def test_a_cell_that_failed_at_once_can_run_again(tmp_path):
    class Mistyped(PPO):
        def loss(self, batch):
            return batch.missing

    with pytest.raises(AttributeError):
        tiny_run("ppo", tmp_path / "run", {"algorithm": Mistyped})
    assert not list(tmp_path.iterdir())


def test_running_again_gets_advice_in_the_callers_language(command):
    tiny_run("ppo", "run", {"steps": 1})
    with pytest.raises(InputError, match=r"TrainResult\.load\('run'\).*train\(resume='run'\)"):
        tiny_run("ppo", "run")
    assert command("train ppo --out run")[2].endswith("echt-spitze train --resume run\n")


@pytest.mark.skipif(not importlib.util.find_spec("wandb"), reason="needs wandb")
def test_the_example_logs_every_row_to_weights_and_biases(tmp_path):
    offline = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    offline |= {f"WANDB_{name}_DIR": str(tmp_path) for name in ("CONFIG", "CACHE", "DATA")}
    small = ["env.sheet=mini", "steps=256", "settings.games=8", "checks.games=4"]
    script = [sys.executable, ROOT / "examples/weights_and_biases.py", *small]
    subprocess.run(script, cwd=tmp_path, env=os.environ | offline, check=True, capture_output=True)
    logged = next(tmp_path.glob("wandb/offline-run-*/*.wandb")).read_bytes()
    last = TrainResult.load(tmp_path / "runs/ppo-1").metrics[-1]
    assert repr(last["value_loss"]).encode() in logged
    assert b"learning_rate" in logged
