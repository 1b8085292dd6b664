"""DAgger (Ross et al. 2011, arXiv:1011.0686), with the exact solver as the teacher.

The policy plays, the solver labels every position, and the policy trains on all positions so far.
In a benchmark, declare the help with `uses: [solver]`. From this folder, run:

    echt-spitze train dagger.yaml --code dagger:DAgger
"""

import numpy as np
import torch

from echt_spitze.agents import load_agent
from echt_spitze.training import Learner


class DAgger(Learner):
    class Settings(Learner.Settings):
        epochs: int = 2  # Positions replayed for each that is played.
        memory: int = 50_000  # The latest positions that are kept, at 2 KB each.

    def __init__(self, task):
        super().__init__(task)
        self.teacher = load_agent("optimal", task.sheet, task.players)
        self.data = None

    def learn_batch(self):
        rollout, settings = self.collect(), self.settings
        seen, legal = rollout.observations[rollout.played], rollout.action_mask[rollout.played]
        values = self.teacher.action_values(seen)  # An illegal action has NaN.
        new = seen, legal, values >= np.nanmax(values, 1, keepdims=True) - 1e-4
        pairs = zip(self.data or [each[:0] for each in new], new, strict=True)
        self.data = [np.concatenate(pair)[-settings.memory :] for pair in pairs]

        for _ in range(max(settings.epochs * len(seen) // settings.minibatch, 1)):
            rows = self.rng.integers(len(self.data[0]), size=settings.minibatch)
            observations, action_mask, is_best = (each[rows] for each in self.data)
            log_probs = self.run(observations, action_mask)[0].log_softmax(1)
            is_best = torch.as_tensor(is_best, device=log_probs.device)
            loss = -log_probs.where(is_best, -1e9).logsumexp(1).mean()  # Any best move will do.
            self.minimise((loss, {"loss": loss}))
