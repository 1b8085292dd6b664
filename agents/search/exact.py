"""The value function of `optimal`: a stored value for every solo position of a small sheet."""

import secrets
from math import prod
from typing import NamedTuple

import numpy as np

from ...game.arrays import Floats, Ints
from ...game.compiled import inline
from ...game.compiled_sheets import Rules
from ...game.rules import claimed, ends_game, outcome, side_after
from ...game.sheets.geometry import SIDE, WIDTH, spaces_in
from ...game.state import State

MAX_SIZE = 3


class Exact(NamedTuple):
    identity: int
    values: Floats  # (rounds, side, number of the marks): the final score under perfect play
    digits: Ints  # (row, front bits, back bits): what that row's marks add to their number

    def value_afterstates(
        self, rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats
    ) -> None:
        taken = claimed(state)
        for index, fresh in enumerate(afterstates):
            goals, _, points = outcome(rules, state, seat, fresh, taken)
            if ends_game(rules, state, goals):
                out[index] = points
            else:
                side = side_after(rules, state.sides[seat], fresh)
                number = number_of(self.digits, state.marks[seat] | fresh)
                out[index] = self.values[state.round + 1, side, number]


@inline
def number_of(digits: Ints, marks: int) -> int:
    number = 0
    for row in range(MAX_SIZE):
        front = marks >> (WIDTH * row)
        number += digits[row, front & 0b111, (front >> SIDE) & 0b111]
    return number


def possible_rows(rules: Rules) -> list[list[int]]:
    """For each row, on both sides, the boards that can be marked in it.

    A marked bubble always has the space behind it marked, which rules out the others.
    """
    rows = []
    for row in range(MAX_SIZE):
        boards = {
            ((f | (b << SIDE)) << (WIDTH * row)) & int(rules["spaces"]) for f, b in np.ndindex(8, 8)
        }
        rows.append(sorted(board for board in boards if not (_forced(rules, board) & ~board)))
    return rows


def positions_of(rules: Rules) -> int:
    return 2 * int(rules["rounds"]) * prod(map(len, possible_rows(rules)))


def unsolved(rules: Rules) -> Exact:
    """An `Exact` whose values are still to be filled in."""
    digits, numbers = np.zeros((MAX_SIZE, 8, 8), np.int64), 1
    for row, boards in enumerate(possible_rows(rules)):
        for digit, board in enumerate(boards):
            front = board >> (WIDTH * row)
            digits[row, front & 0b111, front >> SIDE] = digit * numbers
        numbers *= len(boards)
    return Exact(secrets.randbits(62), np.zeros((rules["rounds"], 2, numbers)), digits)


def _forced(rules: Rules, board: int) -> int:
    return int(rules["behind"][spaces_in(board & int(rules["bubbles"]))].sum())
