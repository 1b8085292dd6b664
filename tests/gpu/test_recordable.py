"""All that a GPU records can be recorded, and the rest of an update never waits for it.

On the device `meta`, reading a value is an error. Two modes also refuse copies from the host.
"""

from contextlib import contextmanager
from dataclasses import replace

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from echt_spitze.envs.gpu import driver, graphs
from echt_spitze.envs.gpu.games import DeviceGames
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.learners.backends.gpu import GpuBackend, _sample
from echt_spitze.training.runs.loop import Run

WAITS = "linalg_eigh", "_linalg_eigh", "_linalg_svd", "_linalg_check_errors", "linalg_qr"


class NoHost(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        assert operation.overloadpacket.__name__ not in WAITS, f"{operation} waits for the device"
        for each in tree_leaves((arguments, keywords)):
            assert not (torch.is_tensor(each) and each.is_cpu and each.ndim), (
                f"{operation} on the host"
            )
        return operation(*arguments, **keywords or {})


class NoLists(TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), keywords=None):
        name = function.__name__
        index = arguments[1] if name in ("__getitem__", "__setitem__") else ()
        has_list = any(
            isinstance(i, list) for i in (index if isinstance(index, tuple) else [index])
        )
        assert name not in ("tensor", "new_tensor") and not has_list, f"{name} copies numbers"
        return function(*arguments, **keywords or {})


@contextmanager
def recording():
    with NoHost(), NoLists():
        yield


@pytest.mark.parametrize(
    "work",
    [
        lambda x: x.sum().item(),
        lambda x: x[:, [0]],
        lambda x: x + torch.ones(2).to(x),
        lambda x: x[x > 0],
    ],
)
def test_the_check_finds_what_a_graph_cannot_hold(work):
    with pytest.raises((AssertionError, RuntimeError, NotImplementedError)), recording():
        work(torch.empty(2, 2, device="meta"))


@pytest.fixture
def recorded(stand_in, monkeypatch):
    """Check each piece of work in place of recording it, and collect their names."""
    names = []

    def record(what, works, results, state):
        with recording():
            for work in works:
                work()
        names.append(what)
        return [lambda: None for _ in works]

    for module in ("envs.gpu.graphs", "training.learners.backends.recorded_network"):
        monkeypatch.setattr(f"echt_spitze.{module}.record", record)
    return names


def on_meta(config, overrides):
    """Return a learner on the device `meta`, and a rollout that it played on the CPU."""
    keys = {"device": "cpu", "gpu.games": False, "gpu.graphs": False, "gpu.compile": False}
    keys |= {"env.sheet": "level3@0-3", "settings.games": 4, "settings.horizon": 8}
    learner = Run(load_config(config, keys | overrides)).algorithm
    rollout = learner.collect(lambda logits, _: (logits.argmax(1), {"best": logits.amax(1)}))
    rollout._inputs = ()
    options = learner.task.options
    gpu = options.gpu.model_copy(update={"graphs": True, "bfloat16": False})
    learner.task = replace(
        learner.task, device="meta", options=options.model_copy(update={"gpu": gpu})
    )
    learner.network.to("meta")
    learner.optimiser, learner._backend = learner._new_optimiser(), GpuBackend(learner)
    return learner, rollout


@pytest.mark.parametrize(
    ("config", "more"),
    [
        ("ppo-cells", {}),
        ("pqn-cells", {}),
        ("ppo-gpu", {"env.players": 4}),
        ("ppo", {"settings.network": "plain"}),
        ("ppo", {"settings.network": "plain", "env.sheet": "mini"}),
    ],
)
def test_acting_the_passes_and_the_optimiser_can_be_recorded(recorded, config, more):
    learner, rollout = on_meta(config, more | {"settings.minibatch": 8})
    backend, seen = learner._backend, (rollout.observations[0], rollout.action_mask[0])
    with torch.no_grad():
        logits, values, *_ = backend._network.for_acting(learner.network)(
            *map(learner.to_device, seen)
        )
        backend._choose = _sample
        backend._decided(logits, values)
    learner.collect = lambda *_: rollout
    learner.learn_batch()  # It would raise if the update read anything from the device.
    assert recorded == ["the network", "choose", "the network", "the optimiser"]


def test_a_step_of_the_games_can_be_recorded(recorded, monkeypatch):
    monkeypatch.setattr(driver, "for_kernels", lambda *_: None)
    monkeypatch.setattr(driver, "launch", lambda *_: None)
    host = on_meta("ppo-cells", {})[0]._collector.games
    for replaces in (False, True):
        games = DeviceGames(host, 0, 2005, "meta", graphs=True, replaces=replaces)
        games.step(games.sample())
    assert len(recorded) == 4


def test_work_in_too_many_shapes_is_no_longer_recorded(stand_in):
    calls = []
    double = graphs.Recorded("doubling", lambda x: [calls.append(len(x)) or 2 * x], enabled=True)
    for size in 2 * [*range(1, 7)]:
        calls[:] = calls if size > 1 else []
        assert double(torch.ones(size))[0].sum() == 2 * size
    assert calls == [5, 6]


def test_the_batch_of_ppo_gpu_fits_eight_gigabytes(stand_in):
    """Count what a rollout keeps and what a backward pass needs, in float32, from a few rows."""
    settings = load_config("ppo-gpu").settings
    learner, rollout = on_meta("ppo-gpu", {"env.players": 4, "settings.games": 32})
    inputs, saved = learner._inputs_of(rollout), []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        learner.network(*inputs)
    kept, needed = (sum({id(t): t.nbytes for t in each}.values()) / 256 for each in (inputs, saved))
    # A rollout's inputs exist twice while they are joined, and activations twice while recording.
    assert 2 * kept * settings.games * settings.horizon + 2 * needed * settings.minibatch < 7e9
