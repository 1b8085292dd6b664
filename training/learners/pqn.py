"""Parallelised Q-learning (Gallici et al. 2024, arXiv:2407.04811), with action masks."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ...formats.errors import InputError
from . import settings as types
from .batch import Batch
from .learner import Learner
from .logs import Metrics

ILLEGAL = -1e9  # The logit of an illegal action.


class PQN(Learner):
    """Q(λ) on fresh rollouts, with neither a replay buffer nor a target network.

    The network's two heads are a duelling pair, so the highest logit has the highest Q-value.

    Args:
        task: What to learn. `train` builds the learner and passes this in.
    """

    class Settings(Learner.Settings):
        """The keys under `settings`."""

        games: types.Games = Field(16, le=65_536)
        minibatch: types.Minibatch = 128
        epochs: types.Epochs = 2
        gamma: types.Gamma = 1.0
        td_lambda: types.TdLambda = 0.8
        epsilon_start: types.EpsilonStart = 1.0
        epsilon_end: types.EpsilonEnd = 0.02
        exploration: types.Exploration = 0.05

    def learn_batch(self) -> Metrics:
        """Play one ε-greedy rollout, and fit the Q-values to its λ-returns."""
        settings = self.settings
        rollout = self.collect(self.choose)
        if (best := rollout.recorded.get("best")) is None:
            raise InputError("PQN's choose must record 'best', the values to bootstrap from")
        returns, used = rollout.lambda_returns(best, settings.gamma, settings.td_lambda)
        for batch in self.minibatches(rollout, used):
            batch.returns = batch.take(returns)
            self.minimise(self.loss(batch))
        return {"epsilon": self.epsilon}

    @property
    def epsilon(self) -> float:
        """The current probability of a random move."""
        ends = self.settings.epsilon_start, self.settings.epsilon_end
        return float(np.interp(self.progress, (0, self.settings.exploration), ends))

    def choose(self, logits: Tensor, values: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Return ε-greedy actions, and record the highest Q-values."""
        illegal = logits == ILLEGAL
        best, greedy = self.q_values(logits, values).masked_fill(illegal, -torch.inf).max(1)
        random = torch.rand_like(logits).masked_fill(illegal, -1).argmax(1)
        return torch.where(torch.rand_like(best) < self.epsilon, random, greedy), {"best": best}

    def q_values(self, logits: Tensor, values: Tensor) -> Tensor:
        """Return Q-values (n, 88): the value, plus each logit less the mean legal logit."""
        legal = logits != ILLEGAL
        return logits + (values - (logits * legal).sum(1) / legal.sum(1))[:, None]

    def loss(self, batch: Batch) -> tuple[Tensor, Metrics]:
        """Return the squared error of the Q-values against `batch.returns`, and numbers to log."""
        taken = self.q_values(batch.logits, batch.values).gather(1, batch.actions[:, None])[:, 0]
        loss = torch.nn.functional.mse_loss(taken, batch.returns)
        return loss, {"loss": loss}
