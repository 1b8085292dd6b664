"""The stepping core. Every environment and match moves, throws dice and restarts through it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..formats.errors import InputError
from .actions import as_action, as_actions, quoted_action, random_action
from .arrays import Bits, Bools, Floats, Ints
from .compiled import inline, kernel
from .compiled_sheets import Rules, SheetRules
from .deals import dealt_faces, dealt_sheet, next_deal
from .observations.encoding import encode
from .observations.parts import SIZE
from .observations.printed import printed
from .reset_options import ResetOptions, sheet_odds
from .rules import hide_from, is_legal, legal_actions, play, roll, start
from .scoring import earned
from .setup import GameSetup
from .state import ACTIONS, NOTHING, OVER, PHASE_NAMES, STATE, State, States

MAX_GAMES = 262_144


class Games:
    """A state and a deal for each game. Methods take `rows`, an int64 array of game numbers.

    `openings` has one `ResetOptions` for each game that starts, or is empty.
    `odds` says how likely each sheet of the pool is, as `sheet_odds` gives it; by default equally.
    """

    def __init__(
        self,
        setup: GameSetup,
        deals: Ints,
        openings: Sequence[ResetOptions] = (),
        odds: Floats | None = None,
    ) -> None:
        self.setup, self.rows = setup, np.arange(len(deals))
        self.states: States = np.zeros(len(deals), STATE)
        self.deals = np.array(deals, np.int64)
        self.scripts = np.zeros((len(deals), 0, 2), np.int32)  # game, round, throw; or NOTHING
        self.origin: States = np.zeros(0, STATE)  # if it holds a position, games start from there
        self.odds = sheet_odds(setup) if odds is None else odds
        self.begin(self.rows, openings)

    def begin(
        self, rows: Ints, openings: Sequence[ResetOptions] = (), advance: bool = False
    ) -> None:
        """Start new games on their `deals`, or with `advance` on the deals that follow those."""
        sheets = np.full(len(rows), NOTHING)
        self.scripts[rows] = NOTHING
        for index, (script, sheets[index]) in enumerate(openings):
            if (missing := len(script) - self.scripts.shape[1]) > 0:
                padding = (0, 0), (0, missing), (0, 0)
                self.scripts = np.pad(self.scripts, padding, constant_values=NOTHING)
            self.scripts[rows[index], : len(script)] = script
        _begin_all(*self._arrays(), self.odds, self.origin, rows, sheets, advance)

    def restart(self, rows: Ints, openings: Sequence[ResetOptions] = ()) -> None:
        """Start new games, each on the deal that follows its last."""
        self.begin(rows, openings, advance=True)

    def set_sheet_weights(self, weights: Any) -> None:
        """How likely each sheet is, in games that start from now on."""
        self.odds = sheet_odds(self.setup, weights)

    def play(self, rows: Ints, actions: Any) -> None:
        """Make one move in each of these games, or raise before any of them moves."""
        _step_all(*self._arrays(), rows, self.check(rows, actions))

    def play_one(self, row: int, action: Any, keys: Ints | None = None) -> bool:
        """Make one game's move, and return whether it had to be replaced.

        An illegal move raises, unless there are random `keys` to draw a legal one with.
        """
        number = as_action(action)
        if number is not None and _step_if_legal(*self._arrays(), row, number):
            return False
        if number is None or keys is None or self.states[row]["phase"] == OVER:
            raise self.illegal(row, action)
        rows, actions = np.array([row]), np.array([number])
        self.replace_illegal(rows, actions, keys)
        self.play(rows, actions)
        return True

    def running(self) -> Ints:
        """The rows of the games that are not over."""
        return np.flatnonzero(self.states["phase"] != OVER)

    def views(self, rows: Ints) -> States:
        """Copies of the states, as their movers know them."""
        views = np.empty(len(rows), STATE)
        _views(self.setup.sheet_rules, self.states, rows, views)
        return views

    def observe(self, row: int, seat: int, size: int = SIZE) -> dict[str, Bits]:
        """One seat's observation and mask, in the dict that agents take."""
        blanks = printed(self.setup, size)
        flat, mask = np.empty(blanks.shape[1], np.int8), np.empty(ACTIONS, np.int8)
        _observe(self.setup.sheet_rules, blanks, self.states, row, seat, flat, mask)
        return {"observation": flat, "action_mask": mask}

    def turn(self, row: int) -> tuple[int, int, int]:
        """The round, the phase and the mover. A kernel reads fields faster than NumPy does."""
        return _turn(self.states, row)

    def legal(self, row: int) -> list[int]:
        state = self.states[row]
        first, bits = legal_actions(self.setup.sheet_rules[state["sheet"]], state)
        return [action for action in range(first, ACTIONS) if (bits >> (action - first)) & 1]

    def earned(self, reward: int) -> Floats:
        """Each seat's rewards so far: (games, players)."""
        return earned_so_far(self.setup, self.states, reward)

    def check(self, rows: Ints, actions: Any) -> Ints:
        """Return `actions` as int64 if there is a legal one for each row, or raise."""
        checked = as_actions(actions, len(rows))
        index = _first_illegal(self.setup.sheet_rules, self.states, rows, checked)
        if index != NOTHING:
            raise self.illegal(rows[index], np.asarray(actions)[index].item())
        return checked

    def illegal(self, row: int, action: object) -> InputError:
        state = self.states[row]
        game = f"game {row}: " if len(self.states) > 1 else ""
        return InputError(
            f"{game}{quoted_action(action)} is not a legal action for player_{state['seat']} "
            f"in the phase '{PHASE_NAMES[state['phase']]}'; the legal actions are {self.legal(row)}"
        )

    def replace_illegal(self, rows: Ints, actions: Ints, keys: Ints) -> Bools:
        """Swap illegal `actions` for random legal ones in place, and say which were swapped.

        `keys` has a generator state for every game, not only for `rows`.
        """
        replaced = np.empty(len(rows), np.bool_)
        _replace(self.setup.sheet_rules, self.states, rows, actions, keys, replaced)
        return replaced

    def _arrays(self) -> tuple[SheetRules, States, Ints, Ints]:
        return self.setup.sheet_rules, self.states, self.deals, self.scripts


def earned_so_far(setup: GameSetup, states: States, reward: int) -> Floats:
    totals = np.empty((len(states), setup.players))
    _earned(setup.sheet_rules, states, reward, totals)
    return totals


@inline
def step_game(rules: Rules, state: State, action: int, deal: int, script: Ints) -> None:
    """Play a legal action, and throw any dice that are then due."""
    play(rules, state, action)
    _throw_dice(rules, state, deal, script)


@kernel
def begin_game(
    sheet_rules: SheetRules,
    states: States,
    row: int,
    deal: int,
    script: Ints,
    odds: Floats,
    origin: States,
    sheet: int,
) -> None:
    """Put a new game in `states[row]`. The deal picks its sheet if `sheet` is NOTHING."""
    if len(origin):
        states[row] = origin[0]
        return
    state = states[row]
    state.sheet = dealt_sheet(deal, odds) if sheet == NOTHING else sheet
    start(sheet_rules[state.sheet], state)
    _throw_dice(sheet_rules[state.sheet], state, deal, script)


@inline
def _throw_dice(rules: Rules, state: State, deal: int, script: Ints) -> None:
    """It loops because a re-roll that leaves nobody a mark makes the next round's dice due."""
    while state.throw != NOTHING:
        faces = script[state.round, state.throw] if state.round < len(script) else NOTHING
        if faces == NOTHING:
            faces = dealt_faces(deal, state.round, state.throw)
        roll(rules, state, faces)


@kernel
def _begin_all(
    sheet_rules: SheetRules,
    states: States,
    deals: Ints,
    scripts: Ints,
    odds: Floats,
    origin: States,
    rows: Ints,
    sheets: Ints,
    advance: bool,
) -> None:
    for index, row in enumerate(rows):
        if advance:
            deals[row] = next_deal(deals[row])
        begin_game(sheet_rules, states, row, deals[row], scripts[row], odds, origin, sheets[index])


@kernel
def _step_all(
    sheet_rules: SheetRules, states: States, deals: Ints, scripts: Ints, rows: Ints, actions: Ints
) -> None:
    for index, row in enumerate(rows):
        step_game(
            sheet_rules[states[row].sheet], states[row], actions[index], deals[row], scripts[row]
        )


@kernel
def _step_if_legal(
    sheet_rules: SheetRules, states: States, deals: Ints, scripts: Ints, row: int, action: int
) -> bool:
    state = states[row]
    legal = is_legal(sheet_rules[state.sheet], state, action)
    if legal:
        step_game(sheet_rules[state.sheet], state, action, deals[row], scripts[row])
    return legal


@kernel
def _views(sheet_rules: SheetRules, states: States, rows: Ints, views: States) -> None:
    for index, row in enumerate(rows):
        views[index] = states[row]
        hide_from(sheet_rules[states[row].sheet], views[index], states[row].seat)


@kernel
def _observe(
    sheet_rules: SheetRules,
    blanks: Bits,
    states: States,
    row: int,
    seat: int,
    flat: Bits,
    mask: Bits,
) -> None:
    state = states[row]
    blank = blanks[state.sheet]
    for index in range(len(flat)):
        flat[index] = blank[index]
    encode(sheet_rules[state.sheet], state, seat, flat, mask)


@kernel
def _turn(states: States, row: int) -> tuple[int, int, int]:
    return states[row].round, states[row].phase, states[row].seat


@kernel
def _earned(sheet_rules: SheetRules, states: States, reward: int, totals: Floats) -> None:
    for game in range(len(states)):
        for seat in range(totals.shape[1]):
            totals[game, seat] = earned(sheet_rules[states[game].sheet], states[game], seat, reward)


@kernel
def _first_illegal(sheet_rules: SheetRules, states: States, rows: Ints, actions: Ints) -> int:
    for index, row in enumerate(rows):
        if not is_legal(sheet_rules[states[row].sheet], states[row], actions[index]):
            return index
    return NOTHING


@kernel
def _replace(
    sheet_rules: SheetRules, states: States, rows: Ints, actions: Ints, keys: Ints, replaced: Bools
) -> None:
    for index, row in enumerate(rows):
        rules = sheet_rules[states[row].sheet]
        replaced[index] = not is_legal(rules, states[row], actions[index])
        if replaced[index]:
            actions[index] = random_action(rules, states[row], keys, row)
