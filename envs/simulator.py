"""The game as pure functions over arrays of states, with the dice as chance nodes.

A public state is a row of int64: the words of a `State`, then a checksum of them and the rules.
Kernels check no bounds, so the checksum keeps out any row that this simulator did not make.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..formats.errors import InputError, whole_number
from ..game.actions import as_actions
from ..game.arrays import Bits, Bools, Floats, Ints
from ..game.compiled import inline, kernel, lowest
from ..game.compiled_sheets import SheetRules
from ..game.games import MAX_GAMES, earned_so_far
from ..game.observations.decoding import checked_bits, decode
from ..game.observations.encoding import observe
from ..game.observations.parts import OBSERVATION_PARTS
from ..game.observations.versions import observation_size
from ..game.rules import dice_left, is_legal, legal_actions, play, roll, start
from ..game.scoring import reward_code
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..game.sheets.model import FACES
from ..game.state import ACTIONS, DICE, NOTHING, OVER, STATE, State, States

WORDS = STATE.itemsize // 8


class Simulator:
    """Every call takes `states`, a row a game, and changes none of its arguments."""

    CHANCE = -1  # what `seat` gives when dice are due
    OVER = -2

    def __init__(
        self,
        players: int = 2,
        sheet: SheetLike = "level1",
        reward: str | None = None,
        version: int | None = None,
    ) -> None:
        self._setup = GameSetup(sheet, players)
        self._size = observation_size(self._setup, version)
        self.players = self._setup.players
        self._reward = reward_code(reward, self.players)
        octets = hashlib.shake_256(self._setup.digest).digest(8 * (WORDS + 1))
        self._weights = np.frombuffer(octets, np.int64) | 1  # odd, so that every bit counts

    def initial(self, games: int, sheets: ArrayLike | None = None) -> Ints:
        """States before the first throw, at the places `sheets` in a pool, or at each in turn."""
        states = np.zeros(whole_number("games", games, 0, MAX_GAMES), STATE)
        places = len(self._setup.sheet_rules)
        if sheets is None:
            sheets = np.arange(len(states)) % places
        states["sheet"] = _indices("sheets", sheets, len(states), places)
        _start_all(self._setup.sheet_rules, states)
        return self._packed(states)

    def restore(self, observations: Any) -> Ints:
        """What each observer knows. Rivals whose marks it could not see have yet to mark."""
        bits = checked_bits(observations)
        on_table, numbers = (OBSERVATION_PARTS[name].of(bits) for name in ("on_table", "numbers"))
        if (on_table > numbers.any(axis=2)).any():
            raise InputError("an observation of a chance node cannot be restored; roll first")
        return self._packed(decode(self._setup, bits)[0])

    def seat(self, states: ArrayLike) -> Ints:
        """Who moves, or `CHANCE`, or `OVER`: int64 (n,)."""
        games = self._unpacked(states)
        seats = games["seat"].astype(np.int64)
        seats[games["throw"] != NOTHING] = self.CHANCE
        seats[games["phase"] == OVER] = self.OVER
        return seats

    def legal(self, states: ArrayLike) -> Bits:
        """The action masks: int8 (n, 88), empty where nobody moves."""
        games = self._unpacked(states)
        masks = np.zeros((len(games), ACTIONS), np.int8)
        _legal_all(self._setup.sheet_rules, games, masks)
        return masks

    def step(self, states: ArrayLike, actions: ArrayLike) -> Ints:
        """The states after each mover's action. Where nobody moves, the action is ignored."""
        games = self._unpacked(states)
        checked = as_actions(actions, len(games))
        if (row := _first_illegal(self._setup.sheet_rules, games, checked)) != NOTHING:
            raise InputError(
                f"state {row}: {np.asarray(actions)[row]} is not a legal action for "
                f"player_{games['seat'][row]}; the legal actions are "
                f"{np.flatnonzero(self.legal(states)[row]).tolist()}"
            )
        _play_all(self._setup.sheet_rules, games, checked)
        return self._packed(games)

    def due(self, states: ArrayLike) -> Bools:
        """The dice about to be thrown, by slot: bool (n, 6)."""
        return self._due(self._unpacked(states))

    def roll(self, states: ArrayLike, faces: ArrayLike) -> Ints:
        """The states after the dice that are due show `faces`: (n, 6) indices from 0 to 5."""
        games = self._unpacked(states)
        shown = np.where(self._due(games), _integers("faces", faces, (len(games), DICE)), 0)
        _check_below("faces", shown, FACES)
        _roll_all(self._setup.sheet_rules, games, shown.astype(np.int64) @ FACES ** np.arange(DICE))
        return self._packed(games)

    def observe(self, states: ArrayLike, seats: ArrayLike | None = None) -> Bits:
        """What `seats` see, by default the mover or else seat 0: int8 (n, size)."""
        games = self._unpacked(states)
        at_chance = games["throw"] != NOTHING
        if seats is None:
            seats = np.where(at_chance, 0, games["seat"])
        observers = _indices("seats", seats, len(games), self.players)
        observations, _ = observe(self._setup, games, observers, self._size)
        if at_chance.any():  # nobody moves, and dice in the air show no face and reach no space
            due = self._due(games)
            hidden = {"to_move": at_chance, "targets": at_chance, "numbers": due, "xs": due}
            for name, where in hidden.items():
                OBSERVATION_PARTS[name].of(observations)[where] = 0
        return observations

    def sheet_index(self, states: ArrayLike) -> Ints:
        """Each game's place in the pool: int64 (n,)."""
        return self._unpacked(states)["sheet"].copy()

    def scores(self, states: ArrayLike) -> Ints:
        """The points of the settled rounds: int32 (n, players)."""
        return self._unpacked(states)["scores"][:, : self.players].copy()

    def returns(self, states: ArrayLike) -> Floats:
        """The sum of each seat's rewards so far: float64 (n, players)."""
        return earned_so_far(self._setup, self._unpacked(states), self._reward)

    def __repr__(self) -> str:
        return f"<Simulator of {self._setup}>"

    def _due(self, games: States) -> Bools:
        due = np.empty((len(games), DICE), np.bool_)
        _due_all(self._setup.sheet_rules, games, due)
        return due

    def _checksums(self, words: Ints) -> Ints:
        return words @ self._weights[:WORDS] + self._weights[WORDS]  # sums wrap around

    def _packed(self, games: States) -> Ints:
        words = games.view(np.int64).reshape(-1, WORDS)
        return np.concatenate([words, self._checksums(words)[:, None]], axis=1)

    def _unpacked(self, states: ArrayLike) -> States:
        """Checked copies, which kernels may change. One row alone counts as one game."""
        rows = np.atleast_2d(_array(states))
        if rows.dtype != np.int64 or rows.shape[1:] != (WORDS + 1,):
            raise InputError(
                f"states must be rows that a Simulator gave, int64 of shape (n, {WORDS + 1}); "
                f"this is {rows.dtype} of shape {rows.shape}"
            )
        games = records(rows)
        words = games.view(np.int64).reshape(-1, WORDS)
        if (foreign := self._checksums(words) != rows[:, WORDS]).any():
            raise InputError(
                f"state {foreign.argmax()} is not from {self._setup}: "
                "it was made under other rules, or has been changed"
            )
        return games


def records(states: Ints) -> States:
    """Unchecked copies of public states (n, WORDS + 1), as the records that kernels read."""
    return states[:, :WORDS].flatten().view(STATE)


def _array(value: ArrayLike) -> NDArray[np.generic]:
    try:
        return np.asarray(value)
    except ValueError:  # ragged lists
        return np.empty(0, object)


def _integers(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Ints:
    array = _array(value)
    if array.shape != shape or array.dtype.kind not in "iu":
        given = f"{array.dtype} of shape {array.shape}"
        raise InputError(f"{name} must be integers of shape {shape}; this is {given}")
    return np.asarray(value)


def _indices(name: str, value: ArrayLike, games: int, limit: int) -> Ints:
    """An index below `limit` for each game. A single one serves all."""
    array = _array(value)
    indices = _integers(name, array.repeat(games) if array.ndim == 0 else array, (games,))
    _check_below(name, indices, limit)
    return indices


def _check_below(name: str, indices: Ints, limit: int) -> None:
    if (wrong := (indices < 0) | (indices >= limit)).any():
        place = np.argwhere(wrong)[0].tolist()
        raise InputError(f"{name}{place} must be from 0 to {limit - 1:,}, not {indices[*place]}")


@inline
def _awaits_action(state: State) -> bool:
    return state.throw == NOTHING and state.phase != OVER


@kernel
def _start_all(sheet_rules: SheetRules, states: States) -> None:
    for row in range(len(states)):
        start(sheet_rules[states[row].sheet], states[row])


@kernel
def _legal_all(sheet_rules: SheetRules, states: States, masks: Bits) -> None:
    for row in range(len(states)):
        if _awaits_action(states[row]):
            first, bits = legal_actions(sheet_rules[states[row].sheet], states[row])
            while bits:
                masks[row, first + lowest(bits)] = 1
                bits &= bits - 1


@kernel
def _first_illegal(sheet_rules: SheetRules, states: States, actions: Ints) -> int:
    for row in range(len(states)):
        state = states[row]
        if _awaits_action(state) and not is_legal(sheet_rules[state.sheet], state, actions[row]):
            return row
    return NOTHING


@kernel
def _play_all(sheet_rules: SheetRules, states: States, actions: Ints) -> None:
    for row in range(len(states)):
        if _awaits_action(states[row]):
            play(sheet_rules[states[row].sheet], states[row], actions[row])


@kernel
def _due_all(sheet_rules: SheetRules, states: States, due: Bools) -> None:
    for row in range(len(states)):
        state = states[row]
        slots = 0 if state.throw == NOTHING else dice_left(sheet_rules[state.sheet], state)
        for slot in range(DICE):
            due[row, slot] = (slots >> slot) & 1


@kernel
def _roll_all(sheet_rules: SheetRules, states: States, faces: Ints) -> None:
    for row in range(len(states)):
        if states[row].throw != NOTHING:
            roll(sheet_rules[states[row].sheet], states[row], faces[row])
