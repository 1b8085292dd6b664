"""Steppers for our simulator and tree search, and for those of Pgx and mctx.

Neither search has a network here. Every leaf gets a uniform policy and the value 0.
"""

import itertools
from typing import Any

import numpy as np
from timing import Stepper

from echt_spitze.agents.tree.nodes import Options
from echt_spitze.agents.tree.search import search_tree
from echt_spitze.envs import GameBatch, Simulator
from echt_spitze.game.observations.decoding import decode
from echt_spitze.game.scoring import MARGIN
from echt_spitze.game.setup import GameSetup

STATES, TREES = 1024, 256
SIMULATIONS, CONSIDERED = 32, 16


def _decisions(games: int) -> np.ndarray:
    """Return observations of level 1 with two players, from every stage of random games."""
    batch = GameBatch(games, players=2, sheet="level1")
    batch.reset(seed=0)
    seen = [batch.step(batch.sample()).observation[game].copy() for game in range(games)]
    return np.array(seen)


def _connect_four(games: int) -> tuple[Any, Any]:
    """Return Pgx's environment, and positions after six random moves, when no game is over."""
    import jax
    import pgx
    from pgx.experimental import act_randomly

    env, key = pgx.make("connect_four"), jax.random.key(0)
    states, step_all = jax.vmap(env.init)(jax.random.split(key, games)), jax.jit(jax.vmap(env.step))
    for each in jax.random.split(key, 6):
        states = step_all(states, act_randomly(each, states.legal_action_mask))
    return env, states


def our_simulator() -> Stepper:
    sim = Simulator(players=2, sheet="level1")
    states = sim.restore(_decisions(STATES))
    actions = (sim.legal(states) * np.random.default_rng(0).random((STATES, 88))).argmax(axis=1)
    return lambda: len(sim.step(states, actions))


def pgx_simulator() -> Stepper:
    import jax
    from pgx.experimental import act_randomly

    env, states = _connect_four(STATES)
    actions = act_randomly(jax.random.key(1), states.legal_action_mask)
    step_all = jax.jit(jax.vmap(env.step))

    def step() -> int:
        jax.block_until_ready([step_all(states, actions) for _ in range(20)])
        return 20 * STATES

    return step


def our_tree() -> Stepper:
    setup, keys = GameSetup("level1", 2), itertools.count()
    views, options = (
        decode(setup, _decisions(TREES))[0],
        Options(SIMULATIONS, CONSIDERED, 0.04, MARGIN),
    )

    def blank(_: GameSetup, leaves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.zeros((len(leaves), 88), np.float32), np.zeros((len(leaves), 2), np.float32)

    def step() -> int:
        search_tree(setup, views, blank, options, key := next(keys), np.random.default_rng(key))
        return TREES * SIMULATIONS

    return step


def mctx_tree() -> Stepper:
    import jax
    import jax.numpy as jnp
    import mctx

    env, states = _connect_four(TREES)
    zeros = jnp.zeros(TREES)

    def priors(states: Any) -> Any:
        return jnp.where(states.legal_action_mask, 0.0, -1e9)

    def expand(_: Any, __: Any, actions: Any, before: Any) -> tuple[Any, Any]:
        after = jax.vmap(env.step)(before, actions)
        reward = after.rewards[jnp.arange(TREES), before.current_player]
        discount = jnp.where(after.terminated, 0.0, -1.0)
        leaf = {"prior_logits": priors(after), "value": zeros}
        return mctx.RecurrentFnOutput(reward=reward, discount=discount, **leaf), after

    @jax.jit
    def plan(key: Any, states: Any) -> Any:
        root = mctx.RootFnOutput(prior_logits=priors(states), value=zeros, embedding=states)
        found = mctx.gumbel_muzero_policy(
            None, key, root, expand, SIMULATIONS, max_num_considered_actions=CONSIDERED
        )
        return found.action, found.action_weights

    def step() -> int:
        jax.block_until_ready(plan(jax.random.key(0), states))
        return TREES * SIMULATIONS

    return step
