"""All our algorithms build on `Learner`, which holds the network, optimiser and opponents."""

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

from ...agents.base import Agent
from ...agents.contracts import Task
from ...agents.loading import from_weights
from ...formats.errors import InputError, warn
from ...formats.schema import Model
from ...game.arrays import Ints, Numbers
from ...game.deals import Stream, draw_keys
from ...game.setup import GameSetup
from ...networks.building import build_network
from ...networks.kinds import Kind, kind_for
from ...networks.torch_scope import torch_scope
from .opponents import Opponents
from .regret import RegretMeter
from .shards import Shards
from .soap import Soap

Metrics = dict[str, Any]  # Each name has a number, or a tensor that holds one number.

LARGE_BATCH = 1 << 17  # A batch with more positions than this can take many seconds.
_OPTIMISERS: dict[str, Any] = {
    "adam": partial(torch.optim.Adam, eps=1e-6, fused=True),
    "soap": Soap,
}


class Diverged(InputError):
    """Training produced a number that is infinite or NaN."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} is not finite; a lower learning rate may help")


class _Abandoned(Exception):
    """The run has to stop, and the current batch is too large to finish first."""


class Learner:
    """This class implements the parts of `Algorithm` that don't depend on how the network learns.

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
    size_settings: ClassVar[tuple[str, ...]] = ("layers", "network_settings")
    values_every_seat: ClassVar[bool] = False  # Otherwise the network values only the mover's seat.

    task: Task
    settings: Any
    setup: GameSetup
    network: Any
    optimiser: torch.optim.Optimizer
    rng: np.random.Generator
    opponents: Opponents
    regret_meter: RegretMeter | None
    shards: Shards
    progress: float

    def __init__(self, task: Task) -> None:
        self.task, self.settings, self.progress = task, task.settings, 0.0
        self.setup = GameSetup(task.sheet, task.players)
        self.network = self.new_network().to(task.device).eval()
        self.shards = Shards(self.network, task.threads if is_built_in(self.new_network) else 1)
        optimiser = getattr(self.settings, "optimiser", "adam")
        self.optimiser = _OPTIMISERS[optimiser](self.network.parameters())
        self.rng = np.random.default_rng(draw_keys(task.seed, Stream.CHOICES, 1))
        self.opponents = Opponents(task, self.network.weights)
        measures = task.options.regret
        self.regret_meter = RegretMeter(self.setup, self.settings.games) if measures else None

    @classmethod
    def ignored_keys(cls, settings: Any, players: int, version: int) -> dict[str, str]:
        """Return the config keys that would have no effect on this learner, each with the reason.

        `version` is that of the observations. A run refuses these keys if the user changed them.
        """
        kind = cls.network_kind(settings, version)
        how = f"is sized by settings.{kind.sized_by}" if kind.sized_by else "has a fixed size"
        unused = (size for size in cls.size_settings if size != kind.sized_by)
        return {f"settings.{size}": f"the network {kind.config_name} {how}" for size in unused}

    @classmethod
    def network_kind(cls, settings: Any, version: int) -> Kind:
        """Return the kind of network that the learner trains under these settings."""
        return kind_for(settings.network, version)

    def new_network(self) -> Any:
        """Build the untrained network that the settings describe, from the task's seed."""
        settings, task = self.settings, self.task
        return build_network(
            self.network_kind(settings, task.version).config_name,
            self.setup,
            settings.layers,
            task.seed,
            self.values_every_seat,
            task.version,
            getattr(settings, "network_settings", None),
        )

    def agent(self) -> Agent:
        """Return an agent that plays with a copy of the current weights."""
        return from_weights(self.network.weights(), "learner", self.setup)

    def learn(self, progress: float) -> Metrics:
        """Move the schedules to `progress`, learn from one batch of play, and return metrics.

        If the run must stop during a large batch, the learner returns to where it was before the
        batch. A resumed run then repeats that batch, and so still equals an unbroken run.
        """
        before = copy.deepcopy(self.state_dict()) if self.has_large_batches else None
        self.progress = progress
        for group in self.optimiser.param_groups:
            group["lr"] = self.settings.learning_rate * (1 - progress)
        self.update_opponents()
        try:
            with torch_scope(self._torch_seed(), self.task.device):
                metrics = self.learn_batch()
        except _Abandoned:
            assert before is not None
            self.load_state_dict(before)
            if progress == 0:
                warn(
                    "the run stopped within its first batch, so it has learnt nothing yet. "
                    "A smaller settings.games makes batches shorter"
                )
            return {"steps": 0}
        return metrics | (self.regret_meter.metrics() if self.regret_meter else {})

    def learn_batch(self) -> Metrics:
        """Play, take gradient steps, and return the number of `steps` played with other metrics."""
        raise NotImplementedError

    def positions_per_batch(self) -> float:
        """Return roughly how many positions go through the network in one batch."""
        settings = self.settings
        return settings.games * settings.horizon * (1 + settings.epochs)

    @property
    def has_large_batches(self) -> bool:
        """Whether a batch takes so long that Ctrl-C or a budget in seconds must not wait for it."""
        return self.positions_per_batch() > LARGE_BATCH

    def abandon_if_stopped(self) -> None:
        """Give up the current batch if it is a large one and the run has to stop."""
        if self.has_large_batches and self.task.should_stop(0):
            raise _Abandoned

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
        self.abandon_if_stopped()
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
        } | ({"regret": self.regret_meter.state_dict()} if self.regret_meter else {})

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.rng.bit_generator.state = state["rng"]
        self.opponents.load_state_dict(state["opponents"])
        if self.regret_meter:
            self.regret_meter.load_state_dict(state["regret"])

    def _torch_seed(self) -> int | None:
        """Return a seed for torch's generator, if a subclass or a user's network might draw on it.

        Our own code never does, so our runs in several threads need not wait for that generator.
        """
        kind = self.network_kind(self.settings, self.task.version)
        if is_built_in(type(self)) and not kind.is_users:
            return None
        # Drawing from a copy leaves an empty subclass with its parent's random numbers.
        return int(copy.deepcopy(self.rng).integers(2**63))


def is_built_in(code: Any) -> bool:
    """Return whether a class or a method is defined among our algorithms, and not by a user."""
    return code.__module__.startswith(__name__.removesuffix("learner"))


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
