"""The marking of a round as at the table: all seats at once, each on a sheet of its own.

The rules ask the seats one after another. No seat's options depend on another's marks, so each can
play on its own copy of the game, and the real one gets all their moves afterwards.
"""

import copy

import numpy as np

from .games import Games, step_game
from .rules import seats_that_can_mark
from .state import EXTRA, MARK, NOTHING, ROLL_AGAIN

STEPS = 3  # a mark and two extra marks. Fewer would show that nobody took an extra one


class Marking:
    """It begins with the answer to the re-roll. The real game waits there until `settle`.

    `table` has the one state that all know, and `states` each seat's own. In those, the mover is
    that seat, or NOTHING once it has no more to decide.
    """

    def __init__(self, game: Games, reroll: int) -> None:
        self._reroll, self._steps = reroll, 0
        self._copies, self.table = copy.copy(game), game.states.copy()
        players, rules = game.setup.players, game.setup.sheet_rules[self.table["sheet"][0]]
        self.table["phase"] = MARK  # first, so that a throw settles nothing if nobody can mark
        if reroll == ROLL_AGAIN:
            step_game(rules, self.table[0], reroll, game.deals[0], game.scripts[0])
        self.table["waiting"] = waiting = seats_that_can_mark(rules, self.table[0])
        self.states = self.table.repeat(players)
        seats = np.arange(players)
        self.states["seat"] = np.where((waiting >> seats) & 1, seats, NOTHING)
        self._moves: list[list[int]] = [[] for _ in range(players)]

    @property
    def is_done(self) -> bool:
        return self._steps == STEPS

    def play(self, actions: list[int]) -> None:
        """One step, with a legal action for each seat. Those who have finished are left out."""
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
        """Give the real game all that was chosen, in the order in which it asks."""
        game.play_one(0, self._reroll)
        for _ in range(sum(map(len, self._moves))):
            game.play_one(0, self._moves[game.turn(0)[2]].pop(0))
