"""A copy of a batch of games on a GPU, which steps them without waiting for the host."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ...game.arrays import Ints
from ...game.deals import NO_SCRIPT
from ...game.games import Games
from ...game.observations.printed import printed
from ...game.state import ACTIONS, STATE, States
from . import driver, kernels
from .graphs import Recorded


class DeviceGames:
    """A GPU's copy of a batch of games, synced by `push` and `pull`. Ended games restart.

    Args:
        host: The games on the CPU. Their number, sheets and start position must stay the same.
        reward: The kind of reward, as `reward_code` gives it.
        size: The length of the observations.
        device: The GPU.
        graphs: Whether steps are CUDA graphs. Numba needs about 0.4 ms to launch a step otherwise.
        replaces: Whether an illegal action is replaced. Otherwise it stops all games.

    Attributes:
        now: The fields of a `Step`, which each step overwrites.
        states: The bytes of the games' states.
        sheets: The sheet on which each game took its last step.
        illegal: Whether each game's last action was illegal.
    """

    def __init__(
        self, host: Games, reward: int, size: int, device: str, graphs: bool, replaces: bool = False
    ) -> None:
        def zeros(dtype: torch.dtype, *shape: int) -> Tensor:
            return torch.zeros(shape, dtype=dtype, device=device)

        games, setup, self.host, self._replaces = len(host.rows), host.setup, host, replaces
        self.observations, self.masks = (zeros(torch.int8, games, n) for n in (size, ACTIONS))
        self.deals, self.keys, self.sheets, seats, self._actions, self._refused = (
            zeros(torch.int64, games) for _ in range(6)
        )
        self.rewards, scores = (
            zeros(kind, games, setup.players) for kind in (torch.float32, torch.int32)
        )
        self.ended, self.illegal, everywhere = (zeros(torch.bool, games) for _ in range(3))
        self.states = zeros(torch.uint8, games * STATE.itemsize)
        self._weights, self._blocked = zeros(torch.float64, len(setup.sheets)), zeros(torch.bool, 1)
        self.now = self.observations, self.masks, seats, self.rewards, self.ended, scores
        self._state = [*self.now, self.states, self.deals, self.keys, self.sheets, self.illegal]
        self._state += [self._actions, self._refused, self._blocked]

        view = driver.for_kernels
        rules, states = view(setup.sheet_rules), view(self.states, STATE)
        own = self.deals, self._actions, self.sheets, seats, self.rewards, self.ended, scores
        fixed = rules, reward, view(self._weights), view(host.start_position), view(NO_SCRIPT)
        self._for_step = view(self._blocked), *fixed, states, *map(view, own)
        shown = self.ended, self.observations, self.masks
        self._for_observe = rules, view(printed(setup, size)), states, *map(view, shown)
        self._for_sample, self._for_replace = (
            (rules, states, *map(view, (self.keys, wanted, self._actions)))
            for wanted in (everywhere.fill_(True), self.illegal)
        )
        self._step = Recorded("a step of the games", self._take, graphs)
        self._sample = Recorded("drawing actions", self._draw, graphs)

    def push(self, keys: Ints | None = None) -> None:
        """Upload the host's games and sheet weights, and the generators of `sample`."""
        host = self.host
        self.states.copy_(torch.from_numpy(host.states.view(np.uint8)))
        self.deals.copy_(torch.from_numpy(host.deals))
        if keys is not None:
            self.keys.copy_(torch.from_numpy(keys))
        self.push_weights()
        self.ended.fill_(True)  # Every game's sheet is new to its observation.
        self._observe()
        self.ended.fill_(False)

    def push_weights(self) -> None:
        self._weights.copy_(torch.from_numpy(self.host.cumulative_weights))

    def pull(self) -> None:
        """Wait for the device, and copy the games back to the host."""
        self.host.states[:], self.host.deals[:] = as_states(self.states), self.deals.cpu().numpy()

    def step(self, actions: Tensor) -> None:
        """Take an action in each game. After an illegal one, no game moves until `check`."""
        self._step(actions, state=self._state)

    def sample(self) -> Tensor:
        """Return a random legal action for each game."""
        return self._sample(state=self._state)[0]

    def check(self, advice: str = "") -> None:
        """Wait for the device, and raise the CPU's error if an action was illegal."""
        if self._blocked.item():
            self._blocked.fill_(False)
            self.pull()
            self.host.check(self.host.rows, self._refused.cpu().numpy(), advice)

    def _take(self, actions: Tensor) -> list[Tensor]:
        within = self._actions.copy_(actions).clamp(0, ACTIONS - 1)
        allowed = self.masks.gather(1, within[:, None])[:, 0]
        self.illegal.copy_((allowed == 0) | (within != actions))
        if self._replaces:
            self._launch(kernels.sample, kernels.THREADS, self._for_replace)
        else:
            self._refused.copy_(torch.where(self._blocked, self._refused, actions))
            self._blocked |= self.illegal.any()
        self._launch(kernels.step, kernels.THREADS, self._for_step)
        self._observe()
        return []

    def _draw(self) -> list[Tensor]:
        self._launch(kernels.sample, kernels.THREADS, self._for_sample)
        return [self._actions.clone()]

    def _observe(self) -> None:
        self._launch(kernels.observe, kernels.TILE, self._for_observe)

    def _launch(self, kernel: Any, threads: int, arguments: tuple[Any, ...]) -> None:
        driver.launch(kernel, -(-len(self.deals) // threads), threads, *arguments)


def as_states(octets: Tensor) -> States:
    """Return the bytes on a tensor's last axis as states on the host."""
    return octets.cpu().numpy().view(STATE)
