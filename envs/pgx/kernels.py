"""Start, step and observe games whose `State` records JAX holds as rows of 32-bit words."""

from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

from ...game.arrays import Bits, Floats, Ints, Struct, field
from ...game.compiled import copied, inline, kernel, local, mix, overlay, spread
from ...game.compiled_sheets import Rules, SheetRules, seats_of
from ...game.deals import NO_SCRIPT, dealt_faces
from ...game.forfeit import forfeit
from ...game.games import step_game
from ...game.observations.encoding import encode
from ...game.rules import is_legal, legal_actions, roll, start
from ...game.scoring import SCORE, earned
from ...game.state import ACTIONS, FIRST_THROW, KEEP, OVER, STATE, State

WORDS = STATE.itemsize // 4
START, STAY = -2, -3  # Commands, given in place of an action.
_LATER_ACTIONS = ACTIONS - KEEP


class _Scratch(Struct):
    mask: Bits = field(np.int8, ACTIONS)


_SCRATCH = _Scratch.dtype


@kernel
def advance(
    sheet_rules: SheetRules,
    reward: int,
    before: Ints,
    actions: Ints,
    keys: Ints,
    after: Ints,
    masks: Bits,
    rewards: Floats,
    turns: Ints,
) -> None:
    """Take an action or a command in each game of `before`, and fill the last four arrays.

    Every array has a row for each game. A turn is the mover, and a 1 if the game is over.
    """
    for row in range(len(before)):
        action, deal = actions[row, 0], deal_of(keys[row])
        _copy(after[row], before[row], 4 * WORDS)
        state = overlay(after[row], STATE)
        if action == START:
            state.sheet = ((deal >> 31) * len(sheet_rules)) >> 32
        rules = sheet_rules[_sheet_of(state, len(sheet_rules))]
        for seat in seats_of(rules):
            rewards[row, seat] = 0
        if action == START:
            start(rules, state)
            roll(rules, state, dealt_faces(deal, 0, FIRST_THROW))
        elif action != STAY and state.phase != OVER:
            _step(rules, state, action, deal, reward, rewards[row])
        first, bits = legal_actions(rules, state)
        spread(masks[row], 0, 0 if first else bits, KEEP)
        spread(masks[row], KEEP, bits << (first - KEEP) if first else 0, _LATER_ACTIONS)
        turns[row, 0], turns[row, 1] = state.seat, state.phase == OVER


@kernel
def observe(
    sheet_rules: SheetRules, blanks: Bits, games: Ints, seats: Ints, observations: Bits
) -> None:
    """Write each seat's observation of its game. A seat that does not exist sees only the sheet."""
    unused = local(_SCRATCH)
    for row in range(len(games)):
        state, seat = overlay(games[row], STATE), seats[row, 0]
        sheet = _sheet_of(state, len(sheet_rules))
        _copy(observations[row], blanks[sheet], blanks.shape[1])
        if 0 <= seat < sheet_rules[sheet].players:
            encode(sheet_rules[sheet], state, seat, observations[row], unused.mask)


@inline
def _sheet_of(state: State, sheets: int) -> int:
    """Return an index in bounds, even for a state from a checkpoint of another pool."""
    return min(state.sheet, sheets - 1)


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
