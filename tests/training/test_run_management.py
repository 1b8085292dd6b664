"""Kept checkpoints, extended runs, callbacks, budgets and users' networks."""

import copy
import pickle
import signal
import time

import numpy as np
import pytest
import torch

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import read_checkpoint, write_checkpoint
from echt_spitze.envs import InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.training import benchmark, train
from helpers import TINY_BENCHMARK, outcome_of, tiny_run

NOISY = "own_networks:Noisy"
DEFAULT_LAYERS = {"settings.layers": [128, 128]}
NETWORKS = """
import torch
from torch import nn

class Noisy(nn.Module):
    def __init__(self, size, players, logits=88):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(8), nn.BatchNorm1d(8), nn.Dropout())
        self.register_buffer("mask", torch.tensor(-torch.inf))
        self.logits, self.values = nn.Linear(8, logits), nn.Linear(8, players)

    def forward(self, observations):
        hidden = self.body(observations)
        return self.logits(hidden), self.values(hidden)

def Short(size, players):
    return Noisy(size, players, logits=87)

def Flat(size, players):
    return nn.Linear(size, 88)
"""


@pytest.fixture
def networks(tmp_path, monkeypatch):
    (tmp_path / "own_networks.py").write_text(NETWORKS)
    monkeypatch.syspath_prepend(tmp_path)


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def test_keep_saves_checkpoints_at_even_points(tmp_path):
    run = tiny_run("ppo", tmp_path / "run", {"keep": 3, "steps": 768})
    kept = sorted(run.folder.glob("checkpoints/step-*.safetensors"))
    assert [read_checkpoint(path).step for path in kept] == [256, 512, 768]
    assert evaluate(kept[-1], games=20).score == evaluate(run.latest, games=20).score


def test_a_finished_run_can_be_extended_but_not_shortened(command, tmp_path):
    first = tiny_run("ppo", tmp_path / "run")
    before = files_of(first.folder)
    for override, message in (("steps=100", "can only raise"), ("seed=1", "only steps=")):
        status, _, errors = command(f"train --resume run {override}")
        assert (status, message in errors) == (2, True)
    assert files_of(first.folder) == before
    assert command("train --resume run steps=1024")[0] == 0
    extended = train(resume=first.folder, progress=False)
    assert extended.steps == 1024
    assert extended.metrics[: len(first.metrics)] == first.metrics
    seconds = {"seconds": extended.seconds + 0.01}
    assert train(overrides=seconds, resume=first.folder, progress=False).steps > 1024


def test_a_callback_sees_every_row_and_its_error_loses_nothing(tmp_path):
    rows = []
    assert tiny_run("ppo", tmp_path / "whole", callback=rows.append).metrics == rows
    with pytest.raises(ZeroDivisionError):
        tiny_run("ppo", tmp_path / "run", callback=lambda row: 1 / (256 - row["step"]))
    assert read_checkpoint(tmp_path / "run" / "latest.safetensors").step == 256
    later = []
    train(resume=tmp_path / "run", callback=later.append, progress=False)
    assert [row["step"] for row in later] == [row["step"] for row in rows if row["step"] > 256]


@pytest.mark.parametrize(
    "answer, stops",
    [
        (torch.tensor(False), True),
        (np.array([False]), True),
        (torch.tensor(True), False),
        (0, False),
    ],
)
def test_a_callback_stops_the_run_with_any_kind_of_false(tmp_path, answer, stops):
    assert (
        tiny_run("ppo", tmp_path, {"steps": 100}, callback=lambda _: answer).steps == 0
    ) == stops


def test_an_interrupt_inside_a_callback_saves_the_run(tmp_path):
    def interrupt(row):
        if row["step"] == 256:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt, match=r"saved at step 256; carry on with: train\(resume"):
        tiny_run("ppo", tmp_path, callback=interrupt)
    assert read_checkpoint(tmp_path / "latest.safetensors").step == 256


class Counts:
    """An algorithm that learns nothing, and takes steps until it is told to stop."""

    def __init__(self, task):
        self.task = task
        assert pickle.loads(pickle.dumps(copy.deepcopy(task))).seed == task.seed

    def learn(self, progress):
        steps = 0
        while not self.task.should_stop(steps):
            steps += 1
            if steps == self.task.settings.get("interrupt_at"):
                signal.raise_signal(signal.SIGINT)
        return {"steps": steps}

    def agent(self):
        return load_agent("random", self.task.sheet, self.task.players)

    def state_dict(self):
        return {}

    def load_state_dict(self, state):
        pass


def run_of(algorithm, out, **keys):
    config = {"algorithm": algorithm, "env": {"sheet": "mini"}, "checks": {"games": 2}}
    return train(config | keys, out=out, progress=False)


def test_a_long_batch_learns_of_the_budget_and_of_ctrl_c(tmp_path):
    assert run_of(Counts, tmp_path / "steps", steps=77).steps == 77
    assert run_of(Counts, tmp_path / "seconds", seconds=0.01, steps=1).seconds >= 0.01
    with pytest.raises(KeyboardInterrupt, match="saved at step 5;"):
        run_of(Counts, tmp_path / "stopped", settings={"interrupt_at": 5})


@pytest.mark.parametrize("clock, batches", [("wall", 2), ("cpu", 6)])
def test_the_cpu_clock_does_not_count_waiting(tmp_path, monkeypatch, clock, batches):
    now = {"perf_counter": 0, "process_time": 0}
    for name in now:
        monkeypatch.setattr(time, name, lambda name=name: now[name])

    class Waits(Counts):
        def __init__(self, task):
            self.task = task

        def learn(self, progress):
            now.update(perf_counter=now["perf_counter"] + 3, process_time=now["process_time"] + 1)
            return {"steps": 1, "total_regret": now["process_time"]}

    assert run_of(Waits, tmp_path, seconds=6, clock=clock).steps == batches


def test_a_running_sum_is_logged_as_its_last_value(tmp_path):
    class Sums(Counts):
        def learn(self, progress):
            return {"steps": 1, "total_regret": progress, "regret": progress}

    last = run_of(Sums, tmp_path, steps=400, checks={"games": 2, "count": 1}).metrics[-1]
    assert last["regret"] < last["total_regret"] == 399 / 400


@pytest.mark.parametrize("config", ["ppo", "dqn", "alphazero"])
def test_a_users_network_resumes_exactly_and_loads_only_if_allowed(networks, tmp_path, config):
    network, own = NOISY, {"settings.network": NOISY} | DEFAULT_LAYERS
    whole = tiny_run(config, tmp_path / "whole", own)
    stopped = tiny_run(config, tmp_path / "run", own, callback=lambda row: row["step"] < 300).folder
    for refused in (lambda: train(resume=stopped), lambda: evaluate(stopped)):
        with pytest.raises(InputError, match=f"--code {network}"):
            refused()
    train(resume=stopped, code=[network], progress=False)
    np.testing.assert_equal(outcome_of(stopped), outcome_of(whole.folder))
    assert evaluate(stopped, games=4, code=[network]).games == 4


def test_a_users_network_can_be_benchmarked(networks, tmp_path):
    entry = {"config": "ppo", "overrides": {"settings": {"network": NOISY, "games": 8}}}
    config = TINY_BENCHMARK | {"algorithms": [entry], "seeds": 1, "steps": 200, "games": 4}
    result = benchmark(config, out=tmp_path / "out", progress=False)
    assert [run["status"] for run in result.runs] == ["finished"]


@pytest.mark.parametrize("name, given", [("Short", r"\(5, 87\) and \(5, 2\)"), ("Flat", "88")])
def test_a_wrong_shape_is_refused_before_anything_is_written(networks, tmp_path, name, given):
    with pytest.raises(InputError, match=rf"shapes \(5, 88\) and \(5, 2\) .* not .*{given}"):
        tiny_run(
            "ppo", tmp_path / "run", {"settings.network": f"own_networks:{name}"} | DEFAULT_LAYERS
        )
    assert not (tmp_path / "run").exists()


def test_no_file_can_name_a_network_by_a_side_door(tmp_path):
    run = tiny_run("ppo", tmp_path / "run", {"opponent": "pool"})
    checkpoint = read_checkpoint(run.latest, with_state=True)
    copies = checkpoint.state["algorithm"]["opponents"]
    copies[0] = ("unwanted:Code", *copies[0][1:])
    write_checkpoint(run.latest, checkpoint)
    with pytest.raises(InputError, match="another network"):
        train(resume=run.folder)

    entry = '{<<: {config: ppo, grid: {settings: [{network: "unwanted:Code"}]}}}'
    (path := tmp_path / "b.yaml").write_text(f"algorithms: [{entry}]\ntasks: [{{}}]\nsteps: 9\n")
    with pytest.raises(InputError, match="--code unwanted:Code"):
        benchmark(path, out=tmp_path / "benchmark")
