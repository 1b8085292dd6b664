"""Start, step and observe games whose `State` records JAX holds as rows of 32-bit words."""

from typing import Any

import numba
from numba.core import cgutils
from numba.extending import intrinsic

from ...game.arrays import Bits, Floats, Ints
from ...game.compiled import copied, inline, kernel, mix, overlay
from ...game.compiled_sheets import Rules, SheetRules, seats_of
from ...game.deals import NO_SCRIPT, dealt_faces
from ...game.forfeit import forfeit
from ...game.games import step_game
from ...game.observations.encoding import encode
from ...game.rules import is_legal, roll, start
from ...game.scoring import SCORE, earned
from ...game.state import FIRST_THROW, NOTHING, OVER, STATE, State

WORDS = STATE.itemsize // 4
START, STAY = -2, -3  # Commands, given in place of an action.
MOVER = NOTHING  # As the observer: whoever moves next.


@kernel
def advance(
    sheet_rules: SheetRules,
    blanks: Bits,
    reward: int,
    before: Ints,
    orders: Ints,
    keys: Ints,
    after: Ints,
    observations: Bits,
    masks: Bits,
    rewards: Floats,
    turns: Ints,
) -> None:
    """Carry out an order in each game of `before`, and fill the last five arrays.

    An order is an action or a command, and the observer. A turn is the mover, and a 1 if the game
    is over.
    """
    for row in range(len(before)):
        action, observer, deal = orders[row, 0], orders[row, 1], deal_of(keys[row])
        _copy(after[row], before[row], 4 * WORDS)
        state = overlay(after[row], STATE)
        if action == START:
            state.sheet = ((deal >> 31) * len(sheet_rules)) >> 32
        state.sheet = min(state.sheet, len(sheet_rules) - 1)  # A checkpoint may be of another pool.
        rules = sheet_rules[state.sheet]
        for seat in seats_of(rules):
            rewards[row, seat] = 0
        if action == START:
            start(rules, state)
            roll(rules, state, dealt_faces(deal, 0, FIRST_THROW))
        elif action != STAY and state.phase != OVER:
            _step(rules, state, action, deal, reward, rewards[row])
        _copy(observations[row], blanks[state.sheet], blanks.shape[1])
        seat = state.seat if observer == MOVER else observer
        encode(rules, state, seat, observations[row], masks[row])
        turns[row, 0], turns[row, 1] = state.seat, state.phase == OVER


@inline
def deal_of(key: Ints) -> int:
    """Hash the words of a JAX key to the seed of the dice that one step may throw."""
    deal = 0
    for word in key:
        deal = mix(deal, word)
    return deal


@inline
def _step(rules: Rules, state: State, action: int, deal: int, reward: int, paid: Floats) -> None:
    if not is_legal(rules, state, action):
        loser, penalty = state.seat, forfeit(rules, state, reward)
        gain = 0.0 if reward == SCORE else -penalty / (rules.players - 1)
        for seat in seats_of(rules):
            paid[seat] = penalty if seat == loser else gain
        return
    before = copied(state)
    step_game(rules, state, action, deal, NO_SCRIPT)
    if state.round != before.round or state.phase == OVER:
        for seat in seats_of(rules):
            paid[seat] = earned(rules, state, seat, reward) - earned(rules, before, seat, reward)


@intrinsic
def _copy(_: Any, target: Any, source: Any, size: Any) -> Any:
    """Copy `size` bytes from one contiguous array to another, faster than a loop does."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> None:
        to = context.make_array(target)(context, builder, args[0])
        origin = context.make_array(source)(context, builder, args[1])
        cgutils.raw_memcpy(builder, to.data, origin.data, args[2], 1)

    return numba.void(target, source, numba.int64), build
