"""Perfect solo play on small sheets, by backward induction over the rounds."""

from functools import lru_cache
from math import prod

import numpy as np

from ...envs.compiled import count, kernel, lowest
from ...envs.game.rules import start
from ...envs.game.scoring import completed, sets_among
from ...envs.game.setting import Setting
from ...envs.game.state import STATE, Array
from ...envs.sheets import geometry
from ...envs.sheets.model import SheetLike
from ...formats.errors import InputError
from ..value.learnt import Judge, exact_index, exact_judge
from .luck import solo_expectation
from .turns import fill_table, scratch

MAX_SIZE = 3
MAX_POSITIONS = 8_000_000  # about a minute


def solve(sheet: SheetLike) -> float:
    """The best possible expected solo score on a sheet."""
    return float(perfect_judge(Setting(sheet, 1)).exact[exact_index(0, 0, 0)])


def why_unsolvable(setting: Setting) -> str | None:
    """The reason why perfect play is out of reach, or None if it is not."""
    sheet = setting.sheet
    if setting.players > 1:
        return f"only solo play can be solved, and this game has {setting.players} players"
    if sheet.size > MAX_SIZE:
        return (
            f"it is {sheet.size} x {sheet.size}, with up to 2^{2 * sheet.size**2} ways to be "
            f"marked; the solver takes sheets up to {MAX_SIZE} x {MAX_SIZE}"
        )
    bubbles = sheet.board("(")
    front = (space for space in sheet.tokens if space < geometry.SIDE)
    pairs = ((bubbles >> s & 1) + (bubbles >> geometry.behind(s, sheet.size) & 1) for s in front)
    positions = 2 * sheet.solo_rounds * prod(4 - bubble_count for bubble_count in pairs)
    if positions > MAX_POSITIONS:
        return (
            f"it has {positions:,} positions and the limit is {MAX_POSITIONS:,}; lower solo_rounds"
        )
    return None


@lru_cache(maxsize=4)
def perfect_judge(setting: Setting) -> Judge:
    """A judge that knows each position's final score under perfect play."""
    if reason := why_unsolvable(setting):
        raise InputError(f"cannot solve '{setting.sheet.name}': {reason}")
    rounds = setting.sheet.solo_rounds
    judge = exact_judge(setting, np.zeros(exact_index(rounds, 0, 0)))
    for round_ in reversed(range(rounds)):
        _solve_round(setting.rules, judge, scratch(), np.zeros(1, STATE), round_)
    return judge


@kernel
def _solve_round(
    all_rules: Array, judge: Judge, scratch: Array, states: Array, round_: int
) -> None:
    rules, work, state = all_rules[0], scratch[0], states[0]
    start(rules, state)
    state.round, marks = round_, 0
    while True:
        forced, popped = 0, marks & rules.bubbles
        while popped:
            forced, popped = forced | rules.behind[lowest(popped)], popped & popped - 1
        goals = completed(rules, marks, 0)
        can_arise = count(marks) <= 3 * round_ and not forced & ~marks
        if can_arise and sets_among(rules, goals) < rules.sets_to_end:
            state.marks[0], state.goals[0], state.firsts[0] = marks, goals, goals
            for side in range(2):
                state.sides[0] = side
                fill_table(rules, judge, work, state, 0, False)
                judge.exact[exact_index(round_, side, marks)] = solo_expectation(rules, work, state)
        marks = marks - rules.spaces & rules.spaces  # the next subset of the spaces
        if not marks:
            return
