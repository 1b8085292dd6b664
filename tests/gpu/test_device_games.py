"""`GameBatch` on a GPU gives the CPU's outputs."""

import copy
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from types import FunctionType, SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from numba import typeof

from echt_spitze.envs import GameBatch, InputError, sheet_dict
from echt_spitze.envs.gpu import driver
from echt_spitze.envs.gpu.batch import DeviceBatch


def pair(device, games=6, **options):
    return GameBatch(games, **options, device="cuda"), GameBatch(games, **options)


def assert_same(found, expected):
    for tensor, array in zip(found, expected, strict=True):
        assert tensor.cpu().numpy().dtype == array.dtype
        np.testing.assert_allclose(tensor.cpu().numpy(), array, atol=1e-6)


def play_on(ours, theirs, steps):
    for _ in range(steps):
        assert_same([drawn := ours.sample()], [actions := theirs.sample()])
        assert_same(ours.step(drawn), theirs.step(actions))
    assert_same(*([each.sheet_index, each.stepped_sheet_index] for each in (ours, theirs)))


@pytest.mark.parametrize("sheet", ["level1", "mini@0-9", "level1@0-9", "level2@0-9", "level3@0-9"])
@pytest.mark.parametrize(
    ("players", "reward"), [(1, "score"), (2, "margin"), (3, "win"), (4, "score")]
)
def test_every_output_is_the_cpus(device, sheet, players, reward):
    ours, theirs = pair(
        device, 1000 if device == "cuda" else 3, players=players, sheet=sheet, reward=reward
    )
    assert isinstance(ours, DeviceBatch)
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    play_on(ours, theirs, 400 if device == "cuda" else 50 * players)


def test_resets_weights_copies_and_states_carry_over(device):
    ours, theirs = pair(device, sheet="mini@0-9")
    with pytest.raises(InputError, match="reset"):
        ours.sample()
    kept = ours.reset(seed=[1, 1, 2, 2, 3, 3])
    first = theirs.reset(seed=[1, 1, 2, 2, 3, 3])
    with torch.inference_mode():
        play_on(ours, theirs, 1)
    for each in (ours, theirs):
        each.set_sheet_weights(np.arange(10) > 7)
    play_on(ours, theirs, 80)
    assert_same(kept, first)
    assert_same(ours.reset(), theirs.reset())
    play_on(ours, theirs, 5)
    play_on(copy.deepcopy(ours), copy.deepcopy(theirs), 5)
    on_gpu, on_cpu = pair(device, sheet="mini@0-9")
    assert_same(
        on_gpu.load_state_dict(theirs.state_dict()), on_cpu.load_state_dict(ours.state_dict())
    )
    play_on(on_gpu, on_cpu, 5)
    assert_same(
        ours.reset(seed=4, start=kept.observation[0]),
        theirs.reset(seed=4, start=first.observation[0]),
    )
    play_on(ours, theirs, 80)


@pytest.mark.parametrize("action", [87, 88, -1, 2**40])
def test_an_illegal_action_raises_as_on_the_cpu_and_moves_no_game(device, action):
    ours, theirs = pair(device, sheet="mini")
    ours.reset(seed=0)
    actions = theirs.reset(seed=0).action_mask.argmax(1)
    actions[4], messages = action, []
    for batch, given in ((ours, torch.tensor(actions, device=device)), (theirs, actions)):
        with pytest.raises(InputError, match="game 4") as caught:
            batch.step(given)
        messages.append(str(caught.value))
    assert messages[0] == messages[1]
    with pytest.raises(InputError, match="6 integers"):
        ours.step(torch.zeros(6))
    play_on(ours, theirs, 3)


def test_illegal_actions_are_replaced_as_on_the_cpu(device):
    ours, theirs = pair(device, sheet="mini", illegal="replace", copy=False)
    ours.reset(seed=0), theirs.reset(seed=0)
    for actions in np.random.default_rng(0).choice([0, 60, 87, 99], (40, 6)):
        assert_same([*ours.step(actions), ours.replaced], [*theirs.step(actions), theirs.replaced])


def test_a_missing_device_or_extra_is_named(monkeypatch):
    with pytest.raises(InputError, match="device must be"):
        GameBatch(4, device="gpu")
    monkeypatch.setattr(driver, "has_kernels", lambda: False)
    with pytest.raises(InputError, match="extra `gpu`"):
        GameBatch(4, device="cuda")


def test_the_kernels_compile_for_a_gpu(stand_in, monkeypatch):
    if not os.environ.get("ECHT_SPITZE_HAS_GPU_EXTRA"):
        pytest.importorskip("numba_cuda")
    from numba import cuda

    launches, launch = {}, driver.launch

    def noting(kernel, *arguments):
        launches[kernel] = arguments[2:]
        launch(kernel, *arguments)

    monkeypatch.setattr(driver, "launch", noting)
    games = GameBatch(4, sheet="level3@0-3", device="cuda")
    games.reset(seed=0)
    games.step(games.sample())
    assert len(launches) == 3
    # numba-cuda asks the current device for its compute capability, even when it is given one.
    card = SimpleNamespace(compute_capability=(7, 5))
    with mock.patch("numba.cuda.dispatcher.get_current_device", lambda: card):
        for kernel, arguments in launches.items():
            ptx, _ = cuda.compile_ptx(kernel.py_func, tuple(map(typeof, arguments)), cc=(7, 5))
            assert kernel.py_func.__name__ in ptx and ".entry" in ptx


def on_threads(kernel, blocks, threads, *arguments):
    """Run a kernel's own source, with a Python thread for each thread of a block."""
    arguments = [
        a.view(np.recarray) if getattr(a, "dtype", np.dtype(int)).names else a for a in arguments
    ]

    def run(block, lane, barrier, tile):
        cuda = SimpleNamespace(
            grid=lambda _: block * threads + lane,
            blockIdx=SimpleNamespace(x=block),
            threadIdx=SimpleNamespace(x=lane),
            shared=SimpleNamespace(array=lambda shape, _: tile[: np.prod(shape)].reshape(shape)),
            syncthreads=barrier.wait,
        )
        source = kernel.py_func
        FunctionType(source.__code__, source.__globals__ | {"cuda": cuda})(*arguments)

    with ThreadPoolExecutor(threads) as pool:
        for block in range(blocks):
            shared = threading.Barrier(threads, timeout=120), np.full(48 << 10, 7, np.int8)
            for lane in [pool.submit(run, block, lane, *shared) for lane in range(threads)]:
                lane.result()


def test_the_kernels_own_source_gives_the_cpus_outputs(stand_in, monkeypatch):
    monkeypatch.setattr(driver, "launch", on_threads)
    monkeypatch.setattr(DeviceBatch, "_graphs", False)
    ours, theirs = pair(
        "cpu", 34, sheet=[sheet_dict("mini") | {"solo_rounds": 2}, "level3"], players=1
    )
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    play_on(ours, theirs, 12)
