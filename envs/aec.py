"""One game as a PettingZoo AEC environment."""

from typing import Any

from pettingzoo import AECEnv

from ..formats.errors import one_of
from ..game.arrays import Bits
from ..game.games import Games
from ..game.state import EXTRA, MARK, OVER
from .single_game import SingleGame


class EchtSpitzeEnv(SingleGame, AECEnv):
    """Echt Spitze for 1-4 players, who are asked one at a time."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game. Without a seed, it takes the deal that follows the last one."""
        self._begin(seed, options)
        self._earned = [0.0] * len(self.agents)
        self._scores = [0] * len(self.agents)
        self._round = 0
        self._sheet = int(self._table()["sheet"][0])
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {"replaced": 0} for agent in self.agents}
        self._publish(self._started())
        self._show()

    def step(self, action: Any) -> None:
        game = self._running()
        agent = self.agent_selection
        if self.truncations[agent]:  # by a wrapper; the others cannot play on without this seat
            self.truncations.update(dict.fromkeys(self.agents, True))
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        replaced = game.play_one(0, action, self._choices if self._replace else None)
        self._cumulative_rewards[agent] = 0.0
        self._publish(game)
        self.infos[agent]["replaced"] = int(replaced)
        self._show()

    def observe(self, agent: str) -> dict[str, Bits]:
        if agent not in self.possible_agents:
            one_of("agent", agent, self.possible_agents)  # which raises, and suggests a name
        return self._started().observe(0, self.possible_agents.index(agent), self._size)

    def _publish(self, game: Games) -> None:
        """Bring PettingZoo's attributes up to date with the game."""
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
        old_infos, self.infos = self.infos, {}
        for agent in self.agents:
            self.infos[agent] = {
                "scores": self._scores.copy(),
                "round": round_,
                "phase": MARK if phase == EXTRA else phase,  # only the mover knows of an extra mark
                "replaced": old_infos[agent]["replaced"],
            }
        self.infos[self.agent_selection]["phase"] = phase
        if self.version:
            for info in self.infos.values():
                info["sheet"] = self._sheet
