"""The game as pure functions over arrays of states, for tree search.

A state that users hold is a row of int64. It has the bytes of a `State`, and then a checksum of
those bytes and of the rules. Compiled code does not check array bounds, so the checksum is there to
keep out any row that this simulator did not make.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..formats.errors import InputError, whole_number
from ..game.actions import as_actions, why_illegal
from ..game.arrays import Bits, Bools, Floats, Ints
from ..game.compiled import inline, kernel, lowest, overlay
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
from ..game.sheets.names import DEFAULT_SHEET
from ..game.state import ACTIONS, DICE, NOTHING, OVER, STATE, State, States

WORDS = STATE.itemsize // 8
_AS_WORDS = np.dtype([("words", np.int64, (WORDS,))])
_AT_CHANCE, _AT_END = -1, -2


class Simulator:
    """The game as pure functions, in which every throw of the dice is a chance node.

    Most methods take `states`, an int64 array with one row for each of n games. No method changes
    its arguments. A state holds no future dice, and a game that is over stays over.

    Args:
        players: The number of seats, from 1 to 4.
        sheet: A shipped sheet's name, a sheet file, a dict from `sheet_dict`, or a pool of sheets.
        reward: "win", "margin" or "score". The default is "win", and for one player "score".
        version: The version of the observations. The default is 0 for a sheet and 1 for a pool.

    Attributes:
        CHANCE: What `seat` returns for a state in which dice must be thrown next.
        OVER: What `seat` returns for a game that is over.

    Example:
        Play 16 random games to the end, calling every method.

        ```python
        import numpy as np

        from echt_spitze.envs import Simulator

        sim, rng = Simulator(players=2, sheet="mini"), np.random.default_rng(0)
        states = sim.initial(16)
        assert sim.due(states).sum() == 16 * 4
        while (sim.seat(states) != Simulator.OVER).any():
            states = sim.roll(states, rng.integers(6, size=(16, 6)))
            states = sim.step(states, (sim.legal(states) * rng.random((16, 88))).argmax(axis=1))
        assert (sim.restore(sim.observe(states)) == states).all()
        print(sim.scores(states), sim.returns(states), sim.sheet_index(states))
        ```
    """

    CHANCE = _AT_CHANCE
    OVER = _AT_END

    def __init__(
        self,
        players: int = 2,
        sheet: SheetLike = DEFAULT_SHEET,
        reward: str | None = None,
        version: int | None = None,
    ) -> None:
        self._setup = GameSetup(sheet, players)
        self._size = observation_size(self._setup, version)
        self.players = self._setup.players
        self._reward = reward_code(reward, self.players)
        octets = hashlib.shake_256(self._setup.digest).digest(8 * (WORDS + 1))
        # The checksum's weights are odd, so that a change to any one bit changes the sum.
        self._weights = np.frombuffer(octets, np.int64) | 1

    def initial(self, games: int, sheets: ArrayLike | None = None) -> Ints:
        """Return new games, waiting for their first throw.

        Args:
            games: The number of games, at most 262,144.
            sheets: Each game's index in the pool of sheets, or one index for all games. By default
                the games take the pool's sheets in turn.

        Returns:
            One state for each game.

        Example:
            ```python
            from echt_spitze.envs import Simulator

            sim = Simulator(sheet="mini@0-9")
            assert sim.sheet_index(sim.initial(2, sheets=[7, 3])).tolist() == [7, 3]
            ```
        """
        states = np.zeros(whole_number("games", games, 0, MAX_GAMES), STATE)
        places = len(self._setup.sheet_rules)
        if sheets is None:
            sheets = np.arange(len(states)) % places
        states["sheet"] = _indices("sheets", sheets, len(states), places)
        _start_all(self._setup.sheet_rules, states)
        return self._packed(states)

    def restore(self, observations: Any) -> Ints:
        """Rebuild states from observations, with only what each observer knows.

        Rivals whose marks the observer could not see are asked for their marks again.

        Args:
            observations: One observation or several, as arrays or as an environment's dicts. None
                of them may be of a chance node.

        Returns:
            One state for each observation.

        Example:
            ```python
            from echt_spitze.envs import Simulator, echt_spitze_v0

            env = echt_spitze_v0.env(sheet="mini")
            env.reset(seed=0)
            states = Simulator(sheet="mini").restore(env.last()[0])
            ```
        """
        bits = checked_bits(observations)
        on_table, numbers = (OBSERVATION_PARTS[name].of(bits) for name in ("on_table", "numbers"))
        if (on_table > numbers.any(axis=2)).any():
            raise InputError("an observation of a chance node cannot be restored; roll first")
        return self._packed(decode(self._setup, bits)[0])

    def seat(self, states: ArrayLike) -> Ints:
        """Return who moves next in each game.

        Args:
            states: The states of n games.

        Returns:
            A seat, `CHANCE` or `OVER` for each, as int64 of shape (n,).
        """
        games = self._unpacked(states)
        seats = np.empty(len(games), np.int64)
        _seat_all(games, seats)
        return seats

    def legal(self, states: ArrayLike) -> Bits:
        """Return the action masks of the seats that are to move.

        Args:
            states: The states of n games.

        Returns:
            An int8 array of shape (n, 88). A row is all 0 at a chance node and after the end.
        """
        games = self._unpacked(states)
        masks = np.zeros((len(games), ACTIONS), np.int8)
        _legal_all(self._setup.sheet_rules, games, masks)
        return masks

    def step(self, states: ArrayLike, actions: ArrayLike) -> Ints:
        """Take one action in each game in which a seat is to move.

        Args:
            states: The states of n games.
            actions: One integer for each game. It is ignored at a chance node and after the end.
                Anywhere else, an illegal action raises `InputError`.

        Returns:
            The next states.

        Example:
            ```python
            from echt_spitze.envs import Simulator

            sim = Simulator(players=2, sheet="mini")
            states = sim.roll(sim.initial(1), [[0, 1, 2, 3, 0, 0]])
            states = sim.step(states, sim.legal(states).argmax(axis=1))
            assert sim.seat(states) == 1
            ```
        """
        games = self._unpacked(states)
        checked = as_actions(actions, len(games))
        if (row := _first_illegal(self._setup.sheet_rules, games, checked)) != NOTHING:
            action, player = np.asarray(actions)[row].item(), f"player_{games['seat'][row]}"
            legal = np.flatnonzero(self.legal(states)[row]).tolist()
            advice = "legal(states) returns the action masks"
            raise InputError(f"state {row}: {why_illegal(action, player, legal, advice)}")
        _play_all(self._setup.sheet_rules, games, checked)
        return self._packed(games)

    def due(self, states: ArrayLike) -> Bools:
        """Return which dice must be thrown next.

        Args:
            states: The states of n games.

        Returns:
            A bool array of shape (n, 6), with a column for each die. A row is all False unless its
            state is a chance node.
        """
        return self._due(self._unpacked(states))

    def roll(self, states: ArrayLike, faces: ArrayLike) -> Ints:
        """Throw the dice of each game that is at a chance node, with the outcomes that you choose.

        Args:
            states: The states of n games.
            faces: Integers of shape (n, 6), which give the index from 0 to 5 of the face that each
                die shows. All six are equally likely. Dice that are not being thrown are ignored.

        Returns:
            The next states. A state that is not a chance node is returned unchanged.

        Example:
            ```python
            from echt_spitze.envs import Simulator

            sim = Simulator(players=2, sheet="mini")
            states = sim.roll(sim.initial(1), [[0, 1, 2, 3, 0, 0]])
            assert sim.seat(states) == 0
            ```
        """
        games = self._unpacked(states)
        shown = np.where(self._due(games), _integers("faces", faces, (len(games), DICE)), 0)
        _check_below("faces", shown, FACES)
        _roll_all(self._setup.sheet_rules, games, shown.astype(np.int64) @ FACES ** np.arange(DICE))
        return self._packed(games)

    def observe(self, states: ArrayLike, seats: ArrayLike | None = None) -> Bits:
        """Return one seat's observation of each game.

        Args:
            states: The states of n games.
            seats: The observer in each game, or one seat for all games. The default is the seat
                that is to move, or seat 0 if nobody is.

        Returns:
            An int8 array of shape (n, size).

        Example:
            ```python
            from echt_spitze.envs import Simulator

            sim = Simulator(players=2, sheet="mini")
            states = sim.roll(sim.initial(1), [[0, 1, 2, 3, 0, 0]])
            assert sim.observe(states, seats=1).shape == (1, 1299)
            ```
        """
        games = self._unpacked(states)
        at_chance = games["throw"] != NOTHING
        if seats is None:
            seats = np.where(at_chance, 0, games["seat"])
        observers = _indices("seats", seats, len(games), self.players)
        observations, _ = observe(self._setup, games, observers, self._size)
        if at_chance.any():
            # At a chance node nobody is to move, and the dice being thrown have no faces yet.
            due = self._due(games)
            hidden = {"to_move": at_chance, "targets": at_chance, "numbers": due, "xs": due}
            for name, where in hidden.items():
                OBSERVATION_PARTS[name].of(observations)[where] = 0
        return observations

    def sheet_index(self, states: ArrayLike) -> Ints:
        """Return the sheet that each game is played on.

        Args:
            states: The states of n games.

        Returns:
            Indices into the pool of sheets, as int64 of shape (n,).
        """
        return self._unpacked(states)["sheet"].copy()

    def scores(self, states: ArrayLike) -> Ints:
        """Return each seat's points from the rounds that are complete.

        Args:
            states: The states of n games.

        Returns:
            An int32 array of shape (n, players).
        """
        return self._unpacked(states)["scores"][:, : self.players].copy()

    def returns(self, states: ArrayLike) -> Floats:
        """Return the sum of each seat's rewards since the start of the game.

        Args:
            states: The states of n games.

        Returns:
            A float64 array of shape (n, players).
        """
        return earned_so_far(self._setup, self._unpacked(states), self._reward)

    def __repr__(self) -> str:
        return f"<Simulator of {self._setup}>"

    def _due(self, games: States) -> Bools:
        due = np.empty((len(games), DICE), np.bool_)
        _due_all(self._setup.sheet_rules, games, due)
        return due

    def _packed(self, games: States) -> Ints:
        rows = np.empty((len(games), WORDS + 1), np.int64)
        _pack_all(games, self._weights, rows)
        return rows

    def _unpacked(self, states: ArrayLike) -> States:
        """Check the states of a caller, and return copies that kernels may change."""
        rows = np.atleast_2d(_array(states))
        if rows.dtype != np.int64 or rows.shape[1:] != (WORDS + 1,):
            raise InputError(
                f"states must be rows that a Simulator gave, int64 of shape (n, {WORDS + 1}); "
                f"this is {rows.dtype} of shape {rows.shape}"
            )
        games = np.empty(len(rows), STATE)
        if (foreign := _unpack_all(np.ascontiguousarray(rows), self._weights, games)) != NOTHING:
            raise InputError(
                f"state {foreign} is not from {self._setup}: "
                "it was made under other rules, or has been changed"
            )
        return games


def records(states: Ints) -> States:
    """Copy the rows that a `Simulator` returned into `State` records, without checking them."""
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
    """Check that `value` has an index below `limit` for each game, or one index for all games."""
    array = _array(value)
    indices = _integers(name, array.repeat(games) if array.ndim == 0 else array, (games,))
    _check_below(name, indices, limit)
    return indices


def _check_below(name: str, indices: Ints, limit: int) -> None:
    if (wrong := (indices < 0) | (indices >= limit)).any():
        place = np.argwhere(wrong)[0].tolist()
        raise InputError(f"{name}{place} must be from 0 to {limit - 1:,}, not {indices[*place]}")


@inline
def _checksum(row: Ints, weights: Ints) -> int:
    total = weights[WORDS]
    for index in range(WORDS):
        total += row[index] * weights[index]  # The sum may overflow.
    return total


@kernel
def _pack_all(states: States, weights: Ints, rows: Ints) -> None:
    for row in range(len(states)):
        words = overlay(states[row:], _AS_WORDS).words
        for index in range(WORDS):
            rows[row, index] = words[index]
        rows[row, WORDS] = _checksum(rows[row], weights)


@kernel
def _unpack_all(rows: Ints, weights: Ints, states: States) -> int:
    """Copy rows to states, and return the first row whose checksum is wrong, or NOTHING."""
    for row in range(len(states)):
        if rows[row, WORDS] != _checksum(rows[row], weights):
            return row
        words = overlay(states[row:], _AS_WORDS).words
        for index in range(WORDS):
            words[index] = rows[row, index]
    return NOTHING


@kernel
def _seat_all(states: States, seats: Ints) -> None:
    for row in range(len(states)):
        state = states[row]
        seat = state.seat if state.throw == NOTHING else _AT_CHANCE
        seats[row] = _AT_END if state.phase == OVER else seat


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
