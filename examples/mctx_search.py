"""Search solo games of `mini` with mctx in JAX, valuing each leaf by one random playout.

    pip install ".[jax]" mctx
    python examples/mctx_search.py [GAMES] [SIMULATIONS]

A move leads to a chance node, which averages over a few imagined throws of the dice. The real
throws come from other keys, so the search cannot know them. To learn, replace `evaluate` by a
network.
"""

import sys
from functools import partial

import jax
import jax.numpy as jnp
import mctx

from echt_spitze.envs import pgx

THROWS = 4  # The outcomes of a chance node.

env = pgx.make(players=1, sheet="mini")


def step(state, action, key):
    return jax.vmap(env.step)(state, action, jax.random.split(key, len(action)))


def play_out(policy, state, key):
    """Play each game to its end, and return the points that it still makes."""

    def move(carried):
        state, points, key = carried
        key, choosing, rolling = jax.random.split(key, 3)
        state = step(state, policy(choosing, state), rolling)
        return state, points + state.rewards[:, 0], key

    first = state, jnp.zeros(len(state.terminated)), key
    return jax.lax.while_loop(lambda carried: ~carried[0].terminated.all(), move, first)[1]


def at_random(key, state):
    return pgx.act_randomly(key, state.legal_action_mask)


def evaluate(state, key):
    """Return the logits of a prior over the actions, and the value of each state."""
    return jnp.where(state.legal_action_mask, 0.0, -1e9), play_out(at_random, state, key)


def decide(_params, key, action, state):
    """Go from a decision to its chance node, which only remembers the action."""
    after = step(state, action, key)
    value = after.rewards[:, 0] + evaluate(after, jax.random.fold_in(key, 1))[1]
    odds = jnp.zeros((len(action), THROWS))
    output = mctx.DecisionRecurrentFnOutput(chance_logits=odds, afterstate_value=value)
    return output, (state, action)


def throw(_params, key, _outcome, chance_node):
    """Go from a chance node to the next decision. Each outcome is expanded once, with a new key."""
    rolling, playing = jax.random.split(key)
    state = step(*chance_node, rolling)
    logits, value = evaluate(state, playing)
    discount = jnp.where(state.terminated, 0.0, 1.0)
    output = mctx.ChanceRecurrentFnOutput(
        action_logits=logits, value=value, reward=state.rewards[:, 0], discount=discount
    )
    return output, state


def by_search(simulations, key, state):
    valuing, searching = jax.random.split(key)
    logits, value = evaluate(state, valuing)
    root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
    found = mctx.stochastic_muzero_policy(
        None,
        searching,
        root,
        decide,
        throw,
        simulations,
        invalid_actions=~state.legal_action_mask,
        dirichlet_fraction=0.0,
    )
    return found.action_weights.argmax(axis=1)


if __name__ == "__main__":
    games = int(sys.argv[1]) if len(sys.argv) > 1 else 32
    simulations = int(sys.argv[2]) if len(sys.argv) > 2 else 128
    starting, playing = jax.random.split(jax.random.key(0))
    start = jax.vmap(env.init)(jax.random.split(starting, games))
    for name, policy in {"random": at_random, "mctx": partial(by_search, simulations)}.items():
        scores = jax.jit(partial(play_out, policy))(start, playing)
        print(f"{name} scores {scores.mean():.1f} +- {1.96 * scores.std() / games**0.5:.1f}")
