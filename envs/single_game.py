"""What the two PettingZoo environments share: their arguments, their spaces, and one game."""

from typing import Any

import gymnasium
import numpy as np

from ..formats.errors import InputError, one_of
from .actions import ILLEGAL
from .arrays import Bits, Floats, Ints
from .display.rendering import RENDER_FPS, RENDER_MODES, Renderer
from .game.deals import Stream, draw_keys
from .game.scoring import reward_code
from .game.setting import Setting
from .game.state import ACTIONS, States
from .games import Games
from .observations.encoding import observe
from .observations.parts import SIZES
from .openings import read_options, sheet_odds
from .sheets.loading import SheetLike
from .spaces import binary_space, masked_observation_space


class SingleGame:
    """docs/environment.md describes the arguments."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "name": "echt_spitze_v0",
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,  # by PettingZoo's converter; `parallel_env` needs none
        "render_fps": RENDER_FPS,
    }
    version = 0  # of the observation
    _odds: Floats | None = None

    def __init__(
        self,
        players: int = 2,
        sheet: SheetLike = "level1",
        reward: str | None = None,
        render_mode: str | None = None,
        illegal: str = "raise",
    ) -> None:
        super().__init__()
        self._setting = Setting(sheet, players, self.version)
        self._reward = reward_code(reward, players)
        self._replace = one_of("illegal", illegal, ILLEGAL) == "replace"
        self._renderer = Renderer(self._setting, render_mode)
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        agents, size = self.possible_agents, SIZES[self.version]
        self.observation_spaces: dict[str, gymnasium.Space] = {
            agent: masked_observation_space(size) for agent in agents
        }
        self.action_spaces = {agent: self._new_action_space() for agent in agents}
        self.state_space = binary_space(players * size)
        self._games: Games | None = None

    def observation_space(self, agent: str) -> gymnasium.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space:
        return self.action_spaces[agent]

    def set_sheet_weights(self, weights: Any) -> None:
        """How likely each sheet of the pool is, from the next reset on."""
        self._odds = sheet_odds(self._setting, weights)
        if self._games is not None:
            self._games.odds = self._odds

    def state(self) -> Bits:
        """Every seat's observation, one after another: the whole position, but no future dice."""
        return observe(self._setting, self._each_seats_state(), self._seats())[0].ravel()

    def render(self) -> Any:
        return self._renderer.render(self._table()[0])

    def close(self) -> None:
        self._renderer.close()

    def _repr_svg_(self) -> str:
        return self._renderer.svg(None if self._games is None else self._table()[0])

    def _new_action_space(self) -> gymnasium.Space:
        return gymnasium.spaces.Discrete(ACTIONS)

    def _begin(self, seed: int | None, options: dict[str, Any] | None) -> None:
        """Start a game. Without a seed, it takes the deal that follows the last one."""
        openings = [read_options(options, self._setting)]
        if seed is None and self._games is not None:
            self._games.restart(self._games.rows, openings)
        else:
            deals = draw_keys(seed, Stream.PLAY, 1)
            self._games = Games(self._setting, deals, openings, self._odds)
            self._choices = draw_keys(seed, Stream.CHOICES, self._setting.players)
        self.agents = list(self.possible_agents)

    def _started(self) -> Games:
        if self._games is None:
            raise InputError("call reset() before the first step")
        return self._games

    def _running(self) -> Games:
        game = self._started()
        if not self.agents:
            raise InputError("the game is over; call reset()")
        return game

    def _table(self) -> States:
        """The state to draw, in an array of one."""
        return self._started().states

    def _each_seats_state(self) -> States:
        """The state that each seat's observation is taken from."""
        return self._table().repeat(self._setting.players)

    def _seats(self) -> Ints:
        return np.arange(self._setting.players)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()
