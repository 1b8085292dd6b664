"""Proximal policy optimisation (Schulman et al. 2017, arXiv:1707.06347), with action masks."""

import torch
from pydantic import Field
from torch import Tensor

from . import settings as types
from .batch import Batch
from .learner import Learner
from .logs import Metrics
from .rollout import Rollout


class PPO(Learner):
    """PPO with action masks.

    A subclass may override `loss`, `after_rollout` and `estimate_advantages`. It trains with PPO's
    configs, once their `algorithm` is set to the subclass.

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

    class Settings(Learner.Settings):
        """The keys under `settings`."""

        network: types.NetworkName = "spaces"
        games: types.Games = Field(256, le=65_536)
        horizon: types.Horizon = Field(32, ge=8, le=4096)
        minibatch: types.Minibatch = 512
        learning_rate: types.LearningRate = 2e-3
        gamma: types.Gamma = 1.0
        gae_lambda: types.GaeLambda = 0.8
        clip: types.Clip = 0.2
        entropy: types.NonNegative = Field(
            0.01, description="The first weight of the entropy bonus. It falls linearly to zero."
        )
        value_weight: types.ValueWeight = 0.5

    def learn_batch(self) -> None:
        """Play one rollout, and train on it for `epochs` passes."""
        rollout = self.collect()
        rollout.advantages, rollout.returns = 0 * rollout.values, rollout.values.copy()
        rollout.used = rollout.played.copy()
        self.estimate_advantages(rollout)
        too_late = "the advantages are already estimated. Change it in estimate_advantages"
        rollout.freeze("rewards", "values", "ended", because=too_late)
        self.log_metrics(self.after_rollout(rollout))
        for batch in self.minibatches(rollout, rollout.used):
            raw = rollout.advantages.ravel()[batch.rows]
            batch.advantages = self.to_device((raw - raw.mean()) / (raw.std() + 1e-8))
            batch.old_log_probs = batch.take(rollout.log_probs)
            batch.returns = batch.take(rollout.returns)
            self.minimise(self.loss(batch))

    def estimate_advantages(self, rollout: Rollout) -> None:
        """Set the rollout's `advantages`, `returns` and `used` by generalised advantage estimation.

        Args:
            rollout: The steps that were just played. To shape the rewards or replace the values,
                change them and then call the parent's method.
        """
        gamma, trace = self.settings.gamma, self.settings.gae_lambda
        returns, rollout.used = rollout.lambda_returns(rollout.values, gamma, trace)
        rollout.advantages = returns - rollout.values
        rollout.returns = rollout.advantages + rollout.values

    def after_rollout(self, rollout: Rollout) -> Metrics | None:
        """Look at a rollout before it is trained on, and return any numbers to log.

        Args:
            rollout: The steps that were just played. PPO trains on changes to its `advantages`,
                `returns` and `used`.
        """
        return None

    def loss(self, batch: Batch) -> tuple[Tensor, Metrics]:
        """Return the clipped objective with the value loss and entropy bonus, and numbers to log.

        Args:
            batch: A minibatch, to which PPO adds `old_log_probs`, `returns`, and `advantages` that
                are normalised within it.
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
            metrics = {"value_loss": value_loss.detach(), "entropy": entropy.detach()}
            metrics["approx_kl"] = (ratio - 1 - log_ratio).mean()
            metrics["clipped"] = (ratio != clipped).float().mean()
        # On a GPU they stay tensors, because reading them would wait for it.
        return loss, {name: each.item() if each.is_cpu else each for name, each in metrics.items()}
