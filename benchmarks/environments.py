"""Steppers for our environments and their peers.

Each plays random legal actions, and builds an observation and an action mask at every step.
"""

from typing import Any

import numpy as np
from timing import Stepper

from echt_spitze.envs import GameBatch, echt_spitze_v0

GAMES = 1024


def our_batch(sheet: str, players: int, size: int = GAMES, **options: Any) -> Stepper:
    games = GameBatch(size, players, sheet, copy=False, **options)
    games.reset(seed=0)

    def step() -> int:
        games.step(games.sample())
        return size

    return step


def pgx_batch(games: int = GAMES) -> Stepper:
    """Step Pgx's Connect Four. One jitted call samples actions, steps and restarts ended games."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("connect_four")
    step_all = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        key, acting, stepping = jax.random.split(key, 3)
        actions = act_randomly(acting, state.legal_action_mask)
        return step_all(state, actions, jax.random.split(stepping, games)), key

    key = jax.random.key(0)
    carried = jax.vmap(env.init)(jax.random.split(key, games)), key

    def step() -> int:
        nonlocal carried
        for _ in range(20):
            carried = advance(*carried)
        jax.block_until_ready(carried)
        return 20 * games

    return step


def under_scan(env: Any, act_randomly: Any, steps: int = 50) -> Stepper:
    """Step any Pgx environment in a jitted `scan`, with Pgx's `auto_reset`.

    Each step's observations are carried to the next, so XLA cannot skip them.
    """
    import jax
    from pgx.experimental import auto_reset

    step_all = jax.vmap(auto_reset(env.step, env.init))

    def advance(carried: Any, _input: None) -> tuple[Any, None]:
        state, _, key = carried
        key, acting, stepping = jax.random.split(key, 3)
        actions = act_randomly(acting, state.legal_action_mask)
        state = step_all(state, actions, jax.random.split(stepping, GAMES))
        return (state, state.observation, key), None

    scan = jax.jit(lambda carried: jax.lax.scan(advance, carried, length=steps)[0])
    key = jax.random.key(0)
    state = jax.vmap(env.init)(jax.random.split(key, GAMES))
    carried = state, state.observation, key

    def step() -> int:
        nonlocal carried
        carried = jax.block_until_ready(scan(carried))
        return steps * GAMES

    return step


def in_jax() -> dict[str, Stepper]:
    """Return our JAX environment and Connect Four, each with our sampler and with Pgx's."""
    import pgx
    from pgx.experimental import act_randomly

    from echt_spitze.envs import pgx as ours

    level1, pool, peer = ours.make(), ours.make(sheet="level1@0-1999"), pgx.make("connect_four")
    return {
        "`envs.pgx`, `level1`, 2 players": under_scan(level1, ours.act_randomly),
        "the same with Pgx's `act_randomly`": under_scan(level1, act_randomly),
        "`envs.pgx`, `level1@0-1999`, 2 players, version 1": under_scan(pool, ours.act_randomly),
        "Pgx `connect_four` with Pgx's `act_randomly`": under_scan(peer, act_randomly),
        "Pgx `connect_four`": under_scan(peer, ours.act_randomly),
    }


def one_game(env: Any) -> Stepper:
    """Play whole games of any AEC environment.

    The loop draws its own actions, because `space.sample(mask)` takes longer than our step.
    """
    rng = np.random.default_rng(0)
    env.reset(seed=0)

    def step() -> int:
        steps = 0
        env.reset()
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            legal = observation["action_mask"].nonzero()[0]
            env.step(legal[int(rng.random() * len(legal))])
            steps += 1
        return steps

    return step


def our_game(sheet: str, players: int) -> Stepper:
    return one_game(echt_spitze_v0.env(players, sheet))


def pettingzoo_game() -> Stepper:
    import pettingzoo

    return one_game(pettingzoo.make("aec", "classic/connect_four-v3"))


def openspiel_game() -> Stepper:
    """Play OpenSpiel's backgammon, and count only the players' decisions as steps.

    Chance outcomes are drawn uniformly, not by their probabilities, which favours OpenSpiel.
    """
    import pyspiel

    game, rng = pyspiel.load_game("backgammon"), np.random.default_rng(0)

    def step() -> int:
        steps, state = 0, game.new_initial_state()
        while not state.is_terminal():
            legal = state.legal_actions()
            if not state.is_chance_node():
                state.observation_tensor()
                state.legal_actions_mask()
                steps += 1
            state.apply_action(legal[int(rng.random() * len(legal))])
        return steps

    return step
