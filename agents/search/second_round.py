"""Search one more round for the few actions whose values are nearly equal.

Each such action is played on to the end of the round, with every seat following the round search,
and for many throws of a re-roll. That gives *settled* positions, which hold the rivals' marks too.
If the game is over, a settled position is worth its result. Otherwise it is worth the next round's
mean value.
"""

import numpy as np

from ...game.arrays import Floats, Ints, Struct, field
from ...game.compiled import copied, inline, kernel, local, lowest, mix, spliced
from ...game.compiled_sheets import Rules, SheetRules
from ...game.rules import dice_left, play, roll
from ...game.scoring import best_other, win_share
from ...game.state import ACTIONS, DRAFT, EXTRA, NOTHING, OVER, SECOND_THROW, State, States
from ...networks.value import ValueFunction
from ...networks.value.objective import PER_POINT, PER_WIN
from .choice import TIE, best_action
from .draft import ACTION_VALUES, Rivals
from .first_roll import solo_expectation
from .reroll import ROUND_VALUES, RoundValues, new_turn_values, placed_prospects
from .turn_values import Cache, cached_turn_values, position_key, value_turns

CANDIDATES = 4  # The most actions searched. Actions of equal value count as one.
# By player count, since more seats make the search dearer.
CLOSE = (1.0, 3.0, 2.0, 1.5)  # How far below the best action a candidate may be, in an even game.
THROWS = (36, 36, 12, 12)  # How many of a re-roll's 36 throws are tried.
_MEMO = 256


class _Memo(Struct):
    """A cache for one decision, since many throws lead to the same position.

    Attributes:
        settled_keys: The hashes of the settled positions valued so far.
        settled_values: The values of those positions.
        extra_keys: The hashes of the half-finished turns with a chosen extra mark.
        extra_marks: The action chosen in each of those turns.
        first: The round search's action values.
    """

    settled_keys: Ints = field(np.int64, _MEMO)
    settled_values: Floats = field(np.float64, _MEMO)
    extra_keys: Ints = field(np.int64, _MEMO)
    extra_marks: Ints = field(np.int64, _MEMO)
    first: Floats = field(np.float64, ACTIONS)


_MEMO_RECORD = _Memo.dtype


@kernel
def search_second_round(
    sheet_rules: SheetRules,
    value: ValueFunction,
    rivals: Rivals,
    cache: Cache,
    views: States,
    action_values: Floats,
) -> None:
    """Correct the round search's `action_values`, of shape (views, 88), in place.

    The round search's best action keeps its value, and the other candidates move relative to it.
    """
    values, memo = local(ROUND_VALUES), local(_MEMO_RECORD)
    for index in range(len(views)):
        view, first = views[index], memo.first
        for action in range(ACTIONS):
            first[action] = action_values[index, action]
        rules, candidate = sheet_rules[view.sheet], _best_below(first, np.inf, -np.inf)
        top, offset = first[candidate], 0.0
        least = top - _close(rules, top)
        if _best_below(first, top, least) == NOTHING:
            continue
        memo.settled_keys[:] = memo.extra_keys[:] = NOTHING
        for seat in range(rules.players):
            cached_turn_values(rules, value, cache, view, seat, new_turn_values(values, seat))
        for rank in range(CANDIDATES):
            deeper = _play_on(rules, value, rivals, cache, values, memo, view, candidate)
            offset = offset if rank else top - deeper
            for action in range(ACTIONS):
                if abs(first[action] - first[candidate]) <= TIE:
                    action_values[index, action] = deeper + offset
            candidate = _best_below(first, first[candidate], least)
            if candidate == NOTHING:
                break


@inline
def _close(rules: Rules, top: float) -> float:
    """Return how far below the best value `top` an action may be and still be a candidate.

    The margin shrinks as the game becomes decided, because moves then change the chance to win
    less.
    """
    chance = min(max(top / PER_WIN, 0.0), 1.0) if rules.players > 1 else 0.5
    return CLOSE[rules.players - 1] * 4 * chance * (1 - chance)


@kernel
def _best_below(values: Floats, limit: float, least: float) -> int:
    """Return the action with the highest value between `least` and `limit`, or NOTHING."""
    best = NOTHING
    for action in range(ACTIONS):
        if least + TIE < values[action] < limit - TIE:  # An illegal action's NaN fails this.
            best, least = action, values[action]
    return best


@spliced
def _play_on(
    rules: Rules,
    value: ValueFunction,
    rivals: Rivals,
    cache: Cache,
    values: RoundValues,
    memo: _Memo,
    view: State,
    action: int,
) -> float:
    """Return the mean value to the mover of the settled positions that follow `action`."""
    trial, total = copied(view), 0.0
    play(rules, trial, action)
    _play_until_dice(rules, value, rivals, values, memo, trial)
    throws = THROWS[rules.players - 1] if trial.throw == SECOND_THROW else 1
    for throw in range(throws):
        end = copied(trial)
        if trial.throw == SECOND_THROW:
            faces = _faces(dice_left(rules, trial), throw, throws)
            total -= _luck(rules, rivals, values, trial, faces, view.seat)
            roll(rules, end, faces)
            _play_until_dice(rules, value, rivals, values, memo, end)
        key = position_key(rules, value, end, view.seat)
        slot = key % _MEMO
        if memo.settled_keys[slot] != key:
            memo.settled_keys[slot] = key
            memo.settled_values[slot] = _settled_value(rules, value, rivals, cache, end, view.seat)
        total += memo.settled_values[slot]
    return total / throws


@inline
def _faces(common: int, throw: int, throws: int) -> int:
    """Return the faces of the common dice in throw number `throw` of a sample of `throws`.

    Over the whole sample, each die shows each of its faces equally often.
    """
    one = throw % 6
    other = (one + 1 + throw // 6 * (36 // throws)) % 6
    return one * 6 ** lowest(common) + other * 6 ** lowest(common & (common - 1))


@kernel
def _luck(
    rules: Rules, rivals: Rivals, values: RoundValues, state: State, faces: int, seat: int
) -> float:
    """Return how much more than average a re-roll that shows `faces` is worth to `seat`.

    Subtracting it takes most of the noise out of a small sample of throws.
    """
    trial, net = copied(state), 0.0
    trial.phase = DRAFT  # In this phase, `roll` changes the dice and nothing else.
    roll(rules, trial, faces)
    for other in range(rules.players):
        got, expected = placed_prospects(rules, values, trial, other, dice_left(rules, state))
        net += (got - expected) * (1.0 if other == seat else -rivals.weight)
    return net


@kernel
def _play_until_dice(
    rules: Rules,
    value: ValueFunction,
    rivals: Rivals,
    values: RoundValues,
    memo: _Memo,
    trial: State,
) -> None:
    """Play `trial` by the round search until dice must be thrown or the game is over."""
    found, midway = local(ACTION_VALUES), local(ROUND_VALUES)
    while trial.throw == NOTHING and trial.phase != OVER:
        if trial.phase != EXTRA:
            play(rules, trial, best_action(rules, rivals, values, trial, found))
            continue
        key = mix(mix(mix(trial.seat, trial.fresh[trial.seat]), trial.reach), trial.xs)
        slot = key % _MEMO
        if memo.extra_keys[slot] != key:
            value_turns(rules, value, trial, trial.seat, True, new_turn_values(midway, trial.seat))
            memo.extra_keys[slot] = key
            memo.extra_marks[slot] = best_action(rules, rivals, midway, trial, found)
        play(rules, trial, memo.extra_marks[slot])


@spliced
def _settled_value(
    rules: Rules, value: ValueFunction, rivals: Rivals, cache: Cache, state: State, seat: int
) -> float:
    """Return the value of a settled position to `seat`, less the rivals' weighted values.

    The result is scaled back to the units of one seat's value. Each seat's next round is valued as
    if that seat had the first three dice to itself. This is exact in a solo game. With rivals it
    overrates all seats alike, so the errors cancel.
    """
    values, trial, net = local(ROUND_VALUES), copied(state), 0.0
    for other in range(rules.players):
        if state.phase == OVER:
            own = _result(rules, state, other)
        else:
            cached_turn_values(rules, value, cache, state, other, new_turn_values(values, other))
            trial.seat = other
            own = solo_expectation(rules, values, trial)
        net += own if other == seat else -rivals.weight * own
    return net / (1 + rivals.weight)


@inline
def _result(rules: Rules, state: State, seat: int) -> float:
    """Return what a finished game is worth to `seat`, in the units of the learnt values."""
    margin = float(state.scores[seat] - best_other(rules, state, seat))
    if rules.players == 1:
        return margin
    return PER_WIN * win_share(rules, state, seat) + PER_POINT * margin
