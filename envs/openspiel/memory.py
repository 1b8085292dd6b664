"""A game's history, a row a round, and the part of it that one seat can recall."""

from typing import NamedTuple, Self

import numpy as np

from ...game.arrays import Bits, Ints
from ...game.compiled_sheets import face_text
from ...game.state import NOTHING, PASS

MOST_MARKS = 3  # of a seat's actions in one round's marking: a mark and two extra ones
BITS = 7  # enough for any action or face, plus one


class Rounds(NamedTuple):
    """Views of a memory's table. P is the players, and NOTHING stands for what did not happen."""

    dice: Ints  # (rounds, 2, P + 2): the faces of the first and the second throw
    drafts: Ints  # (rounds, P): each seat's action
    rerolls: Ints  # (rounds, 1): the action
    marks: Ints  # (rounds, P, 3): each seat's actions, in order


class Memory:
    def __init__(self, rounds: int, players: int) -> None:
        self.players = players
        self.table = np.full(
            (rounds, 2 * (players + 2) + players + 1 + MOST_MARKS * players), NOTHING
        )

    def __deepcopy__(self, _: object) -> Self:
        copy = type(self)(0, self.players)
        copy.table = self.table.copy()
        return copy

    @property
    def rounds(self) -> Rounds:
        table, players = self.table, self.players
        drafts, reroll = 2 * (players + 2), 2 * (players + 2) + players
        return Rounds(
            table[:, :drafts].reshape(len(table), 2, -1),
            table[:, drafts:reroll],
            table[:, reroll : reroll + 1],
            table[:, reroll + 1 :].reshape(len(table), players, -1),
        )

    def recalled_by(self, seat: int, settled: int) -> Self:
        """Of rivals' marks it keeps the spaces of the `settled` rounds, and not their order."""
        recalled = self.__deepcopy__(None)
        marks, own = recalled.rounds.marks, self.rounds.marks[:, seat]
        marks[settled:] = marks[marks == PASS] = NOTHING
        marks.sort()
        marks[:, seat] = own
        return recalled

    def bits(self) -> Bits:
        """The table in binary, with all zeros for NOTHING: (rounds, columns, BITS)."""
        return ((self.table[..., None] + 1 >> np.arange(BITS)) & 1).astype(np.int8)

    def __str__(self) -> str:
        """A line for each round so far. Moves are action numbers, by seat."""
        lines = []
        for (first, second), drafts, reroll, marks in zip(
            *(part.tolist() for part in self.rounds), strict=True
        ):
            if first[0] == NOTHING:
                break
            parts = _faces(first), _moves(drafts), _moves(reroll), _faces(second)
            by_seat = ", ".join(_moves([a for a in own if a != NOTHING]) for own in marks)
            lines.append("dice {} | drafts {} | re-roll {} {} | marks ".format(*parts) + by_seat)
        return "\n".join(lines)


def _faces(faces: list[int]) -> str:
    return " ".join(face_text(face) for face in faces if face != NOTHING)


def _moves(actions: list[int]) -> str:
    return " ".join("-" if action == NOTHING else str(action) for action in actions) or "-"
