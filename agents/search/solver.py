"""Perfect solo play on small sheets, by backward induction over the rounds."""

from functools import lru_cache
from itertools import product

import numpy as np

from ...formats.errors import InputError
from ...game.arrays import Ints
from ...game.compiled import count, kernel, local
from ...game.compiled_sheets import Rules
from ...game.rules import start
from ...game.scoring import completed, sets_among
from ...game.setup import GameSetup
from ...game.sheets.loading import SheetLike
from ...game.state import STATE
from .exact import MAX_SIZE, Exact, number_of, positions_of, possible_rows, unsolved
from .first_roll import solo_expectation
from .reroll import ROUND_VALUES, new_turn_values
from .turn_values import value_turns

MAX_POSITIONS = 8_000_000  # about a minute


def solve(sheet: SheetLike) -> float:
    """The best possible expected solo score on a sheet."""
    return float(exact_values(GameSetup(sheet, 1)).values[0, 0, 0])


def why_unsolvable(setup: GameSetup) -> str | None:
    """The reason why perfect play is out of reach, or None if it is not."""
    if setup.players > 1:
        return f"only solo play can be solved, and this game has {setup.players} players"
    if (size := setup.sheet.size) > MAX_SIZE:
        return (
            f"it is {size} x {size}, with up to 2^{2 * size**2} ways to be "
            f"marked; the solver takes sheets up to {MAX_SIZE} x {MAX_SIZE}"
        )
    if (positions := positions_of(setup.rules)) > MAX_POSITIONS:
        return (
            f"it has {positions:,} positions and the limit is {MAX_POSITIONS:,}; lower solo_rounds"
        )
    return None


@lru_cache(maxsize=4)
def exact_values(setup: GameSetup) -> Exact:
    """Each position's final score under perfect play."""
    if reason := why_unsolvable(setup):
        raise InputError(f"cannot solve '{setup.sheet.name}': {reason}")
    rules, exact = setup.rules, unsolved(setup.rules)
    boards = np.array([sum(rows) for rows in product(*possible_rows(rules))])
    for round_ in reversed(range(rules["rounds"])):
        _solve_round(rules, exact, boards, round_)
    return exact


@kernel
def _solve_round(rules: Rules, exact: Exact, boards: Ints, round_: int) -> None:
    """Value the start of a round with each of `boards` marked. Later rounds must be solved."""
    values, state = local(ROUND_VALUES), local(STATE)
    start(rules, state)
    state.round = round_
    for marks in boards:
        goals = completed(rules, marks, 0)
        if count(marks) <= 3 * round_ and sets_among(rules, goals) < rules.sets_to_end:
            state.marks[0], state.goals[0], state.firsts[0] = marks, goals, goals
            for side in range(2):
                state.sides[0] = side
                value_turns(rules, exact, state, 0, False, new_turn_values(values, 0))
                place = round_, side, number_of(exact.digits, marks)
                exact.values[place] = solo_expectation(rules, values, state)
