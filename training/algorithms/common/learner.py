"""What our own algorithms share: a network, an optimiser, a generator and opponents."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import AfterValidator, Field

from ....agents.base import Agent
from ....agents.contracts import Task
from ....agents.loading import from_weights
from ....formats.errors import InputError, one_of
from ....formats.schema import FieldError, Whole
from ....formats.users_code import names_code
from ....game.arrays import Ints
from ....game.deals import Stream, draw_keys
from ....game.setup import GameSetup
from ....networks.building import MAX_LAYERS, MAX_WIDTH, NETWORKS
from ....networks.torch_scope import seeded
from .opponents import Opponents
from .soap import Soap

MAX_BATCH = 1 << 20  # steps held at once
_OPTIMISERS: dict[str, Any] = {
    "adam": partial(torch.optim.Adam, eps=1e-6, fused=True),
    "soap": Soap,
}

Count = Annotated[Whole, Field(ge=1, le=MAX_BATCH)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Optimiser = Literal["adam", "soap"]
Layers = Annotated[
    tuple[Annotated[Whole, Field(ge=1, le=MAX_WIDTH)], ...],
    Field(min_length=1, max_length=MAX_LAYERS),
]


def _network_name(name: str) -> str:
    return name if names_code(name) else one_of("network", name, [*NETWORKS, "module:attribute"])


NetworkName = Annotated[str, AfterValidator(_network_name)]


class Diverged(InputError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not finite; a lower learning rate may help")


class Learner:
    """The parts of the `Algorithm` contract that don't depend on how the network learns.

    A subclass has a `Settings` model with a `learning_rate`, and adds `learn`.
    """

    def __init__(self, task: Task, network: Any, optimiser: Optimiser = "adam") -> None:
        self.task, self.settings = task, task.settings
        self.setup = GameSetup(task.sheet, task.players)
        self.network = network.to(task.device)
        self.optimiser = _OPTIMISERS[optimiser](self.network.parameters())
        self.rng = np.random.default_rng(draw_keys(task.seed, Stream.CHOICES, 1))
        self.opponents = Opponents(task, self.agent)

    def agent(self) -> Agent:
        return from_weights(self.network.weights(), "learner", self.setup)

    def begin_batch(self, progress: float) -> None:
        """Bring the schedules up to date. The learning rate falls in a straight line to zero."""
        self.opponents.update(progress, self.rng)
        self.optimiser.param_groups[0]["lr"] = self.settings.learning_rate * (1 - progress)

    @contextmanager
    def fitting(self) -> Iterator[None]:
        """Take gradient steps inside this. A user's network may have dropout or batch norm."""
        if not names_code(getattr(self.network, "kind", "")):
            yield
            return
        with seeded(int(self.rng.integers(2**63)), self.task.device):
            self.network.train()
            try:
                yield
            finally:
                self.network.eval()

    def descend(self, loss: torch.Tensor, max_norm: float | None = None) -> None:
        if not torch.isfinite(loss):
            raise Diverged("the loss")
        self.optimiser.zero_grad()
        loss.backward()
        self.step(max_norm)

    def step(self, max_norm: float | None) -> None:
        """Move the weights against their gradients."""
        if max_norm is not None:
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), max_norm)
        self.optimiser.step()

    def minibatches(self, samples: int, size: int) -> list[Ints]:
        """Shuffled indices, in equal parts of about `size`."""
        order = self.rng.permutation(samples)
        return np.array_split(order, max(round(samples / size), 1)) if samples else []

    def select(self, tensors: Iterable[torch.Tensor], rows: Ints) -> list[torch.Tensor]:
        index = torch.from_numpy(rows).to(self.task.device)
        return [tensor.index_select(0, index) for tensor in tensors]

    def state_dict(self) -> dict[str, Any]:
        return {
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "rng": self.rng.bit_generator.state,
            "opponents": self.opponents.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.rng.bit_generator.state = state["rng"]
        self.opponents.load_state_dict(state["opponents"])


def check_batch_size(games: int, horizon: int) -> None:
    if games * horizon > MAX_BATCH:
        raise FieldError(f"games x horizon must be at most {MAX_BATCH:,}", "horizon")


def reward_scale(reward: str) -> float:
    """What to multiply rewards by, so that values stay near 1 in size."""
    return 1.0 if reward == "win" else 0.1
