"""Games in progress: states with their deals. Every interface and match moves games here."""

import operator
from typing import Any

import numpy as np

from ..formats.errors import InputError, brief
from .compiled import count, inline, kernel, nth
from .game.deals import NO_SCRIPT, dealt_faces, next_choice, next_deal
from .game.rules import hide_from, is_legal, legal_actions, play, roll, start
from .game.scoring import earned
from .game.setting import Setting
from .game.state import ACTIONS, NOTHING, OVER, PHASE_NAMES, STATE, Array, Rules, State
from .observations.encoding import RECORD, encode, encode_mask, printed

MAX_GAMES = 262_144


class Table:
    """One game for each deal. Methods take `rows`, an int64 array of game numbers.

    `script` comes from `deals.compile_script`, and gives the dice of the first rounds.
    """

    def __init__(self, setting: Setting, deals: Array, script: Array = NO_SCRIPT) -> None:
        self.setting = setting
        self.deals = np.array(deals, np.int64)
        self.script = script
        self._printed = printed(setting)
        self.rows = np.arange(len(self.deals))
        self.states = np.zeros(len(self.deals), STATE)
        _start(setting.rules, self.states, self.deals, script, self.rows, False)

    def restart(self, rows: Array) -> None:
        """Start new games, each on the deal that follows its last."""
        _start(self.setting.rules, self.states, self.deals, self.script, rows, True)

    def running(self) -> Array:
        """The rows of the games that are not over."""
        return np.flatnonzero(self.states["phase"] != OVER)

    def views(self, rows: Array) -> Array:
        """Copies of the states, as their movers know them."""
        views = np.empty(len(rows), STATE)
        _views(self.setting.rules, self.states, rows, views)
        return views

    def observe(self, row: int, seat: int) -> dict[str, Array]:
        """One seat's observation and mask, in the dict that agents take."""
        flat, mask = self._printed.copy(), np.empty(ACTIONS, np.int8)
        record = np.frombuffer(flat, RECORD)  # as `flat.view`, without its slow checks
        _observe(self.setting.rules, self.states, row, seat, record, mask)
        return {"observation": flat, "action_mask": mask}

    def turn(self, row: int) -> tuple[int, int, int]:
        """The round, the phase and the mover. A kernel reads fields faster than NumPy does."""
        return _turn(self.states, row)

    def legal(self, row: int) -> list[int]:
        first, bits = _legal(self.setting.rules, self.states, row)
        return [action for action in range(first, ACTIONS) if bits >> action - first & 1]

    def earned(self, reward: int) -> Array:
        """Each seat's rewards so far: (games, players)."""
        totals = np.empty((len(self.states), self.setting.players))
        _earned(self.setting.rules, self.states, reward, totals)
        return totals

    def check(self, rows: Array, actions: Any) -> Array:
        """Return `actions` as int64 if there is a legal one for each row, or raise."""
        checked = as_actions(actions, len(rows))
        index = _first_illegal(self.setting.rules, self.states, rows, checked)
        if index != NOTHING:
            raise self.illegal(rows[index], np.asarray(actions)[index].item())
        return checked

    def illegal(self, row: int, action: object) -> InputError:
        state = self.states[row]
        game = f"game {row}: " if len(self.states) > 1 else ""
        return InputError(
            f"{game}{brief(action)} is not a legal action for player_{state['seat']} in the phase "
            f"'{PHASE_NAMES[state['phase']]}'; the legal actions are {self.legal(row)}"
        )

    def replace_illegal(self, rows: Array, actions: Array, keys: Array) -> Array:
        """Swap illegal `actions` for random legal ones in place, and say which were swapped.

        `keys` has a generator state for each game of the table.
        """
        replaced = np.empty(len(rows), np.bool_)
        _replace(self.setting.rules, self.states, rows, actions, keys, replaced)
        return replaced

    def play(self, rows: Array, actions: Any) -> None:
        """Make one move in each of these games, or raise before any of them moves."""
        checked = self.check(rows, actions)
        _play(self.setting.rules, self.states, self.deals, self.script, rows, checked)

    def play_one(self, row: int, action: Any, keys: Array | None = None) -> bool:
        """Make one move. With `keys`, an illegal one is replaced, and the result is True."""
        number = as_action(action)
        arrays = self.setting.rules, self.states, self.deals, self.script
        if number is not None and _play_if_legal(*arrays, row, number):
            return False
        if number is None or keys is None or self.states[row]["phase"] == OVER:
            raise self.illegal(row, action)
        rows, actions = np.array([row]), np.array([number])
        self.replace_illegal(rows, actions, keys)
        self.play(rows, actions)
        return True


def as_action(action: Any) -> int | None:
    """A Python or NumPy integer or 0-d array as an int (-1 if out of range); else None."""
    try:
        number = operator.index(action)
    except TypeError:
        return None
    if isinstance(action, bool):
        return None
    return number if 0 <= number < ACTIONS else NOTHING


def as_actions(actions: Any, games: int) -> Array:
    """Check that `actions` is one integer a game, and return it as an int64 array."""
    try:
        array = np.asarray(actions)
    except ValueError:
        array = np.empty(0, object)
    if array.shape != (games,) or array.dtype.kind not in "iu":
        raise InputError(
            f"actions must be {games} integers, one a game, that the action mask allows; "
            f"this is {array.dtype} of shape {array.shape}"
        )
    return array.astype(np.int64)


@inline
def throw_dice(rules: Rules, state: State, deal: int, script: Array) -> None:
    """Roll whatever is due. A re-roll that leaves nobody a mark makes the next round due."""
    while state.throw != NOTHING:
        if state.round < len(script):
            roll(rules, state, script[state.round, state.throw])
        else:
            roll(rules, state, dealt_faces(deal, state.round, state.throw))


@inline
def random_action(rules: Rules, state: State, keys: Array, index: int) -> int:
    first, bits = legal_actions(rules, state)
    return first + nth(bits, next_choice(keys, index, count(bits)))


@kernel
def random_actions(rules: Array, states: Array, keys: Array, actions: Array) -> None:
    for game in range(len(states)):
        actions[game] = random_action(rules[0], states[game], keys, game)


@kernel
def _start(
    rules: Array, states: Array, deals: Array, script: Array, rows: Array, move_on: bool
) -> None:
    for row in rows:
        if move_on:
            deals[row] = next_deal(deals[row])
        start(rules[0], states[row])
        throw_dice(rules[0], states[row], deals[row], script)


@kernel
def _play(
    rules: Array, states: Array, deals: Array, script: Array, rows: Array, actions: Array
) -> None:
    for index, row in enumerate(rows):
        play(rules[0], states[row], actions[index])
        throw_dice(rules[0], states[row], deals[row], script)


@kernel
def _play_if_legal(
    rules: Array, states: Array, deals: Array, script: Array, row: int, action: int
) -> bool:
    legal = is_legal(rules[0], states[row], action)
    if legal:
        play(rules[0], states[row], action)
        throw_dice(rules[0], states[row], deals[row], script)
    return legal


@kernel
def _views(rules: Array, states: Array, rows: Array, views: Array) -> None:
    for index, row in enumerate(rows):
        views[index] = states[row]
        hide_from(rules[0], views[index], states[row].seat)


@kernel
def _observe(rules: Array, states: Array, row: int, seat: int, out: Array, mask: Array) -> None:
    encode(rules[0], states[row], seat, out[0])
    encode_mask(rules[0], states[row], seat, mask)


@kernel
def _turn(states: Array, row: int) -> tuple[int, int, int]:
    return states[row].round, states[row].phase, states[row].seat


@kernel
def _legal(rules: Array, states: Array, row: int) -> tuple[int, int]:
    return legal_actions(rules[0], states[row])


@kernel
def _earned(rules: Array, states: Array, reward: int, totals: Array) -> None:
    for game in range(len(states)):
        for seat in range(rules[0].players):
            totals[game, seat] = earned(rules[0], states[game], seat, reward)


@kernel
def _first_illegal(rules: Array, states: Array, rows: Array, actions: Array) -> int:
    for index, row in enumerate(rows):
        if not is_legal(rules[0], states[row], actions[index]):
            return index
    return NOTHING


@kernel
def _replace(
    rules: Array, states: Array, rows: Array, actions: Array, keys: Array, replaced: Array
) -> None:
    for index, row in enumerate(rows):
        replaced[index] = not is_legal(rules[0], states[row], actions[index])
        if replaced[index]:
            actions[index] = random_action(rules[0], states[row], keys, row)
