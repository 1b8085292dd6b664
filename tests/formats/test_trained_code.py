"""A checkpoint knows the code that it was trained with."""

import importlib
import warnings

import pytest

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import checkpoint_bytes, read_checkpoint, write_checkpoint
from echt_spitze.training import TrainResult, train
from helpers import tiny_run

NETWORK = """
import torch
from torch import nn

ACTIVATION = torch.relu

class Net(nn.Module):
    def __init__(self, size, players):
        super().__init__()
        self.policy, self.value = nn.Linear(size, 88), nn.Linear(size, players)

    def forward(self, x):
        return ACTIVATION(self.policy(x)), self.value(x)
"""


def test_eval_says_when_a_checkpoint_plays_with_other_code(command, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (source := tmp_path / "shifting.py").write_text(NETWORK)
    module = importlib.import_module("shifting")
    run = tiny_run("ppo-plain", "run", {"settings.network": "shifting:Net", "steps": 128})
    line = "eval run --games 2 --code shifting:Net"
    assert command(line)[::2] == (0, "")

    with monkeypatch.context() as patch:
        patch.setattr(module, "ACTIVATION", module.torch.tanh)
        with pytest.warns(UserWarning, match=r"the variable shifting\.ACTIVATION has changed"):
            load_agent("run", code=["shifting:Net"])

    source.write_text(NETWORK.replace("self.value(x)", "-self.value(x)"))
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # This process still runs the old code.
        load_agent("run", code=["shifting:Net"])
    importlib.reload(module)
    (tmp_path / "copy.safetensors").write_bytes(checkpoint_bytes(read_checkpoint(run.best)))
    for name in ("run", "copy.safetensors"):
        with pytest.warns(UserWarning, match="other code than it was trained with: the code of"):
            load_agent(name, code=["shifting:Net"])


def test_a_users_algorithm_of_an_earlier_release_counted_its_own_steps(tmp_path, monkeypatch):
    class Own:
        def __init__(self, task):
            self.agent = lambda: load_agent("random", task.sheet, task.players)
            self.learn, self.state_dict, self.load_state_dict = lambda _: {"steps": 1}, dict, dict

    config = {"algorithm": Own, "steps": 1, "env": {"sheet": "mini"}, "checks": {"games": 2}}
    run = train(config, out=tmp_path, progress=False)
    checkpoint = read_checkpoint(run.latest, with_state=True)
    del checkpoint.state["ledger"]["facts"]
    monkeypatch.setattr("echt_spitze.agents.checkpoint.FORMAT", 2)
    write_checkpoint(run.latest, checkpoint)
    assert TrainResult.load(tmp_path).self_counted
