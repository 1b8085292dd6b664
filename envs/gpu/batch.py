"""`GameBatch` with `device="cuda"`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from ...formats.errors import InputError, brief
from ...game.actions import as_actions
from ..batch import GameBatch, Step
from ..core import MASK_ADVICE
from . import driver

_GAMES, _STEPS = 40, 200  # The size of the comparison with the CPU.


class DeviceBatch(GameBatch):
    """A `GameBatch` that steps on a GPU and returns tensors. It resets and saves on the CPU."""

    _device_games: Any = None
    _graphs = True

    def __init__(self, *arguments: Any, device: Any, **options: Any) -> None:
        self._device = require_kernels(device)
        super().__init__(*arguments, **options)

    @property
    def sheet_index(self) -> Any:
        self._pull()
        return torch.as_tensor(super().sheet_index, device=self._device)

    @property
    def stepped_sheet_index(self) -> Any:
        return self._started().sheets.clone()

    @property
    def replaced(self) -> Any:
        return self._started().illegal & self._core.replaces

    def reset(self, seed: Any = None, start: Any = None) -> Step:
        self._pull()
        return self._push(super().reset(seed, start.cpu() if torch.is_tensor(start) else start))

    def step(self, actions: Any) -> Step:
        games = self._started()
        is_integer = torch.is_tensor(actions) and actions.dtype in (torch.int64, torch.int32)
        if not (is_integer and actions.shape == (self.games,)):
            on_host = actions.detach().cpu() if torch.is_tensor(actions) else actions
            actions = torch.from_numpy(as_actions(on_host, self.games))
        with driver.current(self._device), torch.inference_mode(False):
            games.step(actions.to(self._device, torch.int64))
        if not self._core.replaces:
            games.check(MASK_ADVICE)
        return self._now()

    def sample(self) -> Any:
        with driver.current(self._device), torch.inference_mode(False):
            return self._started().sample()

    def set_sheet_weights(self, weights: Any) -> None:
        super().set_sheet_weights(weights.cpu() if torch.is_tensor(weights) else weights)
        if self._device_games:
            self._device_games.push_weights()

    def state_dict(self) -> dict[str, Any]:
        self._pull()
        return super().state_dict()

    def load_state_dict(self, state: Mapping[str, Any]) -> Step | None:
        first = super().load_state_dict(state)
        return first and self._push(first)

    def __getstate__(self) -> dict[str, Any]:
        self._pull()
        return vars(self) | {"_device_games": None}

    def _started(self) -> Any:
        self._core.started()
        if not self._device_games:  # After a copy or unpickling.
            self._push(self._first_step())
        return self._device_games

    def _push(self, first: Step) -> Step:
        from .games import DeviceGames

        host, core = self._games, self._core
        with driver.current(self._device), torch.inference_mode(False):
            if not self._device_games or self._start != host.start_position.tobytes():
                options = self._device, self._graphs, core.replaces
                self._device_games = DeviceGames(host, self._reward, core.size, *options)
            self._start: bytes = host.start_position.tobytes()
            (games := self._device_games).push(core.keys)
        for tensor, array in zip(
            (*games.now[2:], games.sheets), (*first[2:], host.states["sheet"]), strict=True
        ):
            tensor.copy_(torch.from_numpy(np.ascontiguousarray(array)))
        games.illegal.fill_(False)
        return self._now()

    def _pull(self) -> None:
        if self._device_games:
            self._device_games.pull()
            self._core.keys[:] = self._device_games.keys.cpu().numpy()

    def _now(self) -> Step:
        return Step(*(each if self._reused else each.clone() for each in self._device_games.now))


def require_kernels(device: Any) -> str:
    """Return the name of a GPU that games can run on, or raise an error with the reason."""
    try:
        name = str(torch.device(device))
    except (RuntimeError, TypeError):
        name = "cpu"
    if not driver.is_gpu(name):
        raise InputError(f'device must be "cpu" or a CUDA GPU such as "cuda", not {brief(device)}')
    if not driver.has_kernels():
        raise InputError("games on a GPU need the extra `gpu`: pip install '.[gpu]'")
    try:
        return str(torch.zeros(1, device=name).device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"cannot use the device {name}: {error}") from None


def plays_as_the_cpu(device: str, graphs: bool, **game: Any) -> bool:
    """Return whether a few random games on a GPU give the CPU's outputs."""
    ours, theirs = DeviceBatch(_GAMES, **game, device=device), GameBatch(_GAMES, **game)
    ours._graphs = graphs
    found, expected = ours.reset(seed=0), theirs.reset(seed=0)
    for _ in range(_STEPS):
        pairs = zip(found, expected, strict=True)
        if not all(np.allclose(tensor.cpu().numpy(), array, atol=1e-5) for tensor, array in pairs):  # type: ignore[attr-defined]
            return False
        found, expected = ours.step(actions := theirs.sample()), theirs.step(actions)
    return True
