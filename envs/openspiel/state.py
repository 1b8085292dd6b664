"""One OpenSpiel game in progress, whose dice are thrown one at a time."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from ...display.prompts import game_text, move_name
from ...display.standing import view_of
from ...formats.errors import InputError
from ...game.arrays import Bits, Ints
from ...game.setup import GameSetup
from ...game.sheets.model import FACES
from ...game.state import DICE, FIRST_MARK, KEEP, NOTHING, State
from ..simulator import Simulator, records
from .memory import Memory

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class GameState(pyspiel.State):
    """An OpenSpiel state that wraps one state of the `Simulator`.

    OpenSpiel clones and serialises every attribute, so it holds only what changes in a game.
    """

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.sheet: int | None = None if game.setup.is_pool else 0  # Chance picks a pool's sheet.
        self._row: Ints = game.first_state
        self._player = CHANCE
        self._faces: tuple[int, ...] = ()  # The faces so far in this throw.
        self._memory: Memory = copy.deepcopy(game.empty_memory)

    # Called by OpenSpiel

    def current_player(self) -> int:
        return self._player

    def is_terminal(self) -> bool:
        return self._player == TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        outcomes = self._outcomes()
        return [(outcome, 1 / len(outcomes)) for outcome in outcomes]

    def returns(self) -> list[float]:
        if self.is_terminal():
            return self._simulator.returns(self._row)[0].tolist()
        return [0.0] * self.num_players()

    def _legal_actions(self, player: int) -> list[int]:
        return self.mask().nonzero()[0].tolist()

    def _apply_action(self, action: int) -> None:
        if self._player >= 0:
            self._move(action)
        elif action not in self._outcomes():
            raise InputError(f"{action} is not among the legal actions, {self.legal_actions()}")
        elif self.sheet is None:
            self.sheet = action
            self._go_to(self._simulator.initial(1, action))
        else:
            self._throw_one_die(action)

    def _action_to_string(self, player: int, action: int) -> str:
        """Return a move's name as in the prompts, or the index of a chance outcome."""
        if player == CHANCE:
            return f"{'sheet' if self.sheet is None else 'face'} {action}"
        return move_name(self._setup.sheet, int(self._record()["sides"][player]), action)

    def __str__(self) -> str:
        """Return the whole state, with every seat's secret marks, addressed to the mover."""
        record = self._record()
        return self._text(record, int(record["seat"]))

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "GameState":
        """Return a state that looks the same to `player`, with rivals' secret marks redrawn."""
        moves = self.full_history()
        secret = 0 if self._player < 0 else np.count_nonzero(self._marks_of_this_round() >= 0)
        public, marks = moves[: len(moves) - secret], moves[len(moves) - secret :]
        own = [move.action for move in marks if move.player == player]
        if len(own) == secret:
            return self.clone()
        state = self.get_game().new_initial_state()
        for move in public:
            state.apply_action(move.action)
        while (mover := state.current_player()) != self._player or own:
            if mover == player:
                state.apply_action(own.pop(0))
            else:
                legal = state.legal_actions()
                state.apply_action(legal[min(int(sampler() * len(legal)), len(legal) - 1)])
        return state

    # Called by the observers and bots

    def mask(self) -> Bits:
        return self._simulator.legal(self._row)[0]

    def seen_by(self, player: int) -> Bits:
        """Return the player's observation, all zeros until a pool's sheet is picked."""
        return self._simulator.observe(self._row, player)[0] * (self.sheet is not None)

    def settled_rounds(self) -> int:
        return int(self._record()["round"]) + self.is_terminal()

    def recalled_by(self, player: int) -> Memory:
        return self._memory.recalled_by(player, self.settled_rounds())

    def text_for(self, player: int) -> str:
        """Return the sheet, the position and the legal moves, as `player` knows them."""
        return self._text(view_of(self._setup, self._record(), player), player)

    def history_for(self, player: int) -> str:
        """Return every throw and move that `player` has seen, as text."""
        heading = f"player_{player}, sheet {self.sheet}, {self.settled_rounds()} rounds settled"
        return f"{heading}\n{self.recalled_by(player).text(self._setup.sheet)}"

    @property
    def _setup(self) -> GameSetup:
        """The setup of this game's sheet, or of a pool's first until one is picked."""
        return self.get_game().setup.single(self.sheet or 0)

    @property
    def _simulator(self) -> Simulator:
        return self.get_game().simulator

    def _record(self) -> State:
        return records(self._row)[0]

    def _text(self, record: State, player: int) -> str:
        if self.sheet is None:
            return "The sheet has yet to be picked."
        fallen = f"\nFaces so far: {list(self._faces)}" if self._faces else ""
        return game_text(self._setup, record, player) + fallen

    def _outcomes(self) -> range:
        if self._player != CHANCE:
            return range(0)
        return range(len(self.get_game().setup.sheet_rules) if self.sheet is None else FACES)

    def _marks_of_this_round(self) -> Ints:
        return self._memory.rounds.marks[self._record()["round"]]

    def _move(self, action: int) -> None:
        after = self._simulator.step(self._row, [action])
        record, rounds = self._record(), self._memory.rounds
        round_ = record["round"]
        if action < KEEP:
            self._memory.sides[round_, self._player] = record["sides"][self._player]
            rounds.drafts[round_, self._player] = action
        elif action < FIRST_MARK:
            rounds.rerolls[round_] = action
        else:
            own = rounds.marks[round_, self._player]
            own[own.tolist().index(NOTHING)] = action
        self._go_to(after)

    def _throw_one_die(self, face: int) -> None:
        record, due = self._record(), self._simulator.due(self._row)[0].nonzero()[0]
        slot, faces = due[len(self._faces)], self.get_game().setup.sheet_rules[self.sheet]["faces"]
        self._memory.rounds.dice[record["round"], record["throw"], slot] = faces[slot, face]
        self._faces += (face,)
        if len(self._faces) == len(due):
            thrown = np.zeros((1, DICE), np.int64)
            thrown[0, due], self._faces = self._faces, ()
            self._go_to(self._simulator.roll(self._row, thrown))

    def _go_to(self, row: Ints) -> None:
        seat = int(self._simulator.seat(row)[0])
        self._row = row
        self._player = {Simulator.CHANCE: CHANCE, Simulator.OVER: TERMINAL}.get(seat, seat)
