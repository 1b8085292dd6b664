"""The stepping core, through which every environment and match plays and restarts its games."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..formats.errors import InputError
from .actions import as_action, as_actions, random_action, why_illegal
from .arrays import Bits, Bools, Floats, Ints
from .compiled import inline, kernel, spliced
from .compiled_sheets import Rules, SheetRules, seats_of
from .deals import dealt_faces, dealt_sheet, next_deal
from .observations.encoding import encode
from .observations.parts import SIZE
from .observations.printed import printed
from .reset_options import ResetOptions, cumulative_weights
from .rules import hide_from, is_legal, legal_actions, play, roll, start
from .scoring import earned
from .setup import GameSetup
from .state import ACTIONS, NOTHING, OVER, PHASE_NAMES, STATE, State, States

MAX_GAMES = 262_144


class Games:
    """A batch of games in progress.

    Many methods take `rows`, an int64 array with the indices of the games to work on.

    Attributes:
        states: The `State` of each game.
        deals: Each game's deal, the integer seed that its dice and sheet are drawn from.
        scripts: The dice that a caller has fixed, by game, round and throw. Others are `NOTHING`.
        start_position: An array of at most one state. If it holds one, every new game starts there.
        cumulative_weights: The cumulative sum of the weights by which new games draw their sheets.
    """

    def __init__(self, setup: GameSetup, deals: Ints, options: Sequence[ResetOptions] = ()) -> None:
        self.setup, self.rows = setup, np.arange(len(deals))
        self.states: States = np.zeros(len(deals), STATE)
        self.deals = np.array(deals, np.int64)
        self.scripts = np.zeros((len(deals), 0, 2), np.int32)
        self.start_position: States = np.zeros(0, STATE)
        self.cumulative_weights = cumulative_weights(setup)
        self.begin(self.rows, options)

    def begin(
        self, rows: Ints, options: Sequence[ResetOptions] = (), advance: bool = False
    ) -> None:
        """Start new games in `rows`. `options` is either empty or has one item for each of them.

        With `advance`, each game's deal is first replaced by the next one in its sequence.
        """
        sheets = np.full(len(rows), NOTHING)
        if self.scripts.size:
            self.scripts[rows] = NOTHING
        for index, (script, sheets[index]) in enumerate(options):
            if (missing := len(script) - self.scripts.shape[1]) > 0:
                padding = (0, 0), (0, missing), (0, 0)
                self.scripts = np.pad(self.scripts, padding, constant_values=NOTHING)
            self.scripts[rows[index], : len(script)] = script
        _begin_all(
            *self.arrays(), self.cumulative_weights, self.start_position, rows, sheets, advance
        )

    def set_sheet_weights(self, weights: Any) -> None:
        """Set how likely each sheet of the pool is to be drawn by games that start from now on."""
        self.cumulative_weights = cumulative_weights(self.setup, weights)

    def play(self, rows: Ints, actions: Any) -> None:
        """Take one action in each of `rows`. An illegal action raises before any game moves."""
        checked = as_actions(actions, len(rows))
        self.check(rows, checked)
        _step_all(*self.arrays(), rows, checked)

    def play_one(self, row: int, action: Any) -> None:
        """Take one action in one game. An illegal action raises, and leaves the game as it was."""
        if not self.play_if_legal(row, action):
            raise self.illegal(row, action)

    def play_if_legal(self, row: int, action: Any) -> bool:
        """Take one action in one game if it is legal, and return whether it was."""
        number = as_action(action)
        return number is not None and _step_if_legal(
            self.setup.sheet_rules, self.states, self.deals, self.scripts, row, number
        )

    def running(self) -> Ints:
        """Return the rows of the games that are not over."""
        return np.flatnonzero(self.states["phase"] != OVER)

    def views(self, rows: Ints) -> States:
        """Return copies of the states, each without the marks that its player to move can't see."""
        return views_of(self.setup, self.states, rows)

    def observe(self, row: int, seat: int, size: int = SIZE) -> dict[str, Bits]:
        """Return a dict with one seat's `observation`, cut to `size`, and its `action_mask`."""
        blanks = printed(self.setup, size)
        flat, mask = np.empty(size, np.int8), np.empty(ACTIONS, np.int8)
        observe_game(self.setup.sheet_rules, blanks, self.states, row, seat, flat, mask)
        return {"observation": flat, "action_mask": mask}

    def turn(self, row: int) -> tuple[int, int, int]:
        """Return one game's round, its phase and the seat to move."""
        return _turn(self.states, row)  # A kernel reads the fields faster than NumPy does.

    def legal(self, row: int) -> list[int]:
        """Return the legal actions of the seat to move in one game."""
        state = self.states[row]
        first, bits = legal_actions(self.setup.sheet_rules[state["sheet"]], state)
        return [action for action in range(first, ACTIONS) if (bits >> (action - first)) & 1]

    def earned(self, reward: int) -> Floats:
        """Return the sum of each seat's rewards so far, of shape (games, players)."""
        return earned_so_far(self.setup, self.states, reward)

    def illegal(self, row: int, action: object, advice: str = "") -> InputError:
        """Return the error to raise for an illegal action in one game."""
        _, phase, seat = self.turn(row)
        game = f"game {row}: " if len(self.states) > 1 else ""
        player = f"player_{seat} in the phase '{PHASE_NAMES[phase]}'"
        return InputError(game + why_illegal(action, player, self.legal(row), advice))

    def check(self, rows: Ints, actions: Ints, advice: str = "") -> None:
        """Raise an error, which ends with `advice`, if any of the int64 `actions` is illegal."""
        index = _first_illegal(self.setup.sheet_rules, self.states, rows, actions)
        if index != NOTHING:
            raise self.illegal(rows[index], int(actions[index]), advice)

    def replace_illegal(self, rows: Ints, actions: Ints, keys: Ints) -> Bools:
        """Replace illegal `actions` in place with random legal ones, and return which were
        replaced.

        `keys` holds the state of a random generator for every game, and not only for `rows`.
        """
        replaced = np.empty(len(rows), np.bool_)
        _replace(self.setup.sheet_rules, self.states, rows, actions, keys, replaced)
        return replaced

    def arrays(self) -> tuple[SheetRules, States, Ints, Ints]:
        """Return the rules, states, deals and scripts, for a kernel that steps the games."""
        return self.setup.sheet_rules, self.states, self.deals, self.scripts


def views_of(setup: GameSetup, states: States, rows: Ints | None = None) -> States:
    """Return copies of states, or of some rows, without the marks that their movers can't see."""
    rows = np.arange(len(states)) if rows is None else rows
    views = np.empty(len(rows), STATE)
    _views(setup.sheet_rules, states, rows, views)
    return views


def dice_to_come(setup: GameSetup, states: States, deals: Ints, rounds: int) -> Bits:
    """Return the faces (games, rounds, throws, dice) that deals give, from each state's round."""
    faces = np.empty((len(states), rounds, 2, setup.players + 2), np.int8)
    _dice_to_come(setup.sheet_rules, states, deals, faces)
    return faces


def earned_so_far(setup: GameSetup, states: States, reward: int) -> Floats:
    """Return the sum of each seat's rewards so far in each state, as (states, players)."""
    totals = np.empty((len(states), setup.players))
    _earned(setup.sheet_rules, states, reward, totals)
    return totals


@inline
def step_game(rules: Rules, state: State, action: int, deal: int, script: Ints) -> None:
    """Take an action, which must be legal, and then throw any dice that the game is waiting for."""
    play(rules, state, action)
    _throw_dice(rules, state, deal, script)


@kernel
def begin_game(
    sheet_rules: SheetRules,
    states: States,
    row: int,
    deal: int,
    script: Ints,
    cumulative: Floats,
    start_position: States,
    sheet: int,
) -> None:
    """Start a new game in `states[row]`. If `sheet` is `NOTHING`, the sheet is drawn at random."""
    if len(start_position):
        states[row] = start_position[0]
        return
    state = states[row]
    state.sheet = dealt_sheet(deal, cumulative) if sheet == NOTHING else sheet
    start(sheet_rules[state.sheet], state)
    _throw_dice(sheet_rules[state.sheet], state, deal, script)


@spliced
def step_and_restart(
    sheet_rules: SheetRules,
    reward: int,
    cumulative_weights: Floats,
    start_position: States,
    script: Ints,
    states: States,
    deals: Ints,
    actions: Ints,
    sheets: Ints,
    seats: Ints,
    rewards: Floats,
    terminated: Bools,
    scores: Ints,
    game: int,
) -> None:
    """Take one game's legal action, write its row of the results, and restart it if it ends."""
    state = states[game]
    rules, sheets[game] = sheet_rules[state.sheet], state.sheet
    for seat in seats_of(rules):
        rewards[game, seat] = -earned(rules, state, seat, reward)
    step_game(rules, state, actions[game], deals[game], script)
    for seat in seats_of(rules):
        rewards[game, seat] += earned(rules, state, seat, reward)
        scores[game, seat] = state.scores[seat]
    terminated[game] = state.phase == OVER
    if state.phase == OVER:
        deal = deals[game] = next_deal(deals[game])
        begin_game(
            sheet_rules, states, game, deal, script, cumulative_weights, start_position, NOTHING
        )
    seats[game] = state.seat


@inline
def _throw_dice(rules: Rules, state: State, deal: int, script: Ints) -> None:
    """Throw dice until a player has to decide, or the game is over.

    One throw can follow another: if nobody can mark after a re-roll, the next round begins at once.
    """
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
    cumulative: Floats,
    start_position: States,
    rows: Ints,
    sheets: Ints,
    advance: bool,
) -> None:
    for index, row in enumerate(rows):
        if advance:
            deals[row] = next_deal(deals[row])
        deal, sheet = deals[row], sheets[index]
        begin_game(sheet_rules, states, row, deal, scripts[row], cumulative, start_position, sheet)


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
def _dice_to_come(sheet_rules: SheetRules, states: States, deals: Ints, faces: Bits) -> None:
    for game, deal in enumerate(deals):
        state = states[game]
        for ahead, throw, slot in np.ndindex(faces.shape[1:]):
            thrown = dealt_faces(deal, state.round + ahead, throw) // 6**slot % 6
            faces[game, ahead, throw, slot] = sheet_rules[state.sheet].faces[slot, thrown]


@kernel
def observe_game(
    sheet_rules: SheetRules,
    blanks: Bits,
    states: States,
    row: int,
    seat: int,
    flat: Bits,
    mask: Bits,
) -> None:
    """Write one seat's observation of one game into `flat`, and its action mask into `mask`."""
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
