"""Steps a second with random legal play, observations and masks: ours, and the peers'."""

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


def pgx_batch() -> Stepper:
    """One jitted call samples, steps, and restarts the games that ended."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("connect_four")
    step_all = jax.vmap(auto_reset(env.step, env.init))

    @jax.jit
    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        key, acting, stepping = jax.random.split(key, 3)
        actions = act_randomly(acting, state.legal_action_mask)
        return step_all(state, actions, jax.random.split(stepping, GAMES)), key

    key = jax.random.key(0)
    carried = jax.vmap(env.init)(jax.random.split(key, GAMES)), key

    def step() -> int:
        nonlocal carried
        for _ in range(20):
            carried = advance(*carried)
        jax.block_until_ready(carried)
        return 20 * GAMES

    return step


def one_game(env: Any) -> Stepper:
    """The same loop for any AEC environment. `space.sample(mask)` would cost more than our step."""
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
    """Only decisions count as steps. Its throws are drawn evenly, which saves it some time."""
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
