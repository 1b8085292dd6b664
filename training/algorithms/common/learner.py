"""What all our algorithms share: a network, an optimiser, a random generator and opponents."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from ....agents.base import Agent
from ....agents.contracts import Task
from ....agents.loading import from_weights
from ....formats.errors import InputError
from ....formats.schema import Model
from ....formats.users_code import names_code
from ....game.arrays import Ints, Numbers
from ....game.deals import Stream, draw_keys
from ....game.setup import GameSetup
from ....networks.building import build_network
from ....networks.policy.network import PolicyNetwork
from ....networks.torch_scope import seeded
from .opponents import Opponents
from .soap import Soap

Metrics = dict[str, Any]  # Each name has a number, or a tensor that holds one number.

_OPTIMISERS: dict[str, Any] = {
    "adam": partial(torch.optim.Adam, eps=1e-6, fused=True),
    "soap": Soap,
}


class Diverged(InputError):
    """Training produced a number that is infinite or NaN."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not finite; a lower learning rate may help")


class Learner:
    """The parts of the `Algorithm` contract that don't depend on how the network learns.

    A learner declares a `Settings` model with a `learning_rate`, and implements `learn_batch`.

    Attributes:
        task: What the run asks the learner to learn.
        settings: The config's `settings`, as an instance of the class's `Settings`.
        network: The `torch.nn.Module` that is trained.
        optimiser: The PyTorch optimiser that trains the network.
        rng: A NumPy generator that is seeded by the run, and saved with it.
        progress: The share of the budget that has been spent, from 0 to 1.
    """

    Settings: ClassVar[type[Model]]

    task: Task
    settings: Any
    setup: GameSetup
    network: Any
    optimiser: torch.optim.Optimizer
    rng: np.random.Generator
    opponents: Opponents
    progress: float

    def __init__(self, task: Task, network: Any, optimiser: str = "adam") -> None:
        self.task, self.settings, self.progress = task, task.settings, 0.0
        self.setup = GameSetup(task.sheet, task.players)
        self.network = network.to(task.device).eval()
        self.optimiser = _OPTIMISERS[optimiser](self.network.parameters())
        self.rng = np.random.default_rng(draw_keys(task.seed, Stream.CHOICES, 1))
        self.opponents = Opponents(task, self.agent)

    @classmethod
    def ignored_keys(cls, settings: Any, players: int, version: int) -> dict[str, str]:
        """Return the config keys that would have no effect on this learner, each with the reason.

        `version` is that of the observations. A run refuses these keys if the user changed them.
        """
        if names_code(getattr(settings, "network", "")):
            return {"settings.layers": f"the network {settings.network} chooses its own layers"}
        return {}

    def agent(self) -> Agent:
        """Return an agent that plays with a copy of the current weights."""
        return from_weights(self.network.weights(), "learner", self.setup)

    def learn(self, progress: float) -> Metrics:
        """Move the schedules to `progress`, learn from one batch of play, and return metrics."""
        self.progress = progress
        for group in self.optimiser.param_groups:
            group["lr"] = self.settings.learning_rate * (1 - progress)
        self.update_opponents()
        if not self._runs_users_code():
            return self.learn_batch()
        # Drawing the seed from a copy leaves an empty subclass with its parent's random numbers.
        seed = copy.deepcopy(self.rng).integers(2**63)
        with seeded(int(seed), self.task.device):
            return self.learn_batch()

    def learn_batch(self) -> Metrics:
        """Play, take gradient steps, and return the number of `steps` played with other metrics."""
        raise NotImplementedError

    def update_opponents(self) -> None:
        """Prepare the opponents for the next batch of play."""
        self.opponents.update(self.progress, self.rng)

    @contextmanager
    def training_mode(self) -> Iterator[None]:
        """Switch on dropout and the updates of batch norm, which a user's network may have."""
        self.network.train()
        try:
            yield
        finally:
            self.network.eval()

    def descend(self, loss: Tensor, max_norm: float | None = None) -> None:
        """Take one step of the optimiser on `loss`, with the gradient clipped to `max_norm`."""
        if not np.isfinite(loss.item()):
            raise Diverged("the loss")
        self.optimiser.zero_grad()
        loss.backward()
        if max_norm is not None:
            trained = [each for group in self.optimiser.param_groups for each in group["params"]]
            norm = get_total_norm([each.grad for each in trained if each.grad is not None])
            if norm.item() + 1e-6 > max_norm:  # Torch's own clipping always pays for the scaling.
                clip_grads_with_norm_(trained, max_norm, norm)
        self.optimiser.step()

    def minibatches(self, samples: int, size: int) -> list[Ints]:
        """Shuffle the indices below `samples`, and split them into equal parts of about `size`."""
        order = self.rng.permutation(samples)
        return np.array_split(order, max(round(samples / size), 1)) if samples else []

    def select(self, tensors: Iterable[Tensor], rows: Ints) -> list[Tensor]:
        """Return the given rows of each tensor."""
        index = self.tensor(rows)
        return [tensor.index_select(0, index) for tensor in tensors]

    def tensor(self, array: Numbers) -> Tensor:
        """Return a NumPy array as a tensor on the learner's device."""
        return torch.from_numpy(array).to(self.task.device)

    def state_dict(self) -> dict[str, Any]:
        """Return everything that a run needs in order to resume exactly."""
        return {
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "rng": self.rng.bit_generator.state,
            "opponents": self.opponents.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.rng.bit_generator.state = state["rng"]
        self.opponents.load_state_dict(state["opponents"])

    def _runs_users_code(self) -> bool:
        """Return whether a subclass or a user's network might draw from torch's generator.

        Our own code never does, so our runs in several threads need not wait for that generator.
        """
        return not is_built_in(type(self)) or names_code(getattr(self.settings, "network", ""))


def new_network(task: Task, seat_values: bool = False) -> PolicyNetwork:
    """Build the policy network that the task's settings describe, from the task's seed."""
    settings, setup = task.settings, GameSetup(task.sheet, task.players)
    kind = getattr(settings, "network", "plain")
    return build_network(kind, setup, settings.layers, task.seed, seat_values, task.version)


def is_built_in(cls: type) -> bool:
    """Return whether a class is defined in this package of algorithms, and not by a user."""
    return cls.__module__.startswith(__name__.removesuffix("common.learner"))


def mean_metrics(logs: Iterable[Mapping[str, float]]) -> dict[str, float]:
    """Average each metric over the logs that have it."""
    values = defaultdict(list)
    for log in logs:
        for name, value in log.items():
            values[name].append(value)
    return {name: sum(each) / len(each) for name, each in values.items()}


def reward_scale(reward: str) -> float:
    """Return the factor for this kind of reward that keeps values near 1 in size."""
    return 1.0 if reward == "win" else 0.1
