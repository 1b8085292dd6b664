"""Double DQN (van Hasselt et al. 2015, arXiv:1509.06461), with masks and n-step returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor

from ...agents.contracts import Task
from ...formats.schema import FieldError, Whole
from ...game.games import views_of
from ...game.state import States
from ...networks.kinds import kind_named
from ...networks.policy.network import MASKED_LOGIT, PolicyNetwork
from . import settings as types
from .batch import WithOutputs
from .collector import reward_scale
from .learner import Learner
from .logs import Metrics
from .replay import Replay
from .rollout import Rollout, as_numpy


@dataclass(eq=False, repr=False)
class DQNBatch(WithOutputs):
    """A minibatch of n transitions from the replay buffer, as tensors.

    A transition leads from one of the learner's decisions to the one that is `n_step` later.
    In every table of Q-values, an illegal action has -1e9.

    Attributes:
        q_values: The network's Q-values (n, 88) at the first decision, with gradients.
        actions: The actions (n,) taken there.
        rewards: The discounted sum (n,) of the rewards in between. Points are divided by 10.
        discounts: The factor (n,) for the later value, 0 if the game ended first.
        next_q_values: The network's Q-values (n, 88) at the later decision, without gradients.
        next_target_q_values: The target network's Q-values (n, 88) at the later decision.
        outputs: The network's further outputs at the first decision, if any.
    """

    q_values: Tensor
    actions: Tensor
    rewards: Tensor
    discounts: Tensor
    next_q_values: Tensor
    next_target_q_values: Tensor
    outputs: dict[str, Tensor]
    _inputs: Sequence[Tensor]

    @cached_property
    def action_mask(self) -> Tensor:
        """The legal actions at the first decision, as booleans (n, 88)."""
        return self.q_values != MASKED_LOGIT

    @cached_property
    def next_action_mask(self) -> Tensor:
        """The legal actions at the later decision, as booleans (n, 88)."""
        return self.next_q_values != MASKED_LOGIT

    def run(self, network: Any) -> Tensor:
        """Return the Q-values (n, 88) of a copy of the network, at the first decision."""
        return q_values(network, network(*self._inputs))


class DQN(Learner):
    """Double DQN with action masks. In self-play, a frozen copy takes the other seats.

    A subclass may override `loss` and `after_rollout`. It trains with DQN's configs, once their
    `algorithm` is set to the subclass.

    Args:
        task: What to learn. `train` builds the learner and passes this in.

    Example:
        ```python
        from echt_spitze.training import DQN, train


        class SingleDQN(DQN):
            def loss(self, batch):
                batch.next_q_values = batch.next_target_q_values
                return super().loss(batch)


        train("dqn", {"algorithm": SingleDQN, "env.sheet": "mini", "steps": 1})
        ```
    """

    class Settings(types.RolloutSettings):
        """The keys under `settings`."""

        network: types.NetworkName = "plain"
        layers: types.Layers = (128, 128)
        network_settings: types.NetworkSettings = Field(default_factory=dict)
        games: types.Games = Field(256, le=16_384)
        horizon: types.Horizon = Field(16, ge=1, le=1024)
        buffer: types.Count = Field(
            131_072, description="The latest steps that the replay buffer holds."
        )
        minibatch: types.Minibatch = Field(256, le=65_536)
        replay_ratio: types.Positive = Field(
            1.0, le=256, description="Steps replayed for each step played."
        )
        optimiser: types.Optimiser = "adam"
        learning_rate: types.LearningRate = 1e-3
        max_gradient: types.MaxGradient = 10.0
        gamma: types.Gamma = 0.95
        n_step: Whole = Field(
            2,
            ge=1,
            le=100,
            description="Steps of rewards in a target, before its Q-value.",
        )
        target_every: types.Count = Field(
            20, description="Gradient steps between copies to the target network."
        )
        epsilon_start: types.EpsilonStart = 1.0
        epsilon_end: types.EpsilonEnd = 0.02
        exploration: types.Exploration = 0.05

        @model_validator(mode="after")
        def _buffer_holds_a_transition(self) -> Self:
            if self.buffer < (needed := self.games * (self.n_step + 1)):
                raise FieldError(f"must be at least games x (n_step + 1) = {needed:,}", "buffer")
            return self

    copy_samples = False

    target: PolicyNetwork
    replay: Replay
    _updates: int

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.target = self.copy_network()
        self.replay = Replay(self.settings.buffer // self.settings.games, self.settings.games)
        self._updates = 0

    def learn_batch(self) -> Metrics:
        """Play `horizon` steps in every game, store them, and train on steps from the buffer."""
        settings = self.settings
        ends = settings.epsilon_start, settings.epsilon_end
        epsilon = float(np.interp(self.progress, (0, settings.exploration), ends))
        rollout = self._collect(partial(self._choose, epsilon), keep_inputs=False)
        self.log_metrics(self.after_rollout(rollout))
        rollout.require_as_observed()
        own_rewards = np.take_along_axis(rollout.rewards, rollout.seats[..., None], 2)[..., 0]
        for step in zip(rollout.states, rollout.actions, own_rewards, rollout.ended, strict=True):
            self.replay.add(*step)
        updates = max(round(rollout.actions.size * settings.replay_ratio / settings.minibatch), 1)
        for _ in range(updates if self.replay.added > settings.n_step else 0):
            if self._updates % settings.target_every == 0:
                self.target.load_state_dict(self.network.state_dict())
            self._updates += 1
            self.minimise(self.loss(self._minibatch()))
        return {"epsilon": epsilon}

    def after_rollout(self, rollout: Rollout) -> Metrics | None:
        """Look at a rollout before it is stored, and return any numbers to log.

        Args:
            rollout: The steps that were just played. DQN stores changes to its `rewards`.
        """
        return None

    def loss(self, batch: DQNBatch) -> tuple[Tensor, Metrics]:
        """Return the squared error against the double DQN targets, and numbers to log.

        Args:
            batch: The transitions of one minibatch, with both networks' Q-values.
        """
        best = batch.next_q_values.argmax(1, keepdim=True)
        targets = batch.rewards + batch.discounts * batch.next_target_q_values.gather(1, best)[:, 0]
        taken = batch.q_values.gather(1, batch.actions[:, None])[:, 0]
        loss = torch.nn.functional.mse_loss(taken, targets)
        q_value = taken.mean().item() / reward_scale(self.task.reward)
        return loss, {"loss": loss.item(), "q_value": q_value}

    def _positions_per_batch(self) -> float:
        return self.settings.games * self.settings.horizon * (1 + 3 * self.settings.replay_ratio)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {
            "target": self.target.state_dict(),
            "replay": self.replay.state_dict(),
            "updates": self._updates,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.target.load_state_dict(state["target"])
        self.replay.load_state_dict(state["replay"], self.setup)
        self._updates = state["updates"]

    def _choose(self, epsilon: float, logits: Tensor, _: Tensor) -> tuple[Any, dict[str, Any]]:
        """Return ε-greedy actions. The logits rank the actions as the Q-values do."""
        table = as_numpy(logits)
        legal = table != MASKED_LOGIT
        actions = np.where(legal, table, -np.inf).argmax(1)
        exploring = self.rng.random(len(table)) < epsilon
        draws = 1 + self.rng.random(legal[exploring].shape)
        actions[exploring] = (legal[exploring] * draws).argmax(1)
        return actions, {}

    def _minibatch(self) -> DQNBatch:
        """Draw transitions from the buffer, and run both networks on them."""
        settings = self.settings
        drawn = self.replay.sample(self.rng, settings.minibatch, settings.n_step, settings.gamma)

        def prepare(states: States) -> Sequence[Tensor]:
            return self.network.prepare(self.setup, views_of(self.setup, states))

        def look_ahead(states: States) -> list[Tensor]:
            later = prepare(states)
            return [q_values(network, network(*later)) for network in (self.network, self.target)]

        with torch.no_grad():
            later = self._backend.join(self.network, look_ahead, drawn.later)
        inputs = self._backend.join(self.network, prepare, drawn.states)
        results = self._backend.forward(self.network, inputs)
        taken = self.network.tensors(drawn.actions, drawn.rewards, drawn.discounts)
        fields: Any = q_values(self.network, results), *taken, *later, dict(*results[2:]), inputs
        return DQNBatch(*fields)


def q_values(network: PolicyNetwork, outputs: Sequence[Any]) -> Tensor:
    """Turn a network's outputs into Q-values (n, 88), where an illegal action has `MASKED_LOGIT`.

    The two heads of our networks are a duelling pair: Q is the position's value, plus the action's
    logit less the mean logit of the legal actions. A user's network gives Q as its logits.
    """
    logits, values, *_ = outputs
    if kind_named(network.kind).is_users:
        return logits
    legal = (logits != MASKED_LOGIT).float()
    mean = (logits * legal).sum(1, keepdim=True) / legal.sum(1, keepdim=True)
    return torch.addcmul(logits, legal, values[:, :1] - mean)
