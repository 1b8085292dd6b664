"""A batch of games in which opponents move automatically between a learner's turns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...game.arrays import Bits, Bools, Floats, Ints
from ...game.compiled import inline, kernel
from ...game.compiled_sheets import SheetRules
from ...game.deals import Stream, draw_keys
from ...game.games import Games, step_game
from ...game.observations.encoding import observe
from ...game.observations.parts import SIZE
from ...game.reset_options import ResetOptions
from ...game.rules import is_legal
from ...game.scoring import earned
from ...game.setup import GameSetup
from ...game.state import OVER, State, States
from ...game.stored_states import restore_states, store_states
from ...game.threads import in_parts
from ..base import Agent

EVERY_SEAT = -1
_FEWEST_FOR_A_THREAD = 16  # Handing fewer moves to a thread costs more time than it saves.


class Arena:
    """A batch of games between a learner and its opponents.

    Many methods take `rows`, an int64 array with the indices of the games to work on. A game that
    has ended stays as it is until `restart` is called for it.

    Args:
        setup: The sheets and the number of players.
        games: The number of games.
        reward: The kind of reward, as `reward_code` gives it.
        opponents: The agents that play the other seats. They are dealt out to the games in turn.
        seed: Fixes the dice. Without a seed, the games must be started with `restart`.
        seat: The learner's seat. By default it is drawn anew for each game.

    Attributes:
        threads: The number of threads for the opponents' moves, which take most of the time.
    """

    threads = 1

    def __init__(
        self,
        setup: GameSetup,
        games: int,
        reward: int,
        opponents: Sequence[Agent],
        seed: int | None,
        *,
        seat: int | None = None,
    ) -> None:
        self.setup, self.reward, self.opponents = setup, reward, opponents
        self.games = Games(setup, draw_keys(seed, Stream.TRAINING, games))
        self.rows = self.games.rows
        self.seats = np.full(games, EVERY_SEAT)
        self._seat = seat
        if seed is not None:
            self._take_seats(self.rows)

    def play(self, rows: Ints, actions: Any) -> tuple[Floats, Bools]:
        """Take the learner's actions, and let the opponents move until it is the learner's turn.

        Returns each seat's reward for all those moves, of shape (rows, players), and whether each
        game is over.
        """
        before = self.games.earned(self.reward)
        self.games.play(rows, actions)
        self._let_opponents_move(rows)
        rewards = self.games.earned(self.reward) - before
        return rewards[rows], self.games.states["phase"][rows] == OVER

    def play_one(self, row: int, action: int) -> tuple[float, bool] | None:
        """Call a faster `play` on one game, and return the learner's reward and whether it ended.

        The learner must have one seat. If the action is illegal, or the game is over, nothing moves
        and the result is None.
        """
        games, seats = self.games, self.seats
        was_legal, before, after, is_over, waits = _play_one(
            *games.arrays(), seats, row, action, self.reward
        )
        if not was_legal:
            return None
        if waits:
            self._let_opponents_move(self.rows[row : row + 1])
            after, is_over = _standing(
                self.setup.sheet_rules, games.states, seats, row, self.reward
            )
        return after - before, is_over

    def restart(
        self, rows: Ints, options: Sequence[ResetOptions] = (), advance: bool = True
    ) -> None:
        """Start new games in `rows` as `Games.begin` does, and play to the learner's first turn.

        No reward is missed, because none is paid before the first round ends.
        """
        self.games.begin(rows, options, advance)
        self._take_seats(rows)

    def movers(self) -> Ints:
        """Return the seat that the learner plays now in each game."""
        movers = np.empty_like(self.seats)
        _fill_movers(self.games.states, self.seats, movers)
        return movers

    def observe(self, size: int = SIZE) -> tuple[Bits, Bits]:
        """Return the learner's observations, cut to `size`, and its action masks in all games."""
        return observe(self.setup, self.games.states, self.movers(), size)

    def state_dict(self) -> dict[str, Ints]:
        """Return the games for a checkpoint. Every game must be waiting for the learner."""
        return store_states(self.games.states) | {"deals": self.games.deals.copy()}

    def load_state_dict(self, state: dict[str, Ints]) -> None:
        self.games.states[:] = restore_states(self.setup, state)
        self.games.deals[:] = state["deals"]
        self.seats[:] = np.where(
            self._has_opponent(self.rows), self.games.states["seat"], EVERY_SEAT
        )

    def _opponents_in(self, rows: Ints) -> Ints:
        return rows % len(self.opponents)

    def _has_opponent(self, rows: Ints) -> Bools | bool:
        return True

    def _take_seats(self, rows: Ints) -> None:
        # The dice come from a hash of the deal, so they are independent of this remainder.
        drawn = self.games.deals[rows] % self.setup.players if self._seat is None else self._seat
        self.seats[rows] = np.where(self._has_opponent(rows), drawn, EVERY_SEAT)
        self._let_opponents_move(rows)

    def _let_opponents_move(self, rows: Ints) -> None:
        if self.setup.players == 1:
            return
        rows = rows.copy()
        while len(rows := rows[: _keep_opponents_turns(self.games.states, self.seats, rows)]):
            for opponent, own in self._by_opponent(rows):
                self.games.play(own, self._choose(opponent, self.games.views(own)))

    def _choose(self, opponent: Agent, views: States) -> Ints:
        threads = min(self.threads, len(views) // _FEWEST_FOR_A_THREAD)
        if threads < 2 or not opponent.stateless:
            return opponent.choose(views)
        actions = np.empty(len(views), np.int64)

        def choose_part(part: slice) -> None:
            actions[part] = opponent.choose(views[part])

        in_parts(choose_part, len(views), threads)
        return actions

    def _by_opponent(self, rows: Ints) -> list[tuple[Agent, Ints]]:
        if len(self.opponents) == 1:
            return [(self.opponents[0], rows)]
        indices = self._opponents_in(rows)
        order = np.argsort(indices, kind="stable")
        parts = np.split(order, np.flatnonzero(np.diff(indices[order])) + 1)
        return [(self.opponents[indices[part[0]]], rows[part]) for part in parts]


@kernel
def _fill_movers(states: States, seats: Ints, movers: Ints) -> None:
    for row, seat in enumerate(seats):
        movers[row] = states[row].seat if seat == EVERY_SEAT else seat


@kernel
def _keep_opponents_turns(states: States, seats: Ints, rows: Ints) -> int:
    """Move the games that wait for an opponent to the front of `rows`, and count them."""
    kept = 0
    for row in rows:
        rows[kept] = row
        kept += _waits_for_opponent(states[row], seats[row])
    return kept


@inline
def _waits_for_opponent(state: State, seat: int) -> bool:
    return seat != EVERY_SEAT and state.seat != seat and state.phase != OVER


@kernel
def _play_one(
    sheet_rules: SheetRules,
    states: States,
    deals: Ints,
    scripts: Ints,
    seats: Ints,
    row: int,
    action: int,
    reward: int,
) -> tuple[bool, float, float, bool, bool]:
    """Take an action if it is legal.

    Returns whether it was, what the learner had earned before and after it, whether the game is
    over, and whether an opponent must move.
    """
    state = states[row]
    before, _ = _standing(sheet_rules, states, seats, row, reward)
    legal = is_legal(sheet_rules[state.sheet], state, action)
    if legal:
        step_game(sheet_rules[state.sheet], state, action, deals[row], scripts[row])
    after, is_over = _standing(sheet_rules, states, seats, row, reward)
    return legal, before, after, is_over, _waits_for_opponent(state, seats[row])


@kernel
def _standing(
    sheet_rules: SheetRules, states: States, seats: Ints, row: int, reward: int
) -> tuple[float, bool]:
    state = states[row]
    return earned(sheet_rules[state.sheet], state, seats[row], reward), state.phase == OVER
