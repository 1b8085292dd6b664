"""Choose the mover's action in any phase of a round: the last step of the round search."""

from ...game.compiled import inline, kernel, lowest
from ...game.compiled_sheets import Rules
from ...game.rules import dice_left, legal_actions, opens_round, xs_for
from ...game.sheets.geometry import SIDE
from ...game.state import DRAFT, EXTRA, FIRST_MARK, KEEP, MAX_MARKS, REROLL, ROLL_AGAIN, State
from .draft import ActionValues, Rivals, rivals_prospects, value_draft, value_duel_opening
from .reroll import RoundValues, placed_prospects

TIE = 1e-10  # Closer values count as equal, and the lowest action wins.


@kernel
def best_action(
    rules: Rules, rivals: Rivals, values: RoundValues, state: State, out: ActionValues
) -> int:
    """Write the value of each legal action to `out`, and return the best action.

    `values` must already hold the turn values of the mover, and of any rival that counts.
    """
    if opens_round(rules, state) and rules.players == 2 and rivals.weight:
        value_duel_opening(rules, rivals, values, state, out)
    elif state.phase == DRAFT:
        value_draft(rules, rivals, values, state, out)
    elif state.phase == REROLL:
        _value_reroll(rules, rivals, values, state, out)
    else:
        _value_marks(rules, values, state, out)
    first, bits = legal_actions(rules, state)
    best = first + lowest(bits)
    while bits:
        action, bits = first + lowest(bits), bits & (bits - 1)
        if out.net[action] > out.net[best] + TIE:
            best = action
    return best


@inline
def _value_reroll(
    rules: Rules, rivals: Rivals, values: RoundValues, state: State, out: ActionValues
) -> None:
    """Write the values of keeping and of re-rolling the common dice to `out`."""
    common = dice_left(rules, state)
    keep, again = placed_prospects(rules, values, state, state.seat, common)
    rivals_kept, rivals_again, _ = rivals_prospects(rules, rivals, values, state, common)
    out.own[KEEP], out.net[KEEP] = keep, keep - rivals_kept
    out.own[ROLL_AGAIN], out.net[ROLL_AGAIN] = again, again - rivals_again


@inline
def _value_marks(rules: Rules, values: RoundValues, state: State, out: ActionValues) -> None:
    """Write the value of each legal mark, and of passing, to `out`."""
    seat, (_, spaces) = state.seat, legal_actions(rules, state)
    while spaces:
        space, xs = lowest(spaces), MAX_MARKS - 1
        if state.phase != EXTRA:  # For an extra mark, `list_turns` has applied the limit on Xs.
            xs = xs_for(rules, state, seat, SIDE * state.sides[seat] + space)
        out.net[FIRST_MARK + space] = out.own[FIRST_MARK + space] = values.turns[seat, space, xs]
        spaces &= spaces - 1
