"""Draw random legal actions in JAX."""

import jax
import jax.numpy as jnp
from jax.lax import population_count

_WORD = 32


def act_randomly(key: jax.Array, legal_action_mask: jax.Array) -> jax.Array:
    """Draw a legal action for each mask, uniformly.

    Pgx's function of this name draws a number for every action, which on a CPU takes far longer
    than our step. This draws one for each game, and finds that set bit of the mask by bisection.

    Args:
        key: One random key for all games.
        legal_action_mask: Bools of shape (..., actions).

    Returns:
        An int32 array of shape (...).
    """
    actions = legal_action_mask.shape[-1]
    words = [_packed(legal_action_mask[..., at : at + _WORD]) for at in range(0, actions, _WORD)]
    legal = sum(map(population_count, words))
    rank = (jax.random.uniform(key, words[0].shape) * legal).astype(jnp.uint32)
    word, action = words[0], jnp.zeros(rank.shape, jnp.int32)
    for following in words[1:]:
        is_later = rank >= (skipped := population_count(word))
        rank, action = rank - is_later * skipped, action + is_later * _WORD
        word = jnp.where(is_later, following, word)
    for half in (16, 8, 4, 2, 1):
        is_later = rank >= (skipped := population_count(word & (2**half - 1)))
        rank, action = rank - is_later * skipped, action + is_later * half
        word = jnp.where(is_later, word >> half, word)
    return action


def _packed(flags: jax.Array) -> jax.Array:
    bits = flags.astype(jnp.uint32) << jnp.arange(flags.shape[-1], dtype=jnp.uint32)
    return bits.sum(axis=-1, dtype=jnp.uint32)
