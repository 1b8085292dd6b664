"""Sharing a batch out over threads changes a learner's speed, and only its rounding."""

import threading

import numpy as np
import pytest
import torch

from echt_spitze.agents.threads import torch_threads
from echt_spitze.game.games import Games
from echt_spitze.game.setup import GameSetup
from echt_spitze.networks import Cells
from echt_spitze.networks.building import build_network
from echt_spitze.training import PPO, train
from echt_spitze.training.learners.backends.shards import Shards
from helpers import outcome_of, tiny_run

ON_THREADS = {"threads": 3, "settings.network": "cells"}


@pytest.fixture
def threads_used(monkeypatch):
    """Let `cells` split even tiny batches, and collect the threads on which it runs."""
    used, forward = set(), Cells.forward

    def noting(self, *inputs):
        used.add(threading.get_ident())
        return forward(self, *inputs)

    monkeypatch.setattr(Cells, "fewest_rows_for_a_thread", 2)
    monkeypatch.setattr(Cells, "forward", noting)
    return used


def gradients(name, version, threads, order):
    setup = GameSetup("level2", 2)
    network = build_network(name, setup, [16], version=version)
    network.fewest_rows_for_a_thread, weights = 2, list(network.parameters())
    inputs = network.prepare(setup, Games(setup, np.arange(11)).states)
    logits, values, *outputs = Shards(network, threads).forward(network, inputs)
    loss = (logits.softmax(1) * torch.arange(88)).square().sum() + (values - 1).square().sum()
    loss += sum(each.square().mean() for each in dict(*outputs).values())
    if order == 2:
        first = torch.autograd.grad(loss, weights, create_graph=True)
        loss = sum(each.square().sum() for each in first)
    loss.backward()
    return torch.cat([each.grad.flatten() for each in weights])


@pytest.mark.parametrize(
    "name, version, order",
    [
        ("spaces", 0, 1),
        ("spaces", 1, 1),
        ("plain", 0, 1),
        ("plain", 1, 1),
        ("cells", 1, 1),
        ("cells", 1, 2),
    ],
)
def test_shards_give_the_gradients_of_the_whole_batch(name, version, order):
    whole, in_shards = (gradients(name, version, threads, order) for threads in (1, 3))
    assert whole.any()
    assert (whole - in_shards).norm() < 1e-4 * whole.norm()


@pytest.mark.parametrize("config", ["ppo", "dqn", "alphazero"])
def test_a_run_on_threads_resumes_bit_for_bit(config, threads_used, tmp_path):
    whole = tiny_run(config, tmp_path / "whole", ON_THREADS)
    tiny_run(config, tmp_path / "parts", ON_THREADS, callback=lambda row: row["step"] < 200)
    parts = train(resume=tmp_path / "parts", progress=False)
    assert len(threads_used) > 1
    np.testing.assert_equal(outcome_of(parts.folder), outcome_of(whole.folder))


def test_the_first_weights_do_not_depend_on_the_callers_threads(tmp_path):
    def outcome(threads):
        with torch_threads(threads):
            wide = {"settings.layers": [128, 128], "steps": 1}
            return outcome_of(tiny_run("dqn", tmp_path / str(threads), wide).folder)

    np.testing.assert_equal(outcome(1), outcome(2))


def test_a_loss_gets_the_whole_minibatch_in_the_calling_thread(threads_used, tmp_path):
    seen = set()

    class Watching(PPO):
        def loss(self, batch):
            loss, metrics = super().loss(batch)
            torch.autograd.grad(loss, self.network.head.weight, retain_graph=True)
            seen.add((threading.get_ident(), len(batch.logits) == len(batch.actions) > 40))
            return loss, metrics

    tiny_run("ppo", tmp_path / "run", ON_THREADS | {"algorithm": Watching})
    assert len(threads_used) > 1
    assert seen == {(threading.get_ident(), True)}


def test_a_network_with_a_subclasss_hook_gets_whole_batches(threads_used, tmp_path):
    class Hooked(PPO):
        def __init__(self, task):
            super().__init__(task)
            self.network.table.register_forward_hook(lambda *_: None)

    tiny_run("ppo", tmp_path / "run", ON_THREADS | {"algorithm": Hooked})
    assert threads_used == {threading.get_ident()}


def test_a_frozen_critic_trains_on_threads(threads_used, tmp_path):
    class FreezesCritic(PPO):
        def __init__(self, task):
            super().__init__(task)
            self.network.table.requires_grad_(False)
            self.network.context.requires_grad_(False)

    assert tiny_run("ppo", tmp_path / "run", ON_THREADS | {"algorithm": FreezesCritic}).steps >= 600
    assert len(threads_used) > 1
