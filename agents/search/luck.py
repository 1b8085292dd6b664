"""What a round is worth before its dice are rolled, and so how lucky a roll was."""

import numpy as np

from ...envs.compiled import inline, kernel, lowest, mix
from ...envs.game.deals import dealt_faces
from ...envs.game.rules import active_seat, begin_round, dice_left, play, roll
from ...envs.game.state import (
    DRAFT,
    FIRST_THROW,
    ROLL_AGAIN,
    SECOND_THROW,
    WITH_X,
    Array,
    Rules,
    State,
)
from ..value.learnt import Judge
from .backup import Rivals, best_action, placed_prospects, prospects
from .turns import Scratch, load_table

_IMAGINED = -4  # a salt that no throw uses, so imagined dice tell nothing of the real ones


@kernel
def solo_expectation(rules: Rules, work: Scratch, state: State) -> float:
    """The exact mean, over all 216 rolls, of the best draft. Seat 0's table must be in `work`.

    A draft is worth the best of each common die and of the re-roll. So it is enough to know the
    best line for each pair of an own and a common die.
    """
    work.trial = state
    trial, pairs = work.trial, work.pairs
    pairs[:] = -np.inf
    for own in range(3):
        for face in range(6):
            code = trial.dice[own] = rules.faces[own, face]
            lines = rules.lines_for[state.sides[0], code % WITH_X]
            while lines:
                line, lines = lowest(lines), lines & lines - 1
                _, again = prospects(rules, work, trial, 0, own, line, 0b111 & ~(1 << own))
                best = work.with_face[0, line, code // WITH_X]
                for common in ((own + 1) % 3, (own + 2) % 3):
                    pair = pairs[own, face, common]
                    for shown in range(6):
                        pair[shown] = max(pair[shown], again, best[rules.faces[common, shown]])
    total = 0.0
    for a in range(6):
        for b in range(6):
            first_two = max(pairs[0, a, 1, b], pairs[1, b, 0, a])
            for c in range(6):
                with_third = max(pairs[0, a, 2, c], pairs[1, b, 2, c])
                total += max(first_two, with_third, pairs[2, c, 0, a], pairs[2, c, 1, b])
    return total / 216


@kernel
def _add_foreseen(rules: Rules, rivals: Rivals, work: Scratch, share: float, out: Array) -> None:
    """Let the search play `work.replay` up to the re-roll, and add each seat's prospects."""
    state = work.replay
    while state.phase == DRAFT:
        play(rules, state, best_action(rules, rivals, work, state))
    rerolls = best_action(rules, rivals, work, state) == ROLL_AGAIN
    for seat in range(rules.players):
        keep, again = placed_prospects(rules, work, state, seat, dice_left(rules, state))
        out[seat] += share * (again if rerolls else keep)


@inline
def _add_first_luck(
    rules: Rules, rivals: Rivals, work: Scratch, state: State, deal: int, replays: int, out: Array
) -> None:
    work.replay = state
    _add_foreseen(rules, rivals, work, 1.0, out)
    if rules.players == 1:
        out[0] -= solo_expectation(rules, work, state)
        return
    for replay in range(replays):
        work.replay = state
        begin_round(rules, work.replay)
        imagined = mix(mix(deal, _IMAGINED), replay)
        roll(rules, work.replay, dealt_faces(imagined, state.round, FIRST_THROW))
        _add_foreseen(rules, rivals, work, -1.0 / replays, out)


@inline
def _add_second_luck(rules: Rules, work: Scratch, state: State, deal: int, out: Array) -> None:
    work.replay = state
    work.replay.phase = DRAFT  # so that `roll` changes the dice and nothing else
    roll(rules, work.replay, dealt_faces(deal, state.round, SECOND_THROW))
    for seat in range(rules.players):
        got, expected = placed_prospects(rules, work, work.replay, seat, dice_left(rules, state))
        out[seat] += got - expected


@kernel
def measure_luck(
    all_rules: Array,
    judge: Judge,
    rivals: Rivals,
    scratch: Array,
    states: Array,
    actions: Array,
    deals: Array,
    replays: int,
    luck: Array,
) -> None:
    """Add to `luck` (games, players) the worth of the dice that come with each move, less its mean.

    A round's first roll is counted with its first move. With rivals its mean is estimated from
    `replays` imagined rolls. Either way the terms have a mean of zero, whoever is playing.
    """
    rules, work = all_rules[0], scratch[0]
    for game in range(len(states)):
        state = states[game]
        opens_round = state.phase == DRAFT and state.seat == active_seat(rules, state)
        if opens_round or actions[game] == ROLL_AGAIN:
            for seat in range(rules.players):
                load_table(rules, judge, work, state, seat)
            if opens_round:
                _add_first_luck(rules, rivals, work, state, deals[game], replays, luck[game])
            else:
                _add_second_luck(rules, work, state, deals[game], luck[game])
