"""A stand-in for a GPU, so that the code for one runs on CPU tensors.

A graph is a tape of PyTorch operations and kernel launches. Like a CUDA graph, it replays on the
tensors that it was recorded with, and with the Python numbers of that moment.
"""

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

from echt_spitze.envs.gpu import batch, driver, kernels
from echt_spitze.game.actions import random_action
from echt_spitze.game.games import step_and_restart
from echt_spitze.game.observations.encoding import encode_all


class Tape(TorchDispatchMode):
    recording = None

    def __init__(self):
        super().__init__()
        self.steps = []

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        if operation is torch.ops.aten._local_scalar_dense.default:
            raise RuntimeError("operation not permitted when stream is capturing")
        result = operation(*arguments, **keywords or {})
        if not operation.is_view and operation.namespace != "profiler":
            self.steps.append(lambda: self._redo(operation, arguments, keywords or {}, result))
        return result

    @staticmethod
    def _redo(operation, arguments, keywords, result):
        again = operation(*arguments, **keywords)
        for old, new in zip(tree_leaves(result), tree_leaves(again), strict=True):
            if torch.is_tensor(old) and old is not new and old.data_ptr() != new.data_ptr():
                old.data.copy_(new)

    def __call__(self):
        with torch.no_grad():
            for step in self.steps:
                step()


def capture(works):
    for work in works:
        work()
    tapes = [Tape() for _ in works]
    for tape, work in zip(tapes, works, strict=True):
        try:
            with tape:
                Tape.recording = tape
                work()
        finally:
            Tape.recording = None
    return tapes


def for_kernels(data, dtype=None):
    return (
        data.copy()
        if isinstance(data, np.ndarray)
        else data.numpy().view(dtype or data.numpy().dtype)
    )


def in_a_loop(kernel, blocks, threads, *arguments):
    """Do a kernel's work far faster than Numba's simulator does."""
    if kernel is kernels.step:
        for game in range(0 if arguments[0][0] else len(arguments[-1])):
            step_and_restart(*arguments[1:], game)
    elif kernel is kernels.sample:
        rules, states, keys, wanted, actions = arguments
        for game in np.flatnonzero(wanted):
            actions[game] = random_action(rules[states[game]["sheet"]], states[game], keys, game)
    else:
        rules, blanks, states, is_new, observations, masks = arguments
        observations[is_new] = blanks[states["sheet"][is_new]]
        encode_all(rules, states, states["seat"].astype(np.int64), observations, masks)


@pytest.fixture
def stand_in(monkeypatch):
    def launch(*arguments):
        with _disable_current_modes():
            in_a_loop(*arguments)
        if Tape.recording is not None:
            Tape.recording.steps.append(lambda: in_a_loop(*arguments))

    replaced = {"is_gpu": lambda _: True, "has_kernels": lambda: True, "pinned": torch.clone}
    replaced |= {"has_bfloat16": lambda _: True, "capture": capture}
    for name, value in (replaced | {"for_kernels": for_kernels, "launch": launch}).items():
        monkeypatch.setattr(driver, name, value)
    monkeypatch.setattr(batch, "require_kernels", lambda _: "cpu")


@pytest.fixture(params=["stand-in", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    """The name of a device on which the code for a GPU runs: the stand-in's, or a real one."""
    if request.param == "stand-in":
        request.getfixturevalue("stand_in")
        return "cpu"
    if not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return "cuda"
