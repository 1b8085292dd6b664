"""The evaluator that needs no learning: even priors, and the return of one random game."""

import numpy as np

from ...envs.actions import random_action
from ...envs.arrays import Floats, Ints
from ...envs.compiled import copied, kernel
from ...envs.game.compiled_sheets import RulesPool
from ...envs.game.deals import NO_SCRIPT
from ...envs.game.scoring import earned
from ...envs.game.setting import Setting
from ...envs.game.state import ACTIONS, OVER, States
from ...envs.games import step_game
from .nodes import hash_of


def playouts(reward: int, setting: Setting, views: States) -> tuple[Floats, Floats]:
    """Logits (n, 88) and returns (n, P). A playout depends only on its view."""
    values = np.empty((len(views), setting.players), np.float32)
    _play_out(setting.pool, views, reward, np.empty(len(views), np.int64), values)
    return np.zeros((len(views), ACTIONS), np.float32), values


@kernel
def _play_out(pool: RulesPool, views: States, reward: int, choices: Ints, values: Floats) -> None:
    for row in range(len(views)):
        rules, state = pool[views[row].sheet], copied(views[row])
        deal = choices[row] = hash_of(views, row)
        while state.phase != OVER:
            step_game(rules, state, random_action(rules, state, choices, row), deal, NO_SCRIPT)
        for seat in range(rules.players):
            before = earned(rules, views[row], seat, reward)
            values[row, seat] = earned(rules, state, seat, reward) - before
