"""PPO's softmax, for acting and for its loss. Few actions are legal, and these visit only those."""

from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats, Ints, Struct, field
from ...game.compiled import inline, kernel, local
from ...game.state import ACTIONS
from ...networks.policy.network import MASKED_LOGIT


class Minibatch(NamedTuple):
    actions: Ints
    log_probs: Floats  # when the actions were taken
    advantages: Floats  # normalised
    returns: Floats


class Coefficients(NamedTuple):
    clip: float
    entropy: float
    value: float


METRICS = "value_loss", "entropy", "approx_kl", "clipped"


class _Policy(Struct):
    """The softmax of one position. Each array has `count` entries, one for each legal action."""

    count: int = field(np.int64)
    actions: Ints = field(np.int64, ACTIONS)
    probs: Floats = field(np.float32, ACTIONS)
    log_probs: Floats = field(np.float32, ACTIONS)
    log_total: float = field(np.float32)  # a logit less this is its log-probability


_POLICY = _Policy.dtype


@kernel
def _softmax(logits: Floats, out: _Policy) -> None:
    count, highest, total = 0, np.float32(MASKED_LOGIT), np.float32(0)
    for action in range(ACTIONS):
        out.actions[count] = action
        count += logits[action] != MASKED_LOGIT
    for index in range(count):
        highest = max(highest, logits[out.actions[index]])
    for index in range(count):
        out.probs[index] = np.exp(logits[out.actions[index]] - highest)
        total += out.probs[index]
    out.count, out.log_total = count, highest + np.log(total)
    for index in range(count):
        out.probs[index] /= total
        out.log_probs[index] = logits[out.actions[index]] - out.log_total


@kernel
def sample_actions(logits: Floats, draws: Floats, actions: Ints, log_probs: Floats) -> None:
    """Pick each row's action by its draw, which is uniform from 0 to 1."""
    policy = local(_POLICY)
    for row, draw in enumerate(draws):
        _softmax(logits[row], policy)
        index, left = 0, draw - policy.probs[0]
        while left >= 0 and index + 1 < policy.count:
            index += 1
            left -= policy.probs[index]
        actions[row], log_probs[row] = policy.actions[index], policy.log_probs[index]


@inline
def _entropy(policy: _Policy) -> float:
    total = 0.0
    for index in range(policy.count):
        total -= policy.probs[index] * policy.log_probs[index]
    return total


@kernel
def loss_gradients(
    logits: Floats,
    values: Floats,
    batch: Minibatch,
    weights: Coefficients,
    of_logits: Floats,
    of_values: Floats,
) -> tuple[float, float, float, float]:
    """Write the gradients of PPO's loss into two arrays of zeros, and return the `METRICS`.

    The loss is the mean of  value * error^2 - entropy * H - min(ratio * A, clip(ratio) * A).
    """
    policy, share = local(_POLICY), 1 / len(logits)
    value_loss = entropies = divergence = clipped = 0.0
    for row, taken in enumerate(batch.actions):
        _softmax(logits[row], policy)
        change = logits[row, taken] - policy.log_total - batch.log_probs[row]
        ratio, advantage, entropy = np.exp(change), batch.advantages[row], _entropy(policy)
        is_clipped = abs(ratio - 1) > weights.clip
        gain = 0.0 if is_clipped and (ratio - 1) * advantage > 0 else ratio * advantage
        for index in range(policy.count):
            action, prob = policy.actions[index], policy.probs[index]
            of_gain = gain * ((action == taken) - prob)
            of_entropy = -prob * (policy.log_probs[index] + entropy)
            of_logits[row, action] = -share * (of_gain + weights.entropy * of_entropy)
        error = values[row, 0] - batch.returns[row]
        of_values[row, 0] = share * weights.value * 2 * error
        value_loss, entropies = value_loss + error**2, entropies + entropy
        divergence, clipped = divergence + ratio - 1 - change, clipped + is_clipped
    return share * value_loss, share * entropies, share * divergence, share * clipped
