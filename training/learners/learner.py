"""The base class of all our algorithms, and of users' own."""

import copy
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor

from ...agents.contracts import Task
from ...agents.loading import from_weights
from ...envs.gpu import driver
from ...formats.errors import InputError, warn
from ...formats.schema import FieldError
from ...game.arrays import Ints
from ...game.deals import Stream, draw_keys
from ...game.games import views_of
from ...game.setup import GameSetup
from ...game.state import ACTIONS
from ...networks.building import build_network, load_weights
from ...networks.kinds import Kind, kind_for
from ...networks.policy.network import MASKED_LOGIT, ObservationNetwork, evaluating, to_device
from ...networks.torch_scope import torch_scope
from . import settings as types
from .backends.cpu import Backend
from .backends.gpu import GpuBackend
from .batch import Batch
from .choices import Choose
from .collector import Collector
from .logs import Log, Metrics, described
from .opponents import Opponents
from .optimisers import Adam
from .rollout import Rollout
from .soap import Soap
from .subclasses import SubclassGuard, require_parents_settings


class _Abandoned(BaseException):
    """Raised when the run must stop and the current batch is too large to finish first."""


class Learner:
    """The base class of an algorithm: it plays, has a network and an optimiser, and resumes.

    A subclass implements `learn_batch`, and may extend `Settings`. The attributes that it adds are
    saved with the run.

    Args:
        task: What to learn. `train` builds the learner and passes this in.

    Attributes:
        task: What to learn.
        settings: The config's `settings`, as an instance of `Settings`.
        network: The `torch.nn.Module` to train.
        optimiser: The PyTorch optimiser that trains it.
        rng: A NumPy generator that the run seeds and saves.
        progress: The share of the budget that is spent, from 0 to 1.
        not_saved: The names of attributes that `__init__` makes again, and that need no saving.

    Example:
        ```python
        from echt_spitze.training import Learner, train


        class Reinforce(Learner):
            def learn_batch(self):
                rollout = self.collect()
                returns, used = rollout.lambda_returns(rollout.values, gamma=1.0, trace=0.9)
                for batch in self.minibatches(rollout, used):
                    error = batch.take(returns) - batch.values
                    chosen = batch.log_probs.gather(1, batch.actions[:, None])[:, 0]
                    self.minimise(-(chosen * error.detach()).mean() + error.square().mean())


        train({"algorithm": Reinforce}, {"env.sheet": "mini", "env.players": 1, "steps": 1})
        ```
    """

    class Settings(types.RolloutSettings):
        """The keys under `settings`."""

        network: types.NetworkName = "cells"
        layers: types.Layers = (128, 128)
        network_settings: types.NetworkSettings = Field(default_factory=dict)
        games: types.Games = Field(32, le=65_536)
        horizon: types.Horizon = Field(32, ge=1, le=4096)
        minibatch: types.Minibatch = 256
        epochs: types.Epochs = 1
        optimiser: types.Optimiser = "soap"
        learning_rate: types.LearningRate = 4e-3
        max_gradient: types.MaxGradient = 1.0
        group: types.Group = 1

        @model_validator(mode="after")
        def _groups_are_whole(self) -> Self:
            if self.games % self.group:
                raise FieldError(f"must divide settings.games, which is {self.games}", "group")
            return self

    not_saved: ClassVar[tuple[str, ...]] = ()
    size_settings: ClassVar[tuple[str, ...]] = ("layers", "network_settings")
    values_every_seat: ClassVar[bool] = False  # Otherwise only the mover's seat gets a value.
    copy_samples: ClassVar[bool | None] = None  # `Opponents` describes it.

    # The attributes that our classes annotate are ours to save. Any other is a subclass's.
    task: Task
    settings: Any
    setup: GameSetup
    network: Any
    optimiser: torch.optim.Optimizer
    rng: np.random.Generator
    progress: float
    _collector: Collector
    _backend: Backend
    _log: Log
    _guard: SubclassGuard

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        require_parents_settings(cls)

    def __init__(self, task: Task) -> None:
        self.task, self.settings, self.progress = task, task.settings, 0.0
        self.setup = GameSetup(task.sheet, task.players)
        self.network = self._new_network()
        if task.init:
            load_weights(self.network, task.init[1], f"init: {task.init[0]}")
        self.network.to(task.device)
        self.optimiser = self._new_optimiser()
        self.rng = np.random.default_rng(draw_keys(task.seed, Stream.CHOICES, 1))
        league = Opponents(task, self.setup, lambda: self.network.weights(), self.copy_samples)
        league.line_up(self.rng)
        self._collector = Collector(task, self.setup, league, *self._games_and_group())
        on_gpu = driver.is_gpu(task.device) and isinstance(self.network, ObservationNetwork)
        self._backend = (GpuBackend if on_gpu else Backend)(self)
        self._log = Log(type(self).__name__)
        self._guard = SubclassGuard(self)

    def learn_batch(self) -> Metrics | None:
        """Play and learn once. The run saves and stops only between two calls.

        Returns:
            Numbers to log, or None. If you play games without `collect`, give the batch's whole
            number of moves as `steps`.
        """
        raise InputError(f"{type(self).__name__} must implement learn_batch()")

    def collect(self, choose: Choose | None = None) -> Rollout:
        """Play `settings.horizon` steps in each game, and count them.

        The last rollout of a run is shorter if it would end over 5% past the budget.

        Args:
            choose: Takes the masked logits (games, 88) and the mover's values (games,), and returns
                the actions and a dict of tensors to record. By default, actions are sampled. On a
                GPU it becomes a CUDA graph if it has the attribute `capturable = True`.

        Returns:
            The steps played.
        """
        return self._collect(choose, keep_inputs=True)

    def minibatches(
        self, rollout: Rollout, used: Any = None, epochs: int | None = None
    ) -> Iterator[Batch]:
        """Yield shuffled passes over a rollout, with the network's outputs.

        Args:
            rollout: What `collect` returned.
            used: Booleans (steps, games) for the steps to train on. The default is all.
            epochs: The number of passes. The default is `settings.epochs`.

        Yields:
            Batches of about `settings.minibatch` steps.
        """
        rollout.require_as_observed()
        used = (
            rollout.played if used is None else rollout.checked(used, "used", rollout.played.shape)
        )
        steps = np.flatnonzero(np.logical_and(used, rollout.played))
        inputs = self._inputs_of(rollout)
        for part in self._shuffled(len(steps), epochs):
            index = self.to_device(steps[part])
            chosen = [each.index_select(0, index) for each in inputs]
            yield Batch(rollout, steps[part], chosen, self._backend.forward(self.network, chosen))

    def minimise(self, loss: Tensor | tuple[Tensor, Metrics]) -> None:
        """Take one step of the optimiser, with the gradient clipped to `settings.max_gradient`.

        Args:
            loss: A scalar tensor, or a pair of that and numbers to log.
        """
        loss, metrics = loss if isinstance(loss, tuple | list) and len(loss) == 2 else (loss, {})
        if not isinstance(loss, Tensor) or loss.ndim:
            raise InputError(
                f"{type(self).__name__}: the loss must be a scalar tensor, not {described(loss)}"
                + (". Is `.mean()` missing?" if torch.is_tensor(loss) else "")
            )
        if not loss.requires_grad:
            raise InputError(
                f"{type(self).__name__}: the loss has no gradient, so nothing would be learnt. "
                "Compute it from the batch's tensors, without `.detach()`, `.item()` or NumPy"
            )
        self._log.add(metrics)
        self._descend(loss, self.settings.max_gradient)

    def log_metrics(self, metrics: Metrics | None) -> None:
        """Log numbers, or tensors of one number. A row of `metrics.csv` has their means.

        Args:
            metrics: The numbers by name. One that is not finite is left out.
        """
        self._log.add({} if metrics is None else metrics)

    def run(
        self, observations: Any, action_mask: Any = None, network: Any = None
    ) -> tuple[Tensor, Tensor]:
        """Run the network on any observations, such as afterstates.

        Under `torch.no_grad()` it runs in evaluation mode, as it does when it plays.

        Args:
            observations: An array or a tensor (..., size).
            action_mask: The legal actions (..., 88). The default is all.
            network: A copy of the network to run instead, such as a target.

        Returns:
            The masked logits (..., 88), and the values (...) for the observer.
        """
        seen, size = self.to_device(observations), self._collector.source.size
        shape = (*seen.shape[:-1], ACTIONS)
        legal = self.to_device(np.ones(shape, bool) if action_mask is None else action_mask).bool()
        if seen.shape[-1:] != (size,) or legal.shape != shape:
            raise InputError(
                f"run needs observations of (n, {size}) and an action mask of (n, {ACTIONS}), not "
                f"{tuple(seen.shape)} and {tuple(legal.shape)}"
            )
        legal, network = legal.reshape(-1, ACTIONS), self.network if network is None else network
        inputs = network.read(self.setup, seen.reshape(-1, size), legal)
        with nullcontext() if torch.is_grad_enabled() else evaluating(network):
            logits, values, *_ = network(*inputs)
        return logits.where(legal, MASKED_LOGIT).reshape(shape), values[:, 0].reshape(shape[:-1])

    def to_device(self, array: Any) -> Tensor:
        """Return an array as a tensor on the learner's device, without waiting for a GPU."""
        return to_device(torch.as_tensor(array), self.task.device)

    def copy_network(self) -> Any:
        """Return a copy of the network that gets no gradients, such as a target or a teacher.

        Returns:
            A `torch.nn.Module` in evaluation mode, which `batch.run` takes.
        """
        return copy.deepcopy(self.network).requires_grad_(False).eval()

    def agent(self, network: Any = None) -> Any:
        """Return the agent that is evaluated and saved. It plays the highest logit.

        An override returns an object with `act(observation)`, and perhaps `act_batch`. Its
        checkpoints then hold the learner's whole state, and load with `--code`.

        Args:
            network: A copy of the network to play with instead, such as a moving average.
        """
        weights = (self.network if network is None else network).weights()
        return from_weights(weights, "learner", self.setup)

    @property
    def sheet_count(self) -> int:
        """The number of sheets in the learner's pool, 1 for a single sheet."""
        return len(self.setup.sheet_rules)

    def set_sheet_weights(self, weights: Any) -> None:
        """Set how likely each sheet is, in training games that start from now on.

        Args:
            weights: `sheet_count` numbers, none negative, which need not sum to 1. None makes
                them equal.
        """
        self._collector.set_sheet_weights(weights)

    def set_opponent_weights(self, weights: Any) -> None:
        """Set how likely each member of a league is, in training games that start from now on.

        Args:
            weights: A number for each name in the config's `opponent`. None makes them equal.
        """
        self._collector.set_opponent_weights(weights)

    def state_dict(self) -> dict[str, Any]:
        """Return all that a run needs to resume exactly, a subclass's attributes included."""
        own = {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
        own["rng"] = dict(self.rng.bit_generator.state)
        return own | self._collector.state_dict() | self._guard.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` returned."""
        self._guard.load_state_dict(state)
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.rng.bit_generator.state = state["rng"]
        self._collector.load_state_dict(state)

    # Called by the run loop and the config.

    def learn(self, progress: float) -> Metrics:
        """Move the schedules to `progress`, learn from one batch, and return its metrics.

        A large batch is undone if the run must stop. A resumed run repeats it, and so still equals
        an unbroken one.
        """
        before = copy.deepcopy(self.state_dict()) if self._has_large_batches else None
        collector, self.progress, self._log = self._collector, progress, Log(type(self).__name__)
        for group in self.optimiser.param_groups:
            group["lr"] = self.settings.learning_rate * (1 - progress)
        collector.start_batch(progress, self.rng)
        # Drawing from a copy leaves a learner's own numbers the same, whatever else is seeded.
        unused, seed = self.rng.bit_generator.state, int(copy.deepcopy(self.rng).integers(2**63))
        try:
            with torch_scope(seed, self.task.device), self._backend.batch():
                result = self._guard.learn_batch(seed)
        except _Abandoned:
            assert before is not None
            self.load_state_dict(before)
            if progress == 0:
                warn(
                    "the run stopped within its first batch, so it has learnt nothing yet. "
                    "A smaller settings.games makes batches shorter"
                )
            return {"steps": 0}
        if self.rng.bit_generator.state == unused:  # The next batch needs another seed.
            self.rng.random()
        steps = result.pop("steps", 0) if isinstance(result, dict) else 0
        self.log_metrics(result)
        self.log_metrics(collector.meter.metrics() if collector.meter else None)
        return {"steps": max(steps, collector.steps)} | self._log.means()

    def _facts(self, steps: int) -> dict[str, Any]:
        """Return the run's facts for a ranking, after a batch that reported `steps`."""
        trained = (each for group in self.optimiser.param_groups for each in group["params"])
        return {
            "privileged": self._collector.source.privileged,
            "self_counted": steps > self._collector.steps,
            "optimiser": type(self.optimiser).__name__.lower(),
            "weights": sum(each.numel() for each in {*self.network.parameters(), *trained}),
        }

    @classmethod
    def ignored_keys(cls, settings: Any, players: int, version: int) -> dict[str, str]:
        """Return the config keys that would have no effect, each with the reason."""
        kind = cls.network_kind(settings, version)
        how = f"is sized by settings.{kind.sized_by}" if kind.sized_by else "has a fixed size"
        unused = (size for size in cls.size_settings if size != kind.sized_by)
        return {f"settings.{size}": f"the network {kind.config_name} {how}" for size in unused}

    @classmethod
    def network_kind(cls, settings: Any, version: int) -> Kind:
        """Return the kind of network that the learner trains under these settings."""
        return kind_for(settings.network, version)

    # Shared or overridden by our own learners.

    def _new_network(self) -> Any:
        settings, task = self.settings, self.task
        name = self.network_kind(settings, task.version).config_name
        options = self.values_every_seat, task.version, getattr(settings, "network_settings", None)
        return build_network(name, self.setup, settings.layers, task.seed, *options)

    def _new_optimiser(self) -> torch.optim.Optimizer:
        if getattr(self.settings, "optimiser", "adam") == "soap":
            return Soap(self.network.parameters())
        return Adam(self.network.parameters(), eps=1e-6, fused=True)

    def _games_and_group(self) -> tuple[int, int]:
        has_groups = isinstance(self.settings, Learner.Settings)
        return self.settings.games, self.settings.group if has_groups else 1

    def _collect(self, choose: Choose | None, keep_inputs: bool) -> Rollout:
        horizon = self._collector.horizon(self.settings.horizon)
        with torch.no_grad(), evaluating(self.network):
            return self._backend.collect(choose, horizon, keep_inputs)

    def _inputs_of(self, rollout: Rollout) -> Any:
        """Return the network's inputs for all steps of a rollout, and keep them with it."""
        if not rollout._inputs:
            views = views_of(self.setup, rollout.states.ravel())
            rollout._inputs = [self.network.prepare(self.setup, views)]
        elif len(rollout._inputs) > 1:
            columns, rollout._inputs = [*zip(*rollout._inputs, strict=True)], ()
            rollout._inputs = [[torch.cat(columns.pop(0)) for _ in range(len(columns))]]
        return rollout._inputs[0]

    def _shuffled(self, samples: int, epochs: int | None = None) -> Iterator[Ints]:
        """Yield the indices below `samples` in equal minibatches, for every epoch."""
        for _ in range((epochs or self.settings.epochs) if samples else 0):
            yield from self._backend.split(self.rng.permutation(samples))

    def _descend(self, loss: Tensor, max_norm: float) -> None:
        self._abandon_if_stopped()
        self._backend.descend(loss, max_norm)

    def _positions_per_batch(self) -> float:
        """Return roughly how many positions go through the network in one batch."""
        return self.settings.games * self.settings.horizon * (1 + self.settings.epochs)

    @property
    def _has_large_batches(self) -> bool:
        """Whether Ctrl-C or a budget in seconds cannot wait for the end of a batch."""
        return self._positions_per_batch() > self._backend.large_batch

    def _abandon_if_stopped(self) -> None:
        if self._has_large_batches and self.task.should_stop(0):
            raise _Abandoned
