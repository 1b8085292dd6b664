"""Draws actions from a masked softmax. Few actions are legal, so the kernel visits only those."""

import numpy as np

from ....game.arrays import Floats, Ints
from ....game.compiled import kernel
from ....networks.policy.network import MASKED_LOGIT


def sample_actions(logits: Floats, draws: Floats) -> tuple[Ints, Floats]:
    """Return an action for each row of masked `logits`, and the log-probability of that action.

    `draws` holds one uniform random number from 0 to 1 for each row.
    """
    actions, log_probs = np.empty(len(draws), np.int64), np.empty(len(draws), np.float32)
    legal, weights = np.empty(logits.shape[1], np.int64), np.empty(logits.shape[1], np.float32)
    _sample(np.ascontiguousarray(logits), draws, legal, weights, actions, log_probs)
    return actions, log_probs


@kernel
def _sample(
    logits: Floats, draws: Floats, legal: Ints, weights: Floats, actions: Ints, log_probs: Floats
) -> None:
    """Fill in `actions` and `log_probs`. `legal` and `weights` are scratch space for one row."""
    for row, draw in enumerate(draws):
        count, highest, total = 0, np.float32(-np.inf), np.float32(0)
        for action in range(len(legal)):
            legal[count] = action
            count += logits[row, action] != MASKED_LOGIT
        for index in range(count):
            highest = max(highest, logits[row, legal[index]])
        for index in range(count):
            weights[index] = np.exp(logits[row, legal[index]] - highest)
            total += weights[index]
        index, left = 0, draw - weights[0] / total
        while left >= 0 and index + 1 < count:
            index += 1
            left -= weights[index] / total
        actions[row] = legal[index]
        log_probs[row] = logits[row, legal[index]] - (highest + np.log(total))
