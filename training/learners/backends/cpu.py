"""Run a learner's network and optimiser step by step. It serves a CPU, and any other device."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from ....game.arrays import Ints
from ....game.games import views_of
from ....game.state import States
from ..choices import Choose, Decision, chosen
from ..logs import Diverged
from ..rollout import Rollout, as_numpy
from .sampling import sample_actions
from .shards import Shards


class Backend(Shards):
    """The part of a learner that depends on its device.

    Attributes:
        large_batch: A batch with more positions than this can take many seconds.
    """

    large_batch = 1 << 17

    def __init__(self, learner: Any) -> None:
        super().__init__(learner.network, learner.task.threads)
        self.learner = learner

    def batch(self) -> AbstractContextManager[None]:
        """Return the context of one call of `learn_batch`."""
        return nullcontext()

    def collect(self, choose: Choose | None, horizon: int, keep_inputs: bool) -> Rollout:
        """Play a rollout. The network is in evaluation mode, and gradients are off."""
        learner, decisions = self.learner, []

        def act(states: States) -> Ints:
            learner._abandon_if_stopped()
            decision = self._decide(views_of(learner.setup, states), choose)
            decisions.append(decision if keep_inputs else decision._replace(inputs=[]))
            return as_numpy(decision.actions)

        return learner._collector.rollout(learner._collector.play_rollout(act, horizon), decisions)

    def split(self, order: Ints) -> Sequence[Ints]:
        """Split shuffled indices into minibatches."""
        return np.array_split(order, max(round(len(order) / self.learner.settings.minibatch), 1))

    def descend(self, loss: Tensor, max_norm: float) -> None:
        """Take one step of the optimiser, with the gradient clipped to `max_norm`."""
        optimiser = self.learner.optimiser
        if not math.isfinite(loss.item()):
            raise Diverged("the loss is not finite")
        optimiser.zero_grad()
        loss.backward()
        if max_norm < math.inf:
            trained = [each for group in optimiser.param_groups for each in group["params"]]
            norm = get_total_norm([each.grad for each in trained if each.grad is not None])
            if norm.item() + 1e-6 > max_norm:  # Torch's own clipping always pays for the scaling.
                clip_grads_with_norm_(trained, max_norm, norm)
        optimiser.step()

    def _decide(self, views: States, choose: Choose | None) -> Decision:
        network, setup = self.learner.network, self.learner.setup

        def run(shard: States) -> tuple[Any, ...]:
            inputs = network.prepare(setup, shard)
            return inputs, *network(*inputs)[:2]

        inputs, by_action, by_seat = zip(*self.map(network, run, views), strict=True)
        logits, values = torch.cat(by_action), torch.cat(by_seat)[:, 0]
        if not np.isfinite(table := as_numpy(logits)).all():
            raise Diverged("a logit is not finite")
        if choose:
            return Decision([*inputs], values, *chosen(choose, logits, values))
        actions, log_probs = sample_actions(table, self.learner.rng.random(len(table)))
        return Decision(
            [*inputs], values, torch.from_numpy(actions), torch.from_numpy(log_probs), {}
        )
