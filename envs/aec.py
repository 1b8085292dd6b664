"""One game as a PettingZoo AEC environment."""

from typing import Any

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from ..formats.errors import InputError, one_of
from .actions import ILLEGAL
from .arrays import Bits, Floats
from .display.rendering import RENDER_FPS, RENDER_MODES, Renderer
from .game.deals import Stream, draw_keys
from .game.scoring import reward_code
from .game.setting import Setting
from .game.state import ACTIONS, EXTRA, MARK, OVER
from .games import Games
from .legacy import upgraded
from .observations.encoding import observe
from .observations.parts import SIZES
from .openings import read_options, sheet_odds
from .sheets.loading import SheetLike
from .spaces import binary_space, masked_observation_space


class EchtSpitzeEnv(AECEnv):
    """Echt Spitze for 1-4 players. docs/environment.md describes the arguments."""

    metadata = {  # noqa: RUF012
        "name": "echt_spitze_v0",
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,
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
        self.observation_spaces = {agent: masked_observation_space(size) for agent in agents}
        self.action_spaces = {agent: gymnasium.spaces.Discrete(ACTIONS) for agent in agents}
        self.state_space = binary_space(players * size)
        self._games: Games | None = None

    def observation_space(self, agent: str) -> gymnasium.spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game. Without a seed, it takes the deal that follows the last one."""
        openings = [read_options(options, self._setting)]
        if seed is None and self._games is not None:
            self._games.restart(self._games.rows, openings)
        else:
            self._games = Games(
                self._setting, draw_keys(seed, Stream.PLAY, 1), openings, self._odds
            )
            self._choices = draw_keys(seed, Stream.CHOICES, 1)
        self.agents = list(self.possible_agents)
        self._earned = [0.0] * len(self.agents)
        self._scores = [0] * len(self.agents)
        self._round = 0
        self._sheet = int(self._games.states["sheet"][0])
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {"replaced": 0} for agent in self.agents}
        self._publish()
        self._show()

    def step(self, action: Any) -> None:
        game = self._started()
        if not self.agents:
            raise InputError("the game is over; call reset()")
        agent = self.agent_selection
        if self.truncations[agent]:  # by a wrapper; the others cannot play on without this seat
            self.truncations.update(dict.fromkeys(self.agents, True))
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        replaced = game.play_one(0, action, self._choices if self._replace else None)
        self._cumulative_rewards[agent] = 0.0
        self._publish()
        self.infos[agent]["replaced"] = int(replaced)
        self._show()

    def observe(self, agent: str) -> dict[str, Bits]:
        seat = self.possible_agents.index(one_of("agent", agent, self.possible_agents))
        return self._started().observe(0, seat)

    def set_sheet_weights(self, weights: Any) -> None:
        """How likely each sheet of the pool is, from the next reset on."""
        self._odds = sheet_odds(self._setting, weights)
        if self._games is not None:
            self._games.odds = self._odds

    def state(self) -> Bits:
        """Every seat's observation, one after another: the whole position, but no future dice."""
        seats = np.arange(self._setting.players)
        return observe(self._setting, self._started().states.repeat(len(seats)), seats)[0].ravel()

    def render(self) -> Any:
        return self._renderer.render(self._started().states[0])

    def close(self) -> None:
        self._renderer.close()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(upgraded(state))

    def _repr_svg_(self) -> str:
        return self._renderer.svg(None if self._games is None else self._games.states[0])

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _started(self) -> Games:
        if self._games is None:
            raise InputError("call reset() before the first step")
        return self._games

    def _publish(self) -> None:
        """Bring PettingZoo's attributes up to date with the game."""
        game = self._started()
        round_, phase, mover = game.turn(0)
        self.agent_selection = self.agents[mover]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if round_ != self._round or phase == OVER:
            earned = game.earned(self._reward)[0].tolist()
            for agent, now, before in zip(self.agents, earned, self._earned, strict=True):
                self.rewards[agent] = now - before
            self._earned, self._round = earned, round_
            self._scores = game.states["scores"][0, : len(earned)].tolist()
            self._accumulate_rewards()
            self.terminations = dict.fromkeys(self.agents, phase == OVER)
        self.infos = {
            agent: {
                "scores": self._scores.copy(),
                "round": round_,
                "phase": MARK if phase == EXTRA and seat != mover else phase,
                "replaced": self.infos[agent]["replaced"],
            }
            for seat, agent in enumerate(self.agents)
        }
        if self.version:
            for info in self.infos.values():
                info["sheet"] = self._sheet
