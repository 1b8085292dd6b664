"""One seat against opponents, in a batch of games: what the Gymnasium and SB3 views share."""

from collections.abc import Collection
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from ...envs.actions import as_actions
from ...envs.aec import ILLEGAL, binary_space, masked_observation_space
from ...envs.arrays import Bits, Bools, Floats, Ints
from ...envs.display.rendering import Renderer
from ...envs.game.deals import NO_SCRIPT, Stream, check_seed, compile_script, draw_keys
from ...envs.game.scoring import reward_code
from ...envs.game.state import ACTIONS
from ...envs.games import MAX_GAMES
from ...envs.observations.parts import SIZES
from ...envs.openings import Opening
from ...envs.sheets.loading import SheetLike
from ...formats.errors import InputError, one_of, whole_number
from ..loading import AgentLike, load_agent, setting_for
from ..plugins import names_code
from .arena import Arena

Batch = dict[str, Any]  # each with the games as its first dimension


class SeatedGames:
    """docs/integrations.md describes the arguments. Games that end wait for `arena.restart`."""

    def __init__(
        self,
        games: int,
        players: int | None = None,
        sheet: SheetLike | None = None,
        opponent: AgentLike = "greedy",
        seat: int | None = None,
        reward: str | None = None,
        illegal: str = "replace",
        mask_in_observation: bool = False,
        render_mode: str | None = None,
        code: Collection[str] = (),
    ) -> None:
        self.games = whole_number("the number of environments", games, 1, MAX_GAMES)
        self.setting = setting = setting_for([opponent], sheet, players)
        self.replaces = one_of("illegal", illegal, ILLEGAL) == "replace"
        self.renderer = Renderer(setting, render_mode)
        self._seat = None if seat is None else whole_number("seat", seat, 0, setting.players - 1)
        self._reward = reward_code(reward, setting.players)
        self._with_mask = mask_in_observation
        self._load = partial(load_agent, opponent, setting.source, setting.players, code=code)
        self._opponents = [self._load(0)] if setting.players > 1 else []
        self._made_from_seed = isinstance(opponent, str) and names_code(opponent)
        self._arena: Arena | None = None

    @classmethod
    def playing(cls, arena: Arena) -> "SeatedGames":
        """A view of a learner's own games, which are already under way."""
        games = cls(len(arena.rows), arena.setting.players, arena.setting.source, illegal="raise")
        games._arena = arena
        return games

    @property
    def arena(self) -> Arena:
        if self._arena is None:
            raise InputError("call reset() before the first step")
        return self._arena

    def spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """One game's observation space and action space."""
        observations = (masked_observation_space if self._with_mask else binary_space)(
            SIZES[self.setting.version]
        )
        return observations, gymnasium.spaces.Discrete(ACTIONS)

    def reset(self, seed: Any, options: dict[str, Any] | None = None) -> None:
        """Start all games, from one seed or a list of them; without any, on the next deals."""
        rolls = (options or {}).get("rolls")
        script = NO_SCRIPT if rolls is None else compile_script(rolls, self.setting.players)
        openings = [] if rolls is None else [Opening(script)] * self.games
        if seed is None and self._arena is not None:
            self._arena.restart(self._arena.rows, openings)
            return
        one_each = isinstance(seed, list | tuple)
        if one_each and len(seed) != self.games:
            raise InputError(f"give one seed, or {self.games} of them, not {len(seed)}")
        for own in seed if one_each else ():  # now, so that a bad one leaves the games as they were
            if own is not None:
                check_seed(own)
        keys = draw_keys(seed[0] if one_each else seed, Stream.CHOICES, self.games + 1)
        self._choices = keys[1:]
        self._seed_opponents(int(keys[0] % 2**31))
        self._arena = Arena(
            self.setting,
            self.games,
            self._reward,
            self._opponents,
            seed,
            stream=Stream.PLAY,
            seat=self._seat,
            openings=openings,
        )

    def play(self, actions: Any, rows: Ints | None = None) -> tuple[Floats, Bools, Bools]:
        """Move in all games, or only in `rows`, and let the opponents answer.

        Returns, for every game, the seat's reward, whether it ended, and whether its action was
        replaced.
        """
        arena = self.arena
        rows = arena.rows if rows is None else rows
        moves = as_actions(actions, self.games)[rows]
        rewards, (ended, replaced) = np.zeros(self.games), np.zeros((2, self.games), np.bool_)
        if self.replaces:
            replaced[rows] = arena.games.replace_illegal(rows, moves, self._choices)
        by_seat, ended[rows] = arena.play(rows, moves)
        rewards[rows] = by_seat[np.arange(len(rows)), arena.seats[rows]]
        return rewards, ended, replaced

    def look(self, replaced: Bools | None = None) -> tuple[Bits | Batch, Batch]:
        """The seat's observation and `info` in every game, in new arrays."""
        states, (observations, masks) = self.arena.games.states, self.arena.observe()
        info = {
            "scores": states["scores"][:, : self.setting.players].astype(np.int64),
            "round": states["round"].astype(np.int64),
            "phase": states["phase"].astype(np.int64),
            "replaced": np.zeros(self.games, np.int64) + (0 if replaced is None else replaced),
            "seat": self.arena.seats.copy(),
            "action_mask": masks,
        }
        if self._with_mask:
            return {"observation": observations, "action_mask": masks.copy()}, info
        return observations, info

    def render(self, row: int) -> Any:
        return self.renderer.render(self.arena.games.states[row])

    def svg(self) -> str:
        """The first game, or before a reset the blank sheet."""
        return self.renderer.svg(self._arena.games.states[0] if self._arena else None)

    def _seed_opponents(self, seed: int) -> None:
        if self._opponents and self._made_from_seed:
            self._opponents = [self._load(seed)]
        for opponent in self._opponents:
            opponent.reseed(seed)


def one_game(observations: Bits | Batch, row: int) -> Any:
    if isinstance(observations, dict):
        return {name: array[row] for name, array in observations.items()}
    return observations[row]


def split_info(info: Batch) -> list[dict[str, Any]]:
    """An `info` for each game, with plain numbers in all but the mask."""
    columns = [array if name == "action_mask" else array.tolist() for name, array in info.items()]
    return [dict(zip(info, values, strict=True)) for values in zip(*columns, strict=True)]
