"""Stage 4 of the round search: value each draft over what the later seats may take.

A placed die's *prospects* are the two values that stage 3 gives it: one if the common dice are
kept, and one on average if they are re-rolled.
"""

from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats, Ints, Struct, field
from ...game.compiled import copied, count, inline, kernel, local, lowest, nth, spliced
from ...game.compiled_sheets import Rules
from ...game.rules import active_seat, dice_left, legal_actions, lines_for
from ...game.sheets.geometry import LINES
from ...game.state import ACTIONS, DICE, State
from .reroll import RoundValues, placed_prospects, prospects

_NEGLIGIBLE = 1e-3  # Less likely courses of the draft are skipped.
# The number of ways to take all but two of 2, 3, 4 or 5 dice, one by one.
_DRAFT_ORDERS = 1, 3, 12, 60


class Rivals(NamedTuple):
    """The search's model of the rivals.

    Attributes:
        weight: The share of each rival's value that the mover counts as its own loss. With a weight
            of 0, the search assumes that rivals draft at random and re-roll half the time. With any
            other weight, it assumes that they choose by the mover's value function.
        noise: The softmax temperature of the rivals' choices, in the value function's units.
    """

    weight: float = 0.0
    noise: float = 1.0


class ActionValues(Struct):
    """The search's values for each legal action.

    Attributes:
        own: The mover's expected value after the action.
        net: The mover's value less the rivals' weighted values. The search plays the highest.
    """

    own: Floats = field(np.float64, ACTIONS)
    net: Floats = field(np.float64, ACTIONS)


class _Picks(Struct):
    """A rival's probability of taking each die, and the line that it would choose.

    Both arrays are indexed by the set of dice that are left, as bits, and by the die's slot.
    """

    probability: Floats = field(np.float64, 1 << DICE, DICE)
    line: Ints = field(np.int64, 1 << DICE, DICE)


ACTION_VALUES, _PICKS = ActionValues.dtype, _Picks.dtype


@spliced
def value_draft(
    rules: Rules, rivals: Rivals, values: RoundValues, state: State, out: ActionValues
) -> None:
    """Write each draft's mean value, over the later seats' drafts and the re-roll, to `out`."""
    left, picks, trial = dice_left(rules, state), local(_PICKS), copied(state)
    for some in range(left if rivals.weight else 0):  # A rival may face any subset of these.
        if not (some & ~left) and count(some) > 2:
            seat = (state.seat + count(left) - count(some)) % rules.players
            _guess_pick(rules, rivals, values, state, seat, some, picks)
    for slot in range(DICE):
        if (left >> slot) & 1:
            _value_slot(rules, rivals, values, picks, trial, slot, left & ~(1 << slot), out)


@spliced
def value_duel_opening(
    rules: Rules, rivals: Rivals, values: RoundValues, state: State, out: ActionValues
) -> None:
    """Value the first draft of a round with two players, by a soft minimax.

    The rival is assumed to choose its die and line partly to hurt the mover.
    """
    _, actions = legal_actions(rules, state)
    while actions:
        action, actions = lowest(actions), actions & (actions - 1)
        slot, line = divmod(action, LINES)
        answers = (
            _answer(rules, values, state, slot, line, (slot + 1) % 4),
            _answer(rules, values, state, slot, line, (slot + 2) % 4),
            _answer(rules, values, state, slot, line, (slot + 3) % 4),
        )
        worst = min(answers[0][0], answers[1][0], answers[2][0])
        total = mean_net = mean_own = 0.0
        for net, own in answers:
            weight = np.exp((worst - net) / rivals.noise)
            total += weight
            mean_net, mean_own = mean_net + weight * net, mean_own + weight * own
        out.net[action], out.own[action] = mean_net / total, mean_own / total


@kernel
def rivals_prospects(
    rules: Rules, rivals: Rivals, values: RoundValues, state: State, common: int
) -> tuple[float, float, float]:
    """Return the rivals' values around the re-roll. All rivals must have drafted.

    The first two are the weighted sums of the rivals' values if the common dice are kept, and if
    they are re-rolled. The third is what a re-roll gains the active player, if that is a rival.
    """
    kept = again = gain = 0.0
    for seat in range(rules.players if rivals.weight else 0):
        if seat != state.seat:
            keep, reroll = placed_prospects(rules, values, state, seat, common)
            kept, again = kept + keep, again + reroll
            if seat == active_seat(rules, state):
                gain = reroll - keep
    return rivals.weight * kept, rivals.weight * again, gain


@spliced
def _value_slot(
    rules: Rules,
    rivals: Rivals,
    values: RoundValues,
    picks: _Picks,
    trial: State,
    slot: int,
    left: int,
    out: ActionValues,
) -> None:
    """Value each line for the die in `slot`, when later seats draft from the dice `left`."""
    me, actions, total = trial.seat, slice(LINES * slot, LINES * (slot + 1)), 0.0
    net, own = out.net[actions], out.own[actions]
    net[:], own[:] = 0.0, 0.0
    for order in range(_DRAFT_ORDERS[count(left) - 2]):
        common, probability = _finish_draft(rules, rivals, picks, trial, left, order)
        if probability < _NEGLIGIBLE:
            continue
        total += probability
        rivals_kept, rivals_again, active_gain = rivals_prospects(
            rules, rivals, values, trial, common
        )
        lines = lines_for(rules, trial, me, slot)
        while lines:
            line, lines = lowest(lines), lines & (lines - 1)
            keep, again = prospects(rules, values, trial, me, slot, line, common)
            gain = (again - rivals_again) - (keep - rivals_kept)
            if me == active_seat(rules, trial):
                rerolls = 1.0 if gain > 0 else 0.0
            else:  # The more that a re-roll gains the active rival, the likelier it is.
                urge = (active_gain - rivals.weight * (again - keep)) / rivals.noise
                rerolls = 0.5 + 0.5 * urge / np.sqrt(urge**2 + 2)
            net[line] += probability * (keep - rivals_kept + rerolls * gain)
            own[line] += probability * (keep + rerolls * (again - keep))
    for line in range(LINES):
        net[line], own[line] = net[line] / total, own[line] / total


@inline
def _finish_draft(
    rules: Rules, rivals: Rivals, picks: _Picks, trial: State, left: int, order: int
) -> tuple[int, float]:
    """Let the later seats draft in `trial`, and return the common dice and their probability.

    `order` has one digit for each of those seats, which says which die that seat takes.
    """
    seat, probability = trial.seat, 1.0
    for options in range(count(left), 2, -1):
        seat, slot = (seat + 1) % rules.players, nth(left, order % options)
        if rivals.weight:
            trial.slots[seat], trial.lines[seat] = slot, picks.line[left, slot]
        probability *= picks.probability[left, slot] if rivals.weight else 1 / options
        left, order = left & ~(1 << slot), order // options
    return left, probability


@kernel
def _guess_pick(
    rules: Rules,
    rivals: Rivals,
    values: RoundValues,
    state: State,
    seat: int,
    left: int,
    picks: _Picks,
) -> None:
    """Write to `picks` how the rival in `seat` would choose among the dice `left`.

    The probabilities are a softmax over the mean value of each die's best line.
    """
    best, top = picks.probability[left], -np.inf
    for slot in range(DICE):
        best[slot] = -np.inf
        lines = lines_for(rules, state, seat, slot) if (left >> slot) & 1 else 0
        while lines:
            line, lines = lowest(lines), lines & (lines - 1)
            mean = _mean_prospects(rules, values, state, seat, slot, line, left & ~(1 << slot))
            if mean > best[slot]:
                best[slot], picks.line[left, slot] = mean, line
        top = max(top, best[slot])
    for slot in range(DICE):
        best[slot] = np.exp((best[slot] - top) / rivals.noise) if (left >> slot) & 1 else 0.0
    total = best.sum()
    for slot in range(DICE):
        best[slot] /= total


@inline
def _mean_prospects(
    rules: Rules, values: RoundValues, state: State, seat: int, slot: int, line: int, others: int
) -> float:
    """Return a draft's mean value over every pair of the dice `others` as the common dice.

    Keeping and re-rolling count as equally likely.
    """
    total, terms = 0.0, 0
    while others:
        first = others & -others
        others = seconds = others & ~first
        while seconds:
            common = first | (seconds & -seconds)
            keep, again = prospects(rules, values, state, seat, slot, line, common)
            total, terms, seconds = total + keep + again, terms + 2, seconds & (seconds - 1)
    return total / terms


@kernel
def _answer(
    rules: Rules, values: RoundValues, state: State, slot: int, line: int, taken: int
) -> tuple[float, float]:
    """Return a first draft's value to the mover, with and without the rival's subtracted.

    The rival puts the die `taken` on the line that is worst for the mover.
    """
    me, rival, common = state.seat, 1 - state.seat, 0b1111 & ~((1 << slot) | (1 << taken))
    keep, again = prospects(rules, values, state, me, slot, line, common)
    net, own, lines = np.inf, 0.0, lines_for(rules, state, rival, taken)
    while lines:
        rivals_kept, rivals_again = prospects(
            rules, values, state, rival, taken, lowest(lines), common
        )
        kept, rerolled = keep - rivals_kept, again - rivals_again
        if max(kept, rerolled) < net:
            net, own = (kept, keep) if kept >= rerolled else (rerolled, again)
        lines &= lines - 1
    return net, own
