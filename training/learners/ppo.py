"""Proximal policy optimisation (Schulman et al. 2017, arXiv:1707.06347), with action masks.

This file holds the whole algorithm. `PPO.learn_batch` plays a rollout, estimates the advantages,
and takes gradient steps on `PPO.loss`. docs/extending.md shows how to change that in a subclass.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ...game.arrays import Bools, Floats, Ints, Numbers
from ...networks.policy.network import MASKED_LOGIT
from . import settings as types
from .extensible import Extensible
from .learner import Diverged, Metrics, mean_metrics
from .rollout import Rollout, stack_steps
from .sampling import sample_actions


@dataclass(eq=False, repr=False)
class PPORollout(Rollout):
    """PPO adds these estimates to its `Rollout`, also as arrays of (steps, games).

    `after_rollout` may change `advantages`, `returns` and `used`, and the learner then trains on
    the changed arrays.

    Attributes:
        log_probs: The log-probability of the action, under the policy that took it.
        values: The network's value of the position, for the seat that moved.
        advantages: The advantage of the action, before it is normalised. It is 0 if not `used`.
        returns: The target for the value.
        used: Whether the learner trains on this step. It skips each seat's last step in a game that
            is still running, because what follows from that step is not known yet.
    """

    log_probs: Floats
    values: Floats
    advantages: Floats
    returns: Floats
    used: Bools


@dataclass(eq=False, repr=False)
class PPOBatch:
    """A batch holds the n steps of one minibatch as tensors, for `PPO.loss`.

    Attributes:
        logits: The network's logits (n, 88), with gradients. An illegal action has -1e9.
        values: The network's value (n,) for the seat that moved, with gradients.
        actions: The actions (n,) that were taken.
        old_log_probs: The log-probabilities (n,) that those actions had when they were taken.
        advantages: The advantages (n,), normalised to mean 0 and deviation 1 in this minibatch.
        returns: The targets (n,) for the values.
        rollout: The rollout that the steps come from.
    """

    logits: Tensor
    values: Tensor
    actions: Tensor
    old_log_probs: Tensor
    advantages: Tensor
    returns: Tensor
    rollout: PPORollout
    _rows: Ints  # These index the rollout's arrays, with steps and games flattened into one axis.
    _inputs: list[Tensor]

    @cached_property
    def log_probs(self) -> Tensor:
        """The log-probabilities (n, 88), with gradients. An illegal action has about -1e9."""
        return self.logits.log_softmax(1)

    @cached_property
    def probs(self) -> Tensor:
        """The probabilities (n, 88), with gradients. This is far faster than `log_probs.exp()`."""
        return self.logits.softmax(1)

    @cached_property
    def action_mask(self) -> Tensor:
        """Booleans (n, 88) that say which actions were legal."""
        return self.logits != MASKED_LOGIT

    def run(self, network: Any) -> tuple[Tensor, Tensor]:
        """Return the log-probabilities (n, 88) and values (n,) of a copy of the network."""
        logits, values = network(*self._inputs)
        return logits.log_softmax(1), values[:, 0]

    def take(self, array: Numbers) -> Tensor:
        """Return this minibatch's entries of an array of (steps, games, ...), as a tensor."""
        entries = array.reshape(-1, *array.shape[2:])[self._rows]
        return torch.from_numpy(entries).to(self.logits.device)


class PPO(Extensible):
    """This is PPO with action masks, and it is made to be subclassed.

    A subclass may override `loss`, `after_rollout` and `estimate_advantages`, and may extend
    `Settings`. It trains with PPO's configs, once their `algorithm` is set to the subclass.

    Args:
        task: What to learn. `train` builds the learner and passes this in.

    Example:
        ```python
        from echt_spitze.training import PPO, train


        class SmallValues(PPO):
            class Settings(PPO.Settings):
                weight: float = 0.01

            def loss(self, batch):
                loss, metrics = super().loss(batch)
                size = batch.values.square().mean()
                return loss + self.settings.weight * size, metrics | {"size": size}


        train("ppo-plain", {"algorithm": SmallValues, "env.sheet": "mini", "steps": 1})
        ```
    """

    class Settings(types.RolloutSettings):
        """These are the keys under `settings` in a config of the algorithm `ppo`."""

        network: types.NetworkName = "spaces"
        layers: types.Layers = (128, 128)
        network_settings: types.NetworkSettings = Field(default_factory=dict)
        games: types.Games = Field(256, le=65_536)
        horizon: types.Horizon = Field(32, ge=8, le=4096)
        minibatch: types.Minibatch = 512
        epochs: types.Epochs = 1
        optimiser: types.Optimiser = "soap"
        learning_rate: types.LearningRate = 2e-3
        gamma: types.Gamma = 1.0
        gae_lambda: types.GaeLambda = 0.8
        clip: types.Clip = 0.2
        entropy: types.NonNegative = Field(
            0.01, description="The entropy bonus starts at this weight, and falls linearly to zero."
        )
        value_weight: types.ValueWeight = 0.5
        max_gradient: types.MaxGradient = 1.0

    def learn_batch(self) -> Metrics:
        """Play one rollout, and then train on it for `epochs` passes."""
        rollout, inputs = self._play()
        self.estimate_advantages(rollout)
        rollout.rewards.flags.writeable = False  # A change would come too late to have an effect.
        logs = [self.call_after_rollout(rollout)]
        used = np.flatnonzero(rollout.used)
        with self.training_mode():
            for _ in range(self.settings.epochs):
                for part in self.minibatches(len(used), self.settings.minibatch):
                    batch = self._minibatch(rollout, inputs, used[part])
                    logs.append(self.minimise_loss(batch, self.settings.max_gradient))
        return {"steps": rollout.actions.size} | mean_metrics(logs)

    def loss(self, batch: PPOBatch) -> tuple[Tensor, Metrics]:
        """Compute the clipped objective, the value loss and the entropy bonus of one minibatch.

        Args:
            batch: The network's outputs for the minibatch, and what they are compared with.

        Returns:
            The scalar tensor to minimise, and a dict of numbers to log.
        """
        settings = self.settings
        log_ratio = batch.log_probs.gather(1, batch.actions[:, None])[:, 0] - batch.old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
        policy_loss = -torch.minimum(ratio * batch.advantages, clipped * batch.advantages).mean()
        value_loss = torch.nn.functional.mse_loss(batch.values, batch.returns)
        entropy = -(batch.probs * batch.log_probs).sum() / len(ratio)
        entropy_weight = settings.entropy * (1 - self.progress)
        loss = policy_loss + settings.value_weight * value_loss - entropy_weight * entropy
        with torch.no_grad():
            return loss, {
                "value_loss": value_loss.item(),
                "entropy": entropy.item(),
                "approx_kl": (ratio - 1 - log_ratio).mean().item(),
                "clipped": (ratio != clipped).float().mean().item(),
            }

    def estimate_advantages(self, rollout: PPORollout) -> None:
        """Fill in `advantages`, `returns` and `used` by generalised advantage estimation.

        A seat can move several times running, so each seat is followed by itself. A move earns its
        seat's rewards up to that seat's next move, and `gamma` discounts once for each such move.

        Args:
            rollout: The steps that were just played. To shape the rewards, change
                `rollout.rewards` and then call this method of the parent.
        """
        gamma, gae_lambda = self.settings.gamma, self.settings.gae_lambda
        steps, games, players = rollout.rewards.shape
        to_come = np.zeros((games, players), np.float32)  # This is each seat's estimated return.
        is_known = np.zeros((games, players), bool)
        for step in reversed(range(steps)):
            to_come[rollout.ended[step]], is_known[rollout.ended[step]] = 0, True
            to_come += rollout.rewards[step]
            mover, values = (np.arange(games), rollout.seats[step]), rollout.values[step]
            rollout.used[step] = is_known[mover]
            rollout.advantages[step] = (to_come[mover] - values) * rollout.used[step]
            to_come[mover] = gamma * (values + gae_lambda * rollout.advantages[step])
            is_known[mover] = True
        rollout.returns = rollout.advantages + rollout.values

    def _play(self) -> tuple[PPORollout, list[Tensor]]:
        """Sample `horizon` moves in every game. Return them, and the network's inputs for them."""
        inputs, steps = [], []
        for _ in range(self.settings.horizon):
            new_inputs, logits, values = self.predict()
            inputs += new_inputs
            if not np.isfinite(logits).all():
                raise Diverged("a logit")
            actions, log_probs = sample_actions(logits, self.rng.random(len(logits)))
            steps.append((*self.move(actions), log_probs, values[:, 0]))
        states, actions, rewards, ended, log_probs, values = stack_steps(steps)
        played = states, actions, rewards, ended, log_probs, values
        estimates = np.zeros_like(values), np.zeros_like(values), np.zeros(values.shape, bool)
        rollout = PPORollout(self.setup, self.task.version, *played, *estimates)
        return rollout, [torch.cat(parts) for parts in zip(*inputs, strict=True)]

    def _minibatch(self, rollout: PPORollout, inputs: list[Tensor], rows: Ints) -> PPOBatch:
        """Run the network on some steps of the rollout, and gather what the loss needs."""
        inputs = self.select(inputs, rows)
        logits, values = self.shards.forward(self.network, inputs)
        advantages = rollout.advantages.ravel()[rows].astype(np.float32)
        return PPOBatch(
            logits=logits,
            values=values[:, 0],
            actions=self.tensor(rollout.actions.ravel()[rows]),
            old_log_probs=self.tensor(rollout.log_probs.ravel()[rows]),
            advantages=self.tensor((advantages - advantages.mean()) / (advantages.std() + 1e-8)),
            returns=self.tensor(rollout.returns.ravel()[rows].astype(np.float32)),
            rollout=rollout,
            _rows=rows,
            _inputs=inputs,
        )
