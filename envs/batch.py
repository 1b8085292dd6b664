"""Many games at once."""

from typing import Any, NamedTuple

import numpy as np

from ..formats.errors import InputError, whole_number
from .compiled import kernel
from .game.deals import NO_SCRIPT, Stream, draw_keys, next_deal
from .game.rules import play, start
from .game.scoring import earned, reward_code
from .game.setting import Setting
from .game.state import ACTIONS, OVER, STATE, Array
from .games import MAX_GAMES, Table, as_actions, random_actions, throw_dice
from .observations.decoding import decode
from .observations.encoding import as_records, blank, encode_all
from .sheets.model import SheetLike


class Step(NamedTuple):
    """Who moves next in each game and what they see, and what the step just taken did."""

    observation: Array  # int8 (games, size)
    action_mask: Array  # int8 (games, 88)
    seat: Array  # int64 (games,)
    rewards: Array  # float32 (games, players)
    terminated: Array  # bool (games,)
    scores: Array  # int32 (games, players); the final ones where a game has just ended


class GameBatch:
    """Steps `games` games together. One that ends starts again in the same step.

    With `copy=False`, every call returns the same arrays, which must not be written to.
    """

    def __init__(
        self,
        games: int,
        players: int = 2,
        sheet: SheetLike = "level1",
        reward: str | None = None,
        copy: bool = True,
    ) -> None:
        self.games = whole_number("games", games, 1, MAX_GAMES)
        self._setting = Setting(sheet, players)
        self.players = self._setting.players
        self._reward = reward_code(reward, self.players)
        self._kept = None if copy else self._arrays()
        self._table: Table | None = None

    def reset(self, seed: int | None = None, start: Any = None) -> Step:
        """Start all games, on the dice of `seed`; without one, on the next deals.

        With `start`, an observation, every game starts (and later starts again) from what that
        observer knows. Rivals whose marks the observer could not see are asked for them again.
        """
        origin = np.zeros(0, STATE) if start is None else self._view_of(start)
        if seed is None and self._table is not None:
            self._table.restart(self._table.rows)
        else:
            self._table = Table(self._setting, draw_keys(seed, Stream.PLAY, self.games))
            self._choices = draw_keys(seed, Stream.CHOICES, self.games)
        self._start = origin
        if start is not None:
            self._table.states[:] = origin
        now = self._kept or self._arrays()
        now.rewards[:], now.terminated[:] = 0, False
        now.seat[:] = self._table.states["seat"]
        now.scores[:] = self._table.states["scores"][:, : self.players]
        return self._observed(now)

    def step(self, actions: Any) -> Step:
        """Play one action in each game. An illegal one raises before any game moves."""
        table, checked = self._started(), as_actions(actions, self.games)
        if _count_allowed(self._masks, checked) < self.games:
            table.check(table.rows, actions)  # which raises, and says why
        now = self._kept or self._arrays()
        _step(
            self._setting.rules, table.states, table.deals, self._start, self._reward, checked, now
        )
        return self._observed(now)

    def sample(self) -> Array:
        """One random legal action for each game."""
        actions = np.empty(self.games, np.int64)
        random_actions(self._setting.rules, self._started().states, self._choices, actions)
        return actions

    def _started(self) -> Table:
        if self._table is None:
            raise InputError("call reset() before the first step")
        return self._table

    def _view_of(self, observation: Any) -> Array:
        views, _ = decode(self._setting, observation)
        if len(views) != 1:
            raise InputError(f"start must be one observation, not {len(views)}")
        if views["phase"][0] == OVER:
            raise InputError("start shows a game that is over")
        return views

    def _arrays(self) -> Step:
        return Step(
            *blank(self._setting, self.games),
            seat=np.empty(self.games, np.int64),
            rewards=np.empty((self.games, self.players), np.float32),
            terminated=np.empty(self.games, np.bool_),
            scores=np.empty((self.games, self.players), np.int32),
        )

    def _observed(self, now: Step) -> Step:
        records, states = as_records(now.observation), self._started().states
        encode_all(self._setting.rules, states, now.seat, records, now.action_mask)
        self._masks = now.action_mask.copy()  # the caller may write to theirs
        return now


@kernel
def _count_allowed(masks: Array, actions: Array) -> int:
    """Quicker than asking the rules again."""
    allowed = 0
    for game, action in enumerate(actions):
        if 0 <= action < ACTIONS:
            allowed += masks[game, action]
    return allowed


@kernel
def _step(
    all_rules: Array,
    states: Array,
    deals: Array,
    origin: Array,
    reward: int,
    actions: Array,
    now: Step,
) -> None:
    rules = all_rules[0]
    for game in range(len(states)):
        state = states[game]
        for seat in range(rules.players):
            now.rewards[game, seat] = -earned(rules, state, seat, reward)
        play(rules, state, actions[game])
        throw_dice(rules, state, deals[game], NO_SCRIPT)
        for seat in range(rules.players):
            now.rewards[game, seat] += earned(rules, state, seat, reward)
            now.scores[game, seat] = state.scores[seat]
        now.terminated[game] = state.phase == OVER
        if state.phase == OVER:
            deals[game] = next_deal(deals[game])
            if len(origin):
                states[game] = origin[0]
            else:
                start(rules, state)
                throw_dice(rules, state, deals[game], NO_SCRIPT)
        now.seat[game] = state.seat
