"""Value leaves without a network, by a uniform policy and one random playout."""

import numpy as np

from ...game.actions import random_action
from ...game.arrays import Floats, Ints
from ...game.compiled import copied, kernel
from ...game.compiled_sheets import SheetRules
from ...game.deals import NO_SCRIPT
from ...game.games import step_game
from ...game.scoring import earned
from ...game.setup import GameSetup
from ...game.state import ACTIONS, OVER, States
from .nodes import hash_of


def playouts(reward: int, setup: GameSetup, views: States) -> tuple[Floats, Floats]:
    """Return logits of zero, of shape (n, 88), and each seat's return in one playout, (n, P).

    The playout's dice and moves come from a hash of its view, so the same view gets the same value.
    """
    values = np.empty((len(views), setup.players), np.float32)
    _play_out(setup.sheet_rules, views, reward, np.empty(len(views), np.int64), values)
    return np.zeros((len(views), ACTIONS), np.float32), values


@kernel
def _play_out(
    sheet_rules: SheetRules, views: States, reward: int, choices: Ints, values: Floats
) -> None:
    for row in range(len(views)):
        rules, state = sheet_rules[views[row].sheet], copied(views[row])
        deal = choices[row] = hash_of(views, row)
        while state.phase != OVER:
            step_game(rules, state, random_action(rules, state, choices, row), deal, NO_SCRIPT)
        for seat in range(rules.players):
            before = earned(rules, views[row], seat, reward)
            values[row, seat] = earned(rules, state, seat, reward) - before
