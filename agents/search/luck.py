"""Measure a roll's luck: its value less the mean value of all rolls."""

from ...game.arrays import Floats, Ints
from ...game.compiled import copied, inline, kernel, local, mix
from ...game.compiled_sheets import Rules, SheetRules
from ...game.deals import IMAGINED, dealt_faces
from ...game.rules import begin_round, dice_left, opens_round, play, roll
from ...game.state import DRAFT, FIRST_THROW, ROLL_AGAIN, SECOND_THROW, State, States
from ...networks.value import ValueFunction
from .choice import best_action
from .draft import ACTION_VALUES, Rivals
from .first_roll import solo_expectation
from .reroll import ROUND_VALUES, RoundValues, new_turn_values, placed_prospects
from .turn_values import Cache, cached_turn_values


@kernel
def measure_luck(
    sheet_rules: SheetRules,
    value: ValueFunction,
    rivals: Rivals,
    cache: Cache,
    states: States,
    actions: Ints,
    deals: Ints,
    replays: int,
    luck: Floats,
) -> None:
    """Add the luck of any roll that comes with each move to `luck`, of shape (games, players).

    A round's first roll is counted with the round's first move. In a solo game the mean of all
    rolls is exact, and with rivals it is estimated from `replays` imagined rolls. Either way each
    term has a mean of zero, whoever is playing.
    """
    values = local(ROUND_VALUES)
    for game in range(len(states)):
        state = states[game]
        rules = sheet_rules[state.sheet]
        if opens_round(rules, state) or actions[game] == ROLL_AGAIN:
            for seat in range(rules.players):
                cached_turn_values(rules, value, cache, state, seat, new_turn_values(values, seat))
            if state.phase == DRAFT:
                _add_first_luck(rules, rivals, values, state, deals[game], replays, luck[game])
            else:
                _add_second_luck(rules, values, state, deals[game], luck[game])


@kernel
def _add_first_luck(
    rules: Rules,
    rivals: Rivals,
    values: RoundValues,
    state: State,
    deal: int,
    replays: int,
    out: Floats,
) -> None:
    """Add each seat's luck in the first roll of a round to `out`."""
    _add_roll_value(rules, rivals, values, copied(state), 1.0, out)
    if rules.players == 1:
        out[0] -= solo_expectation(rules, values, state)
        return
    for replay in range(replays):
        trial, imagined = copied(state), mix(mix(deal, IMAGINED), replay)
        begin_round(rules, trial)
        roll(rules, trial, dealt_faces(imagined, state.round, FIRST_THROW))
        _add_roll_value(rules, rivals, values, trial, -1.0 / replays, out)


@inline
def _add_second_luck(
    rules: Rules, values: RoundValues, state: State, deal: int, out: Floats
) -> None:
    """Add each seat's luck in the re-roll that the mover is about to make to `out`."""
    trial = copied(state)
    trial.phase = DRAFT  # In this phase, `roll` changes the dice and nothing else.
    roll(rules, trial, dealt_faces(deal, state.round, SECOND_THROW))
    for seat in range(rules.players):
        got, expected = placed_prospects(rules, values, trial, seat, dice_left(rules, state))
        out[seat] += got - expected


@kernel
def _add_roll_value(
    rules: Rules, rivals: Rivals, values: RoundValues, trial: State, weight: float, out: Floats
) -> None:
    """Let the search play `trial` up to the re-roll, and add `weight` times each seat's value."""
    found = local(ACTION_VALUES)
    while trial.phase == DRAFT:
        play(rules, trial, best_action(rules, rivals, values, trial, found))
    rerolls = best_action(rules, rivals, values, trial, found) == ROLL_AGAIN
    for seat in range(rules.players):
        keep, again = placed_prospects(rules, values, trial, seat, dice_left(rules, trial))
        out[seat] += weight * (again if rerolls else keep)
