"""Training on a GPU: it equals the usual way, and checks itself."""

from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from echt_spitze.envs import InputError
from echt_spitze.envs.gpu import driver
from echt_spitze.evaluation import evaluate
from echt_spitze.training import PPO, Soap, train
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.learners import learner as learner_module
from echt_spitze.training.learners.backends import gpu
from echt_spitze.training.learners.backends.cpu import Backend
from echt_spitze.training.learners.backends.recorded_optimiser import RecordedOptimiser
from echt_spitze.training.runs.loop import Run
from helpers import outcome_of

SMALL = {"env.sheet": "mini@0-3", "steps": 512, "threads": 2, "checks.count": 1, "checks.games": 4}
SMALL |= {"settings.games": 8, "settings.horizon": 16, "settings.minibatch": 32}


@pytest.fixture(autouse=True)
def short_self_check(monkeypatch):
    monkeypatch.setattr("echt_spitze.envs.gpu.batch._STEPS", 3)


def built(device, more=None, config="ppo-cells"):
    return Run(load_config(config, SMALL | {"device": device} | (more or {}))).algorithm


def run(device, out, more=None, config="ppo-cells", **options):
    overrides = SMALL | {"device": device} | (more or {})
    return train(config, overrides, out=out, progress=False, **options)


def first_legal(logits, values):
    return (logits > -1e8).long().argmax(1), {"best": logits.amax(1)}


def weights_of(learner):
    return torch.cat([each.detach().cpu().flatten() for each in learner.network.parameters()])


@pytest.mark.parametrize(
    ("more", "games_on_device"),
    [
        ({}, True),
        ({"env.players": 1, "settings.network": "relational"}, True),
        ({"gpu.games": False, "env.players": 3}, False),
        ({"opponent": ["greedy", "self"]}, False),
        ({"settings.group": 2}, False),
    ],
)
def test_a_rollout_is_the_usual_one(device, more, games_on_device, monkeypatch):
    ours = built(device, more)
    monkeypatch.setattr(learner_module, "GpuBackend", Backend)
    usual = built("cpu", more)
    for weights in (None, [0, 1, 0, 1], None):
        ours.set_sheet_weights(weights), usual.set_sheet_weights(weights)
        found, expected = ours.collect(first_legal), usual.collect(first_legal)
        for name in ("observations", "actions", "ended", "deals", "opponents", "played"):
            np.testing.assert_equal(getattr(found, name), getattr(expected, name))
        for name in ("rewards", "values", "log_probs"):
            np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-3)
        np.testing.assert_allclose(found.recorded["best"], expected.recorded["best"], atol=1e-3)
    assert bool(ours._backend._games) == games_on_device
    assert ours._collector.steps == usual._collector.steps
    later, (batch, *others) = ours.collect(), ours.minibatches(found, found.seats == 0)
    assert later.ended.shape[1] == 8 and {len(each.rows) for each in (batch, *others)} == {32}
    torch.testing.assert_close(batch.values, batch.take(found.values), atol=1e-3, rtol=0)


def test_actions_are_drawn_by_the_softmax():
    logits = torch.tensor([0.0, 1.0, -1e9, 2.0]).expand(20_000, 4)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        shares = gpu._sample(logits, None)[0].bincount() / len(logits)
    torch.testing.assert_close(shares, logits[0].softmax(0), atol=0.01, rtol=0)


class Anneals(PPO):
    """A learner that thaws a layer, and whose loss and clipping use changing Python numbers."""

    def __init__(self, task):
        super().__init__(task)
        self.calls = 0
        self.network.table.requires_grad_(False)

    def collect(self):
        return super().collect(first_legal)

    def loss(self, batch):
        self.calls += 1
        self.network.table.requires_grad_(self.calls > 6)
        self.settings = self.settings.model_copy(update={"max_gradient": 1 / self.calls})
        loss, metrics = super().loss(batch)
        return loss + batch.features.square().mean() * (self.calls % 3), metrics


@pytest.mark.parametrize("make", [Soap, partial(torch.optim.Adam, fused=True)])
def test_a_recorded_optimiser_follows_its_schedule(device, make):
    generator, shapes = torch.Generator().manual_seed(0), [(5, 5), (5,)]
    ours, usual = (
        [torch.zeros(s, device=device, requires_grad=True) for s in shapes] for _ in "ab"
    )
    recorded, optimisers = RecordedOptimiser(enabled=True), (make(ours), make(usual))
    for step in range(1, 50):
        for mine, theirs in zip(ours, usual, strict=True):
            mine.grad = torch.randn(mine.shape, generator=generator).to(device)
            theirs.grad = mine.grad.clone()
        for each in optimisers:
            each.param_groups[0]["lr"] = 0.1 / step
        recorded.step(optimisers[0], max_norm=step / 4)
        nn.utils.clip_grad_norm_(usual, step / 4)
        optimisers[1].step()
    assert len(recorded._recorded._graphs) == 1
    torch.testing.assert_close(ours, usual, atol=1e-4, rtol=1e-3)


def test_graphs_train_as_the_usual_steps_do(device, monkeypatch):
    """Use Adam, because SOAP's first steps magnify rounding where there is no gradient."""
    more = {"algorithm": Anneals, "settings.optimiser": "adam", "settings.learning_rate": 1e-3}
    recorded, unrecorded = built(device, more), built(device, more | {"gpu.graphs": False})
    monkeypatch.setattr(learner_module, "GpuBackend", Backend)
    usual = built("cpu", more)
    monkeypatch.setattr(usual._backend, "split", unrecorded._backend.split)
    start = weights_of(usual)
    for progress in (0, 0.3, 0.6, 0.9):
        metrics = [each.learn(progress) for each in (recorded, unrecorded, usual)]
    assert metrics[0] == pytest.approx(metrics[2], rel=0.1, abs=0.01)
    moves = [weights_of(each) - start for each in (recorded, unrecorded, usual)]
    assert (moves[0] - moves[1]).norm() < 0.05 * moves[1].norm()
    assert (moves[0] - moves[2]).norm() < 0.05 * moves[2].norm()
    backend = recorded._backend
    assert len(backend._network._passes) == len(backend._optimiser._recorded._graphs) == 2


def test_gradients_are_right_where_the_graphs_cannot_give_them(device):
    def gradients(graphs):
        learner = built(device, {"gpu.graphs": graphs})
        first, second, *_, last = learner.minibatches(learner.collect(first_legal))
        weights = [*learner.network.parameters()]
        for batch in (last, first, last):  # The graphs hold the last one, for one backward pass.
            batch.values.square().sum().backward(retain_graph=True)
        (slope,) = torch.autograd.grad(second.values.sum(), weights[2], create_graph=True)
        slope.square().sum().backward()
        return torch.cat([each.grad.flatten() for each in weights if each.grad is not None])

    found, expected = gradients(True), gradients(False)
    assert found.norm().item() == pytest.approx(expected.norm().item(), rel=1e-3)


class Counts(nn.Module):
    calls = 0

    def __init__(self, size, players, capturable=False, waits=False, drifts=False):
        super().__init__()
        self.layer, self.capturable = nn.Linear(size, 88 + players), capturable
        self.waits, self.drifts = waits, drifts

    def forward(self, x):
        Counts.calls += 1
        scale = (
            x.sum().item() if self.waits else 1 + Counts.calls % 7 * (self.drifts and self.training)
        )
        return (scale * self.layer(x)).tensor_split([88], 1)


@pytest.mark.parametrize("capturable", [False, True])
def test_a_users_network_and_choice_are_recorded_only_if_they_ask(device, capturable):
    def choose(logits, values):
        Counts.calls += 1
        return first_legal(logits, values)

    choose.capturable, options = capturable, {"capturable": capturable}
    learner = built(device, {"settings.network": Counts, "settings.network_settings": options})
    for _ in range(2):
        Counts.calls, rollout = 0, learner.collect(choose)
        Counts.calls = 0
        learner.collect(choose)
        batch = next(learner.minibatches(rollout))
    assert Counts.calls == (0 if capturable else 33)
    torch.testing.assert_close(batch.values, batch.take(rollout.values), atol=1e-3, rtol=0)


@pytest.mark.parametrize("optimiser", ["soap", "adam"])
def test_an_optimisers_hook_runs_at_every_step(device, optimiser):
    learner, calls = built(device, {"settings.optimiser": optimiser}), []
    learner.optimiser.register_step_post_hook(lambda *_: calls.append(1))
    for batch in learner.minibatches(learner.collect()):
        learner.minimise(batch.values.sum())
    assert len(calls) == 8


def test_a_users_recorded_network_is_not_run_again_for_a_gradient(device):
    more = {"settings.network": Counts, "settings.network_settings": {"capturable": True}}
    learner = built(device, more)
    first, *_ = learner.minibatches(learner.collect())
    with pytest.raises(InputError, match="Remove `capturable`"):
        first.values.sum().backward()


def test_a_hook_keeps_our_network_from_being_recorded(device):
    learner, calls = built(device), []
    learner.collect()
    learner.network.table.register_forward_hook(lambda *_: calls.append(1))
    learner.collect()
    assert len(calls) == 16


@pytest.mark.parametrize(
    ("fault", "message"), [("waits", "cannot be"), ("drifts", "other results")]
)
def test_a_recording_that_would_be_wrong_stops_the_run(stand_in, fault, message, tmp_path):
    more = {
        "settings.network": Counts,
        "settings.network_settings": {"capturable": True, fault: True},
    }
    with pytest.raises(InputError, match=rf"the network .*{message}.*gpu.graphs=false"):
        run("cpu", tmp_path / "run", more)
    assert run("cpu", tmp_path / "run", more | {"gpu.graphs": False}).steps == 512


def test_games_that_differ_from_the_cpus_stop_the_run(stand_in, monkeypatch, tmp_path):
    launch = driver.launch

    def spoils(kernel, *arguments):
        launch(kernel, *arguments)
        arguments[-2].flat[0] = 1

    monkeypatch.setattr(driver, "launch", spoils)
    with pytest.raises(InputError, match=r"differ from the CPU's.*gpu.games=false"):
        run("cpu", tmp_path / "run", {"gpu.graphs": False})


def test_logits_below_the_mask_never_choose_an_illegal_action(device):
    logits = torch.tensor([[-1e9, -1e10, -1e9]], device=device)
    assert gpu._sample(logits, None)[0].tolist() == [1]


def test_an_illegal_choice_raises(device):
    with pytest.raises(InputError, match="not a legal action"):
        built(device).collect(lambda logits, _: (logits.argmin(1), {}))


def test_a_run_that_diverges_says_so(device, tmp_path):
    class Explodes(PPO):
        def loss(self, batch):
            return batch.values.sum() * float("inf"), {}

    with pytest.raises(InputError, match="not finite"):
        run(device, tmp_path, {"algorithm": Explodes})


@pytest.mark.parametrize("config", ["ppo-cells", "pqn-cells", "dqn-cells", "alphazero", "ppo-gpu"])
def test_a_run_resumes_and_moves_to_the_cpu(device, config, tmp_path, monkeypatch):
    more = {"gpu.compile": False, "env.sheet": "mini@0-3", "steps": 384}
    more |= (
        {"settings.network": "cells", "settings.simulations": 2} if config == "alphazero" else {}
    )
    whole = run(device, tmp_path / "whole", more, config)
    cut = run(device, tmp_path / "cut", more, config, callback=lambda row: row["step"] < 100)
    assert cut.steps < train(resume=cut.folder, progress=False).steps
    if device == "cpu":
        np.testing.assert_equal(outcome_of(cut.folder), outcome_of(whole.folder))
    monkeypatch.undo()
    moved = train(None, {"device": "cpu", "steps": 512}, resume=cut.folder, progress=False)
    assert (moved.steps, moved.device) == (512, "cpu")
    assert evaluate(moved.latest, games=2).games == 2


def test_running_out_of_memory_gets_advice(stand_in, command, monkeypatch):
    def fails(works):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(driver, "capture", fails)
    status, _, errors = command("train ppo-cells env.sheet=mini checks.games=2 gpu.games=false")
    assert status == 1 and "settings.minibatch" in errors and "Traceback" not in errors


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_ppo_gpu_learns_within_eight_gigabytes(tmp_path):
    torch.cuda.reset_peak_memory_stats()
    result = train("ppo-gpu", {"steps": 8e6, "checks.count": 1}, out=tmp_path, progress=False)
    assert result.metrics[-1]["score"] > 55
    assert torch.cuda.max_memory_reserved() < 7 << 30


def test_ppo_gpu_compiles_as_whole_graphs(stand_in, monkeypatch):
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="eager", fullgraph=True))
    # The tape cannot hold compiled code, so a replay calls the work again.
    monkeypatch.setattr(driver, "capture", lambda works: [*map(torch.enable_grad(), works)])
    more = {"gpu.games": False, "gpu.bfloat16": False, "settings.network_settings": {"width": 8}}
    compiled, usual = (built("cpu", more | {"gpu.compile": on}, "ppo-gpu") for on in (True, False))
    assert compiled.learn(0.0) == pytest.approx(usual.learn(0.0), abs=1e-3)
