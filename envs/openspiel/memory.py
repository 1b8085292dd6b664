"""A game's history, for OpenSpiel's information states."""

from typing import NamedTuple, Self

import numpy as np

from ...display.prompts import move_name
from ...game.arrays import Bits, Ints
from ...game.compiled_sheets import face_text
from ...game.sheets.model import Sheet
from ...game.state import MAX_MARKS, NOTHING, PASS

BITS = 7  # Enough for any action or face, plus 1 to make room for NOTHING.


class Rounds(NamedTuple):
    """NumPy views of `Memory.table`. NOTHING marks what has not happened."""

    dice: Ints  # (rounds, 2, players + 2), the faces of both throws.
    drafts: Ints  # (rounds, players), each seat's draft action.
    rerolls: Ints  # (rounds, 1), the action that kept or re-rolled.
    marks: Ints  # (rounds, players, MAX_MARKS), each seat's actions in order.


class Memory:
    """Every throw and move of a game, in a table with a row per round."""

    def __init__(self, rounds: int, players: int) -> None:
        self.players = players
        self.sides = np.zeros((rounds, players), np.int8)  # The names of moves depend on the side.
        self.table = np.full(
            (rounds, 2 * (players + 2) + players + 1 + MAX_MARKS * players), NOTHING
        )

    def __deepcopy__(self, _: object) -> Self:
        copy = type(self)(0, self.players)
        copy.sides, copy.table = self.sides.copy(), self.table.copy()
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
        """Return a copy that holds only what `seat` knows after `settled` complete rounds.

        The seat knows which spaces its rivals marked in those rounds, but not in which order.
        """
        recalled = self.__deepcopy__(None)
        marks, own = recalled.rounds.marks, self.rounds.marks[:, seat]
        marks[settled:] = marks[marks == PASS] = NOTHING
        marks.sort()
        marks[:, seat] = own
        return recalled

    def bits(self) -> Bits:
        """Return the table in binary, of shape (rounds, columns, BITS). NOTHING is all zeros."""
        return ((self.table[..., None] + 1 >> np.arange(BITS)) & 1).astype(np.int8)

    def text(self, sheet: Sheet) -> str:
        """Return a line for each round so far, with the moves named as in the prompts."""
        lines: list[str] = []
        parts = (part.tolist() for part in (self.sides, *self.rounds))
        for sides, (first, second), drafts, reroll, marks in zip(*parts, strict=True):
            if first[0] == NOTHING:
                break
            events = [f"dice {_faces(first)}"]
            events += [move_name(sheet, 0, action) for action in reroll if action != NOTHING]
            events += [f"new dice {faces}"] if (faces := _faces(second)) else []
            for seat, side in enumerate(sides):
                actions = (action for action in (drafts[seat], *marks[seat]) if action != NOTHING)
                if names := [move_name(sheet, side, action) for action in actions]:
                    events.append(f"player_{seat}: {'; '.join(names)}")
            lines.append(f"round {len(lines) + 1}: {' | '.join(events)}")
        return "\n".join(lines)


def _faces(faces: list[int]) -> str:
    return " ".join(face_text(face) for face in faces if face != NOTHING)
