"""One game in progress: a state of the `Simulator`, with its dice thrown one at a time."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel

from ...display.text import game_text
from ...formats.errors import InputError
from ...game.arrays import Bits, Ints
from ...game.rules import hide_from
from ...game.sheets.geometry import LINES, WIDTH
from ...game.sheets.model import FACES
from ...game.state import DICE, FIRST_MARK, KEEP, NOTHING, PASS, ROLL_AGAIN, State
from ..simulator import Simulator, records
from .memory import Memory

CHANCE, TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)


class GameState(pyspiel.State):
    """OpenSpiel clones and serialises a state's attributes, so it keeps only what changes."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.sheet: int | None = None if game.setup.is_pool else 0  # chance picks it in a pool
        self._row: Ints = game.first_state
        self._player = CHANCE
        self._faces: tuple[int, ...] = ()  # of the dice that have fallen in this throw
        self._memory: Memory = copy.deepcopy(game.empty_memory)

    # What OpenSpiel calls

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
        return np.flatnonzero(self.mask()).tolist()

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
        """Everything is counted from 0, whatever numbers the sheet prints."""
        if player == CHANCE:
            return f"{'sheet' if self.sheet is None else 'face'} {action}"
        if action < KEEP:
            slot, line = divmod(action, LINES)
            return f"die {slot} on {('row', 'column')[line // WIDTH]} {line % WIDTH}"
        fixed = {KEEP: "keep", ROLL_AGAIN: "re-roll", PASS: "pass"}
        return fixed.get(action) or "mark row {}, column {}".format(
            *divmod(action - FIRST_MARK, WIDTH)
        )

    def __str__(self) -> str:
        return self._text(self._record())

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "GameState":
        """A state that `player` cannot tell from this one: rivals' secret marks are drawn anew."""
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

    # What observers and bots call

    def mask(self) -> Bits:
        return self._simulator.legal(self._row)[0]

    def seen_by(self, player: int) -> Bits:
        """Our observation; all zeros until a pool's sheet is picked."""
        return self._simulator.observe(self._row, player)[0] * (self.sheet is not None)

    def settled_rounds(self) -> int:
        return int(self._record()["round"]) + self.is_terminal()

    def recalled_by(self, player: int) -> Memory:
        return self._memory.recalled_by(player, self.settled_rounds())

    def text_for(self, player: int) -> str:
        view = self._record()
        hide_from(self.get_game().setup.sheet_rules[view["sheet"]], view, player)
        return self._text(view)

    @property
    def _simulator(self) -> Simulator:
        return self.get_game().simulator

    def _record(self) -> State:
        return records(self._row)[0]

    def _text(self, record: State) -> str:
        if self.sheet is None:
            return "The sheet has yet to be picked."
        fallen = f"\nFaces so far: {list(self._faces)}" if self._faces else ""
        return game_text(self.get_game().setup.of(record), record) + fallen

    def _outcomes(self) -> range:
        if self._player != CHANCE:
            return range(0)
        return range(len(self.get_game().setup.sheet_rules) if self.sheet is None else FACES)

    def _marks_of_this_round(self) -> Ints:
        return self._memory.rounds.marks[self._record()["round"]]

    def _move(self, action: int) -> None:
        after = self._simulator.step(self._row, [action])
        round_, rounds = self._record()["round"], self._memory.rounds
        if action < KEEP:
            rounds.drafts[round_, self._player] = action
        elif action < FIRST_MARK:
            rounds.rerolls[round_] = action
        else:
            own = rounds.marks[round_, self._player]
            own[np.argmax(own == NOTHING)] = action
        self._go_to(after)

    def _throw_one_die(self, face: int) -> None:
        record, due = self._record(), np.flatnonzero(self._simulator.due(self._row))
        slot, rules = due[len(self._faces)], self.get_game().setup.sheet_rules[self.sheet]
        self._memory.rounds.dice[record["round"], record["throw"], slot] = rules["faces"][
            slot, face
        ]
        self._faces += (face,)
        if len(self._faces) == len(due):
            faces = np.zeros((1, DICE), np.int64)
            faces[0, due], self._faces = self._faces, ()
            self._go_to(self._simulator.roll(self._row, faces))

    def _go_to(self, row: Ints) -> None:
        seat = int(self._simulator.seat(row)[0])
        self._row = row
        self._player = {Simulator.CHANCE: CHANCE, Simulator.OVER: TERMINAL}.get(seat, seat)
