"""What the two PettingZoo environments share: their arguments, their spaces, and one game."""

from typing import Any

import gymnasium
import numpy as np

from ..display.rendering import RENDER_FPS, RENDER_MODES, Renderer
from ..formats.errors import InputError, one_of
from ..game.actions import ILLEGAL_MODES
from ..game.arrays import Bits, Floats, Ints
from ..game.deals import Stream, draw_keys
from ..game.games import Games
from ..game.observations.encoding import observe
from ..game.observations.versions import observation_size
from ..game.reset_options import read_options, sheet_odds
from ..game.scoring import reward_code
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..game.state import ACTIONS, States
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
        self._setup = GameSetup(sheet, players)
        self._size = observation_size(self._setup, self.version)
        self._reward = reward_code(reward, players)
        self._replace = one_of("illegal", illegal, ILLEGAL_MODES) == "replace"
        self._renderer = Renderer(self._setup, render_mode)
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        agents, size = self.possible_agents, self._size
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
        self._odds = sheet_odds(self._setup, weights)
        if self._games is not None:
            self._games.odds = self._odds

    def state(self) -> Bits:
        """Every seat's observation, one after another: the whole position, but no future dice."""
        return observe(self._setup, self._each_seats_state(), self._seats(), self._size)[0].ravel()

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
        openings = [read_options(options, self._setup)]
        if seed is None and self._games is not None:
            self._games.restart(self._games.rows, openings)
        else:
            deals = draw_keys(seed, Stream.PLAY, 1)
            self._games = Games(self._setup, deals, openings, self._odds)
            self._choices = draw_keys(seed, Stream.CHOICES, self._setup.players)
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
        return self._table().repeat(self._setup.players)

    def _seats(self) -> Ints:
        return np.arange(self._setup.players)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()
