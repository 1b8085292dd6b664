"""Steppers for our environments and their peers.

Each plays random legal actions, and builds an observation and an action mask at every step.
"""

import random
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from timing import Stepper

from echt_spitze.envs import GameBatch, echt_spitze_v0, echt_spitze_v1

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


def _draw(mask: np.ndarray, rng: np.random.Generator) -> int:
    legal = mask.nonzero()[0]
    return legal[int(rng.random() * len(legal))]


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
            env.step(_draw(observation["action_mask"], rng))
            steps += 1
        return steps

    return step


def our_game(sheet: str, players: int) -> Stepper:
    return one_game(echt_spitze_v0.env(players, sheet))


def our_parallel_game(**options: Any) -> Stepper:
    env, rng = echt_spitze_v1.parallel_env(**options), np.random.default_rng(0)
    env.reset(seed=0)

    def step() -> int:
        steps, seen = 0, env.reset()[0]
        while env.agents:
            actions = {agent: _draw(seen[agent]["action_mask"], rng) for agent in env.agents}
            steps, seen = steps + 1, env.step(actions)[0]
        return steps

    return step


def pettingzoo_game() -> Stepper:
    import pettingzoo

    return one_game(pettingzoo.make("aec", "classic/connect_four-v3"))


def our_openspiel_game(**options: Any) -> Stepper:
    from echt_spitze.envs.openspiel.game import NAME

    return openspiel_game(NAME, **options)


def openspiel_game(name: str, **options: Any) -> Stepper:
    """Play a game of OpenSpiel, and count only the players' decisions as steps.

    Chance outcomes are drawn uniformly, not by their probabilities.
    """
    import pyspiel

    game, rng = pyspiel.load_game(name, options), np.random.default_rng(0)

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


def _episodes(env: gymnasium.Env, choose: Callable[[dict[str, Any]], Any]) -> Stepper:
    env.reset(seed=0)

    def step() -> int:
        steps, ended, info = 0, False, env.reset()[1]
        while not ended:
            _, _, terminated, truncated, info = env.step(choose(info))
            steps, ended = steps + 1, terminated or truncated
        return steps

    return step


def gymnasium_game(name: str, **options: Any) -> Stepper:
    env, rng = gymnasium.make(name, **options), np.random.default_rng(0)
    return _episodes(env, lambda info: _draw(info["action_mask"], rng))


def text_game(**options: Any) -> Stepper:
    env, rng = gymnasium.make("EchtSpitzeText-v0", **options), random.Random(0)
    return _episodes(env, lambda info: "Answer: " + rng.choice(info["moves"]))


def cartpole() -> Stepper:
    rng = np.random.default_rng(0)
    return _episodes(gymnasium.make("CartPole-v1"), lambda _: int(rng.random() * 2))


def _noise(games: int) -> np.ndarray:
    """Return weights for 32 steps. A game takes its legal action with the highest weight."""
    return np.random.default_rng(0).integers(1, 128, (32, games, 88), np.int8)


def our_vector(games: int, **options: Any) -> Stepper:
    envs, noise = gymnasium.make_vec("EchtSpitze-v1", games, **options), _noise(games)
    info = envs.reset(seed=0)[1]

    def step() -> int:
        nonlocal info
        for weights in noise:
            info = envs.step((info["action_mask"] * weights).argmax(axis=1))[-1]
        return len(noise) * games

    return step


def our_vec_env(games: int, **options: Any) -> Stepper:
    """Step SB3's `VecEnv`, and fetch its masks as MaskablePPO does."""
    from sb3_contrib.common.maskable.utils import get_action_masks

    from echt_spitze.agents.sb3 import make_vec_env

    envs, noise = make_vec_env(games, seed=0, **options), _noise(games)
    envs.reset()

    def step() -> int:
        for weights in noise:
            envs.step((get_action_masks(envs) * weights).argmax(axis=1))
        return len(noise) * games

    return step


def cartpole_vector(games: int) -> Stepper:
    return _pushing(gymnasium.make_vec("CartPole-v1", games, "vector_entry_point"), games)


def cartpole_vec_env(games: int) -> Stepper:
    from stable_baselines3.common.env_util import make_vec_env

    return _pushing(make_vec_env("CartPole-v1", games), games)


def _pushing(envs: Any, games: int) -> Stepper:
    pushes = np.random.default_rng(0).integers(2, size=(32, games))
    envs.reset()

    def step() -> int:
        for actions in pushes:
            envs.step(actions)
        return pushes.size

    return step
