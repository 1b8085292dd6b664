"""The round search: what each legal action is worth, looking to the end of the round.

It joins the tables of `turns` with the dice: the rest of the draft, the re-roll, and the mark.
"""

from typing import NamedTuple

import numpy as np

from ...envs.compiled import count, inline, kernel, lowest, nth, spliced
from ...envs.game.rules import active_seat, dice_left, legal_actions, lines_for, xs_for
from ...envs.game.state import (
    DICE,
    DRAFT,
    EXTRA,
    FIRST_MARK,
    KEEP,
    REROLL,
    ROLL_AGAIN,
    WITH_X,
    Array,
    Rules,
    State,
)
from ...envs.sheets.geometry import LINES, SIDE
from ..value.learnt import Judge
from .turns import NO_MARK, Scratch, fill_table, load_table

TIE = 1e-10  # values closer than this are equal, and the lowest action wins
_FACES_READY = 1 << DICE * DICE
_NEGLIGIBLE = 1e-3


class Rivals(NamedTuple):
    """How the search treats rivals.

    With a `weight` of 0 it ignores them: they draft at random and re-roll half the time.
    Otherwise it takes them to prefer what the same judge prefers, and counts their gain as a loss.
    """

    weight: float = 0.0
    noise: float = 1.0  # the softmax temperature of their choices, in the judge's units


@kernel
def _fill_faces(rules: Rules, work: Scratch, side: int, seat: int, line: int, x: int) -> None:
    table, best = work.tables[seat], work.with_face[seat, line, x]
    best[0] = best[WITH_X] = table[NO_MARK, 0]
    for number in range(1, WITH_X):
        crossing = rules.crossings[side, line, number]
        space = lowest(crossing) - SIDE * side if crossing else NO_MARK
        for more in range(2):
            value = best[WITH_X * more + number] = max(table[space, x + more], table[NO_MARK, 0])
            best[WITH_X * more] = max(best[WITH_X * more], value)  # the joker
    work.ready[seat, line, x] = _FACES_READY


@kernel
def _fill_reroll(rules: Rules, work: Scratch, seat: int, line: int, x: int, a: int, b: int) -> None:
    best, total = work.with_face[seat, line, x], 0.0
    for one in rules.faces[a]:
        row = 0.0
        for other in rules.faces[b]:
            row += max(best[one], best[other])
        total += row
    work.with_reroll[seat, line, x, DICE * a + b] = total / 36
    work.ready[seat, line, x] |= 1 << DICE * a + b


@inline
def prospects(
    rules: Rules, work: Scratch, state: State, seat: int, slot: int, line: int, common: int
) -> tuple[float, float]:
    """A placed die's worth if the `common` dice (two bits) stay, and if they are re-rolled."""
    x = 1 if state.dice[slot] >= WITH_X else 0
    a, b = lowest(common), lowest(common & common - 1)
    if not work.ready[seat, line, x]:
        _fill_faces(rules, work, state.sides[seat], seat, line, x)
    if not work.ready[seat, line, x] >> DICE * a + b & 1:
        _fill_reroll(rules, work, seat, line, x, a, b)
    best = work.with_face[seat, line, x]
    kept = max(best[state.dice[a]], best[state.dice[b]])
    return kept, work.with_reroll[seat, line, x, DICE * a + b]


@kernel
def placed_prospects(
    rules: Rules, work: Scratch, state: State, seat: int, common: int
) -> tuple[float, float]:
    """`prospects` of the die that a seat has drafted."""
    return prospects(rules, work, state, seat, state.slots[seat], state.lines[seat], common)


@kernel
def _rivals_prospects(
    rules: Rules, rivals: Rivals, work: Scratch, state: State, common: int
) -> tuple[float, float, float]:
    """The weighted `prospects` of the mover's rivals, and the active one's gain from a re-roll."""
    kept = again = gain = 0.0
    for seat in range(rules.players if rivals.weight else 0):
        if seat != state.seat:
            keep, reroll = placed_prospects(rules, work, state, seat, common)
            kept, again = kept + keep, again + reroll
            if seat == active_seat(rules, state):
                gain = reroll - keep
    return rivals.weight * kept, rivals.weight * again, gain


@kernel
def _guess_pick(
    rules: Rules, rivals: Rivals, work: Scratch, state: State, seat: int, left: int
) -> None:
    """Guess how a rival drafts from the dice `left`: for itself alone, and with noise."""
    chances, top = work.pick_chance[left], -np.inf
    for slot in range(DICE):
        chances[slot] = -np.inf
        lines = lines_for(rules, state, seat, slot) if left >> slot & 1 else 0
        while lines:
            total, pairs, firsts = 0.0, 0, left & ~(1 << slot)
            while firsts:
                first = firsts & -firsts
                firsts = seconds = firsts & ~first
                while seconds:
                    common = first | seconds & -seconds
                    keep, again = prospects(rules, work, state, seat, slot, lowest(lines), common)
                    total, pairs, seconds = total + keep + again, pairs + 2, seconds & seconds - 1
            if total / pairs > chances[slot]:
                chances[slot], work.pick_line[left, slot] = total / pairs, lowest(lines)
            lines &= lines - 1
        top = max(top, chances[slot])
    for slot in range(DICE):
        chances[slot] = np.exp((chances[slot] - top) / rivals.noise) if left >> slot & 1 else 0.0
    total = chances.sum()
    for slot in range(DICE):
        chances[slot] /= total


@inline
def _finish_draft(
    rules: Rules, rivals: Rivals, work: Scratch, left: int, order: int
) -> tuple[int, float]:
    """Let the later seats draft in `work.trial`. Returns the common dice, and how likely this is.

    `order` numbers the ways to do so, with one digit for each seat.
    """
    trial, chance = work.trial, 1.0
    seat = trial.seat
    for options in range(count(left), 2, -1):
        seat, slot = (seat + 1) % rules.players, nth(left, order % options)
        trial.slots[seat], trial.lines[seat] = slot, work.pick_line[left, slot]
        chance *= work.pick_chance[left, slot] if rivals.weight else 1 / options
        left, order = left & ~(1 << slot), order // options
    return left, chance


@inline
def _answer(
    rules: Rules, work: Scratch, state: State, slot: int, line: int, taken: int
) -> tuple[float, float]:
    """The value, and own value, of an opening if the rival makes the most of the die `taken`."""
    me, rival, common = state.seat, 1 - state.seat, 0b1111 & ~(1 << slot | 1 << taken)
    keep, again = prospects(rules, work, state, me, slot, line, common)
    value, own, lines = np.inf, 0.0, lines_for(rules, state, rival, taken)
    while lines:
        lost_kept, lost_again = prospects(rules, work, state, rival, taken, lowest(lines), common)
        kept, rerolled = keep - lost_kept, again - lost_again
        if max(kept, rerolled) < value:
            value, own = (kept, keep) if kept >= rerolled else (rerolled, again)
        lines &= lines - 1
    return value, own


@spliced
def _opening_values(rules: Rules, rivals: Rivals, work: Scratch, state: State) -> None:
    """The first draft of two players, by minimax: the rival answers to hurt as well as to gain."""
    _, actions = legal_actions(rules, state)
    answers = work.answers
    while actions:
        action, actions = lowest(actions), actions & actions - 1
        slot, line = divmod(action, LINES)
        worst = np.inf
        for index in range(3):
            value, own = _answer(rules, work, state, slot, line, (slot + 1 + index) % 4)
            answers[index, 0], answers[index, 1], worst = value, own, min(worst, value)
        total = value = own = 0.0
        for index in range(3):
            chance = np.exp((worst - answers[index, 0]) / rivals.noise)
            total += chance
            value, own = value + chance * answers[index, 0], own + chance * answers[index, 1]
        work.values[action], work.own_values[action] = value / total, own / total


@spliced
def _draft_values(rules: Rules, rivals: Rivals, work: Scratch, state: State) -> None:
    me, left = state.seat, dice_left(rules, state)
    for some in range(left if rivals.weight else 0):  # each set of dice that a rival may meet
        if not some & ~left and count(some) > 2:
            seat = (me + count(left) - count(some)) % rules.players
            _guess_pick(rules, rivals, work, state, seat, some)
    work.trial = state
    orders = (1, 3, 12, 60)[count(left) - 3]
    for slot in range(DICE):
        if left >> slot & 1:
            _slot_values(rules, rivals, work, slot, left & ~(1 << slot), orders)


@spliced
def _slot_values(
    rules: Rules, rivals: Rivals, work: Scratch, slot: int, left: int, orders: int
) -> None:
    """Average over the rest of the draft, for each line that the mover can put this die on."""
    trial, total = work.trial, 0.0
    me, actions = trial.seat, slice(LINES * slot, LINES * (slot + 1))
    values, own = work.values[actions], work.own_values[actions]
    values[:], own[:] = 0.0, 0.0
    for order in range(orders):
        common, chance = _finish_draft(rules, rivals, work, left, order)
        if chance < _NEGLIGIBLE:
            continue
        total += chance
        lost_kept, lost_again, active_gain = _rivals_prospects(rules, rivals, work, trial, common)
        lines = lines_for(rules, trial, me, slot)
        while lines:
            line, lines = lowest(lines), lines & lines - 1
            keep, again = prospects(rules, work, trial, me, slot, line, common)
            gain = (again - lost_again) - (keep - lost_kept)
            if me == active_seat(rules, trial):
                rerolls = 1.0 if gain > 0 else 0.0
            else:
                urge = (active_gain - rivals.weight * (again - keep)) / rivals.noise
                rerolls = 0.5 + 0.5 * urge / np.sqrt(urge**2 + 2)
            values[line] += chance * (keep - lost_kept + rerolls * gain)
            own[line] += chance * (keep + rerolls * (again - keep))
    for line in range(LINES):
        values[line], own[line] = values[line] / total, own[line] / total


@inline
def _reroll_values(rules: Rules, rivals: Rivals, work: Scratch, state: State) -> None:
    common = dice_left(rules, state)
    keep, again = placed_prospects(rules, work, state, state.seat, common)
    lost_kept, lost_again, _ = _rivals_prospects(rules, rivals, work, state, common)
    work.own_values[KEEP], work.values[KEEP] = keep, keep - lost_kept
    work.own_values[ROLL_AGAIN], work.values[ROLL_AGAIN] = again, again - lost_again


@inline
def _mark_values(rules: Rules, work: Scratch, state: State) -> None:
    seat, (_, spaces) = state.seat, legal_actions(rules, state)
    while spaces:
        space, xs = lowest(spaces), 2  # midway, the table counts only the Xs that are left
        if state.phase != EXTRA:
            xs = xs_for(rules, state, seat, SIDE * state.sides[seat] + space)
        action = FIRST_MARK + space
        work.values[action] = work.own_values[action] = work.tables[seat, space, xs]
        spaces &= spaces - 1


@kernel
def best_action(rules: Rules, rivals: Rivals, work: Scratch, state: State) -> int:
    """Choose the mover's action from the tables in `work`.

    It leaves each legal action's worth in `work.own_values`, and that less the rivals' share in
    `work.values`.
    """
    opens_round = state.phase == DRAFT and state.seat == active_seat(rules, state)
    if opens_round and rules.players == 2 and rivals.weight:
        _opening_values(rules, rivals, work, state)
    elif state.phase == DRAFT:
        _draft_values(rules, rivals, work, state)
    elif state.phase == REROLL:
        _reroll_values(rules, rivals, work, state)
    else:
        _mark_values(rules, work, state)
    first, bits = legal_actions(rules, state)
    best = first + lowest(bits)
    while bits:
        action, bits = first + lowest(bits), bits & bits - 1
        if work.values[action] > work.values[best] + TIE:
            best = action
    return best


@kernel
def search_all(
    all_rules: Array,
    judge: Judge,
    rivals: Rivals,
    scratch: Array,
    views: Array,
    actions: Array,
    values: Array,
) -> None:
    """Choose for each view. If `values` has rows, fill in their legal actions' worth too."""
    rules, work = all_rules[0], scratch[0]
    for index in range(len(views)):
        view = views[index]
        if view.phase == EXTRA:
            fill_table(rules, judge, work, view, view.seat, True)
        else:
            for seat in range(rules.players):
                if seat == view.seat or (rivals.weight and view.phase <= REROLL):
                    load_table(rules, judge, work, view, seat)
        best = actions[index] = best_action(rules, rivals, work, view)
        if len(values):
            first, bits = legal_actions(rules, view)
            while bits:
                action, bits = first + lowest(bits), bits & bits - 1
                shortfall = work.values[best] - work.values[action]
                values[index, action] = work.own_values[best] - shortfall
