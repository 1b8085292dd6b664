"""The marking phase of a round, played by all seats at the same time for the Parallel API.

The rules ask the seats one after another. But no seat's options depend on another seat's marks, so
each seat can mark on its own copy of the game, and the real game gets all the moves afterwards.
"""

import copy

import numpy as np

from .games import Games, step_game
from .rules import seats_that_can_mark
from .state import EXTRA, MARK, MAX_MARKS, NOTHING, ROLL_AGAIN


class Marking:
    """All seats' marks after the decision `reroll`, collected on copies of the game.

    The real game does not move until `settle()` is called.

    Attributes:
        table: An array of one state, which holds only what all seats know.
        states: Each seat's own copy of the game. In a copy, the seat to move is the copy's owner,
            or `NOTHING` once the owner has finished marking.
    """

    def __init__(self, game: Games, reroll: int) -> None:
        self._reroll, self._steps = reroll, 0
        self._copies, self.table = copy.copy(game), game.states.copy()
        players, rules = game.setup.players, game.setup.sheet_rules[self.table["sheet"][0]]
        # The phase is set first, so that the re-roll cannot end the round if nobody can mark.
        self.table["phase"] = MARK
        if reroll == ROLL_AGAIN:
            step_game(rules, self.table[0], reroll, game.deals[0], game.scripts[0])
        self.table["waiting"] = waiting = seats_that_can_mark(rules, self.table[0])
        self.states = self.table.repeat(players)
        seats = np.arange(players)
        self.states["seat"] = np.where((waiting >> seats) & 1, seats, NOTHING)
        self._moves: list[list[int]] = [[] for _ in range(players)]

    @property
    def is_done(self) -> bool:
        """Whether all steps have been taken.

        There is always a step for each mark that a turn can have. Stopping early would tell the
        seats that nobody had taken an extra mark.
        """
        return self._steps == MAX_MARKS

    def play(self, actions: list[int]) -> None:
        """Take one legal action for each seat. The actions of seats that are done are ignored."""
        self._steps += 1
        for seat in np.flatnonzero(self.states["seat"] != NOTHING).tolist():
            self._moves[seat].append(actions[seat])
            self._copies.states = self.states[seat : seat + 1].copy()
            self._copies.play_one(0, actions[seat])
            after = self._copies.states[0]
            if after["phase"] == EXTRA:
                self.states[seat] = after
                continue
            # The copy has gone on to the next seat or round, so only this seat's marks are taken.
            self.states[seat] = self.table[0]
            own = self.states[seat]
            own["fresh"][seat] = (after["marks"] | after["fresh"])[seat] & ~own["marks"][seat]
            own["seat"], own["waiting"] = NOTHING, own["waiting"] & ~(1 << seat)

    def settle(self, game: Games) -> None:
        """Play the re-roll decision and all collected marks in the real game, seat by seat."""
        game.play_one(0, self._reroll)
        for _ in range(sum(map(len, self._moves))):
            game.play_one(0, self._moves[game.turn(0)[2]].pop(0))
