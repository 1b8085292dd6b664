"""The base class of the two PettingZoo environments, which holds their arguments and spaces."""

from functools import partial
from typing import Any

import gymnasium
import numpy as np

from ..display.rendering import RENDER_FPS, RENDER_MODES, Renderer
from ..formats.errors import InputError
from ..game.arrays import Bits, Numbers
from ..game.games import Games
from ..game.observations.encoding import observe
from ..game.scoring import reward_code
from ..game.setup import GameSetup
from ..game.sheets.loading import SheetLike
from ..game.sheets.names import DEFAULT_SHEET
from ..game.state import States
from .core import EnvCore, Environment, blank_games
from .spaces import LegalActions, binary_space, masked_observation_space


class SingleGame(Environment):
    """One game, whose seats are the PettingZoo agents `player_0`, `player_1` and so on."""

    metadata: dict[str, Any] = {  # noqa: RUF012
        "name": "echt_spitze_v0",
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,  # Use `parallel_env`, and not PettingZoo's converter.
        "render_fps": RENDER_FPS,
    }
    version = 0  # The version of the observations.
    agents: list[str]
    _core_class = EnvCore
    _dtype: np.dtype = np.dtype(np.int8)  # The type of the observation arrays.

    def __init__(
        self,
        players: int = 2,
        sheet: SheetLike = DEFAULT_SHEET,
        reward: str | None = None,
        render_mode: str | None = None,
        illegal: str = "raise",
    ) -> None:
        super().__init__()
        self._setup = GameSetup(sheet, players)
        self._games = blank_games(self._setup, 1)
        self._core = self._core_class(self._games, self.version, illegal)
        self._reward = reward_code(reward, players)
        self._renderer = Renderer(self._setup, render_mode)
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(players)]
        agents, size = self.possible_agents, self._core.size
        self.observation_spaces: dict[str, gymnasium.Space] = {
            agent: masked_observation_space(size, self._dtype) for agent in agents
        }
        self.action_spaces: dict[str, gymnasium.Space] = {agent: LegalActions() for agent in agents}
        self.state_space = binary_space(players * size, self._dtype)
        self._connect_spaces()

    def observation_space(self, agent: str) -> gymnasium.Space:
        """Return the space of an agent's observations.

        Args:
            agent: One of `possible_agents`.

        Returns:
            A `Dict` space with the arrays `observation` and `action_mask`.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space:
        """Return the space of an agent's actions.

        Args:
            agent: One of `possible_agents`.

        Returns:
            A `Discrete(88)` space. Its `sample()` draws one of the agent's legal actions, unless
            the environment was made with `illegal="replace"`.
        """
        return self.action_spaces[agent]

    def state(self) -> Numbers:
        """Return the whole position, for a centralised critic. It shows no future dice.

        Returns:
            The observation arrays of all seats, joined into one array in the order of the seats.

        Example:
            ```python
            from echt_spitze.envs import echt_spitze_v0

            env = echt_spitze_v0.env(players=2, sheet="mini")
            env.reset(seed=0)
            assert env.state().shape == (2 * 1299,)
            ```
        """
        return self._observe_all()[0].ravel()

    def render(self) -> Any:
        """Draw what the seat to move knows of the game.

        Returns:
            Text in the mode "ansi", an image array in "rgb_array", and None in "human".

        Example:
            ```python
            from echt_spitze.envs import echt_spitze_v0

            env = echt_spitze_v0.env(sheet="mini", render_mode="ansi")
            env.reset(seed=0)
            print(env.render())
            ```
        """
        return self._renderer.render(self._table()[0])

    def close(self) -> None:
        """Close the window that the mode "human" has opened."""
        self._renderer.close()

    def _repr_svg_(self) -> str:
        return self._renderer.svg(self._table()[0] if self._core.is_started else None)

    def _connect_spaces(self) -> None:
        for seat, agent in enumerate(self.possible_agents):
            self._core.connect(self.action_spaces[agent], partial(self._mask_of, seat))

    def _mask_of(self, seat: int) -> Bits:
        return self._games.observe(0, seat, self._core.size)["action_mask"]

    def _running(self) -> Games:
        game = self._core.started()
        if not self.agents:
            raise InputError("the game is over; call reset()")
        return game

    def _table(self) -> States:
        """Return the state to draw, in an array of length 1."""
        return self._core.started().states

    def _each_seats_state(self) -> States:
        return self._table().repeat(self._setup.players)

    def _observe_all(self) -> tuple[Numbers, Bits]:
        seats = np.arange(self._setup.players)
        bits, masks = observe(self._setup, self._each_seats_state(), seats, self._core.size)
        return bits.astype(self._dtype, copy=False), masks
