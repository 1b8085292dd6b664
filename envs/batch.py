"""Many games at once."""

from typing import Any, NamedTuple

import numpy as np

from ..formats.errors import InputError, whole_number
from ..game.actions import as_actions, random_among
from ..game.arrays import Bits, Bools, Floats, Ints
from ..game.compiled import kernel
from ..game.compiled_sheets import SheetRules, seats_of
from ..game.deals import NO_SCRIPT, Stream, draw_keys, next_deal
from ..game.games import MAX_GAMES, Games, begin_game, step_game
from ..game.observations.decoding import decode
from ..game.observations.encoding import encode
from ..game.observations.printed import printed
from ..game.observations.versions import observation_size
from ..game.reset_options import sheet_odds
from ..game.rules import is_among
from ..game.scoring import earned, reward_code
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..game.state import ACTIONS, NOTHING, OVER, STATE, States
from ..game.threads import MAX_THREADS, in_parts


class Step(NamedTuple):
    """Who moves next in each game and what they see, and what the step just taken did."""

    observation: Bits  # int8 (games, size)
    action_mask: Bits  # int8 (games, 88)
    seat: Ints  # int64 (games,)
    rewards: Floats  # float32 (games, players)
    terminated: Bools  # bool (games,)
    scores: Ints  # int32 (games, players); the final ones where a game has just ended


class GameBatch:
    """Steps `games` games together. One that ends starts again in the same step.

    With `copy=False`, every call returns the same arrays, which must not be written to.
    `version` is that of the observations: by default 0 for one sheet, and 1 for a pool.
    `threads` share out the games, and change only the speed.
    """

    def __init__(
        self,
        games: int,
        players: int = 2,
        sheet: SheetLike = "level1",
        reward: str | None = None,
        copy: bool = True,
        *,
        version: int | None = None,
        threads: int = 1,
    ) -> None:
        self._threads = whole_number("threads", threads, 1, MAX_THREADS)
        self.games = whole_number("games", games, 1, MAX_GAMES)
        self._setup = GameSetup(sheet, players)
        self._size = observation_size(self._setup, version)
        self.players = self._setup.players
        self._reward = reward_code(reward, self.players)
        self._kept = None if copy else self._arrays()
        self._games: Games | None = None
        self._odds: Floats | None = None
        self._stepped: Ints | None = None  # each game's sheet before the last step

    @property
    def sheet_index(self) -> Ints:
        """Each current game's place in the pool."""
        return self._started().states["sheet"].copy()

    @property
    def stepped_sheet_index(self) -> Ints:
        """The same for the games that the last step's rewards belong to."""
        return self.sheet_index if self._stepped is None else self._stepped.copy()

    def set_sheet_weights(self, weights: Any) -> None:
        """How likely each sheet of the pool is, in games that start from now on."""
        self._odds = sheet_odds(self._setup, weights)
        if self._games is not None:
            self._games.odds = self._odds

    def reset(self, seed: int | None = None, start: Any = None) -> Step:
        """Start all games, on the dice of `seed`; without one, on the next deals.

        With `start`, an observation, every game starts (and later starts again) from what that
        observer knows. Rivals whose marks the observer could not see are asked for them again.
        """
        origin = np.zeros(0, STATE) if start is None else self._view_of(start)
        carries_on = seed is None and self._games is not None
        if not carries_on:
            deals = draw_keys(seed, Stream.PLAY, self.games)
            self._games = Games(self._setup, deals, odds=self._odds)
            self._choices = draw_keys(seed, Stream.CHOICES, self.games)
        games = self._started()
        games.origin, self._stepped = origin, None
        games.begin(games.rows, advance=carries_on)
        now = self._kept or self._arrays()
        now.rewards[:], now.terminated[:] = 0, False
        now.seat[:] = games.states["seat"]
        now.scores[:] = games.states["scores"][:, : self.players]
        self._observe_all(now)
        return now

    def step(self, actions: Any) -> Step:
        """Play one action in each game. An illegal one raises before any game moves."""
        games, checked = self._started(), as_actions(actions, self.games)
        if _count_allowed(self._legal, checked) < self.games:
            games.check(games.rows, actions)  # which raises, and says why
        now, sheet_rules = self._kept or self._arrays(), self._setup.sheet_rules
        stepped = self._stepped = np.empty(self.games, np.int64)

        def step_part(part: slice) -> None:
            own = games.states[part], games.deals[part], games.odds, games.origin
            results = now.seat[part], now.rewards[part], now.terminated[part], now.scores[part]
            _step(sheet_rules, *own, self._reward, checked[part], stepped[part], *results)
            self._observe(now, part, is_blank=not self._kept)

        in_parts(step_part, self.games, self._threads)
        return now

    def sample(self) -> Ints:
        """One random legal action for each game."""
        actions = np.empty(len(self._started().states), np.int64)
        _sample(self._legal, self._choices, actions)
        return actions

    def _started(self) -> Games:
        if self._games is None:
            raise InputError("call reset() before the first step")
        return self._games

    def _view_of(self, observation: Any) -> States:
        views, _ = decode(self._setup, observation)
        if len(views) != 1:
            raise InputError(f"start must be one observation, not {len(views)}")
        if views["phase"][0] == OVER:
            raise InputError("start shows a game that is over")
        return views

    def _arrays(self) -> Step:
        return Step(
            observation=np.empty((self.games, self._size), np.int8),
            action_mask=np.empty((self.games, ACTIONS), np.int8),
            seat=np.empty(self.games, np.int64),
            rewards=np.empty((self.games, self.players), np.float32),
            terminated=np.empty(self.games, np.bool_),
            scores=np.empty((self.games, self.players), np.int32),
        )

    def _observe_all(self, now: Step) -> None:
        self._legal = np.empty((self.games, 2), np.int64)  # as `legal_actions` gives them
        self._observe(now, slice(None), is_blank=True)

    def _observe(self, now: Step, part: slice, is_blank: bool) -> None:
        """Fill in some observations. Unless they are blank, only new games need their sheets."""
        states, observations = self._started().states[part], now.observation[part]
        if is_blank or len(self._setup.sheet_rules) > 1:
            _copy_printed(
                printed(self._setup, self._size),
                states,
                is_blank | now.terminated[part],
                observations,
            )
        _encode(
            self._setup.sheet_rules, states, observations, now.action_mask[part], self._legal[part]
        )


@kernel
def _count_allowed(legal: Ints, actions: Ints) -> int:
    allowed = 0
    for game, action in enumerate(actions):
        allowed += is_among(legal[game, 0], legal[game, 1], action)
    return allowed


@kernel
def _sample(legal: Ints, keys: Ints, actions: Ints) -> None:
    for game in range(len(actions)):
        actions[game] = random_among(legal[game, 0], legal[game, 1], keys, game)


@kernel
def _encode(
    sheet_rules: SheetRules, states: States, observations: Bits, masks: Bits, legal: Ints
) -> None:
    for game in range(len(states)):
        state = states[game]
        first, bits = encode(
            sheet_rules[state.sheet], state, state.seat, observations[game], masks[game]
        )
        legal[game, 0], legal[game, 1] = first, bits


@kernel
def _copy_printed(blanks: Bits, states: States, wanted: Bools, observations: Bits) -> None:
    for row in range(len(states)):
        if wanted[row]:
            blank, observation = blanks[states[row].sheet], observations[row]
            for index in range(len(blank)):
                observation[index] = blank[index]


@kernel
def _step(
    sheet_rules: SheetRules,
    states: States,
    deals: Ints,
    odds: Floats,
    origin: States,
    reward: int,
    actions: Ints,
    sheets: Ints,
    seats: Ints,
    rewards: Floats,
    terminated: Bools,
    scores: Ints,
) -> None:
    for game in range(len(states)):
        state = states[game]
        rules, sheets[game] = sheet_rules[state.sheet], state.sheet
        for seat in seats_of(rules):
            rewards[game, seat] = -earned(rules, state, seat, reward)
        step_game(rules, state, actions[game], deals[game], NO_SCRIPT)
        for seat in seats_of(rules):
            rewards[game, seat] += earned(rules, state, seat, reward)
            scores[game, seat] = state.scores[seat]
        terminated[game] = state.phase == OVER
        if state.phase == OVER:
            deals[game] = next_deal(deals[game])
            begin_game(sheet_rules, states, game, deals[game], NO_SCRIPT, odds, origin, NOTHING)
        seats[game] = state.seat
