"""One game as a PettingZoo AEC environment, in which the seats act one at a time."""

from typing import Any

from pettingzoo import AECEnv

from ..formats.errors import one_of
from ..game.arrays import Bits
from ..game.games import Games
from ..game.state import EXTRA, MARK, OVER
from .single_game import SingleGame


class EchtSpitzeEnv(SingleGame, AECEnv):
    """Echt Spitze for one to four players, who act one at a time, with version 0 observations.

    Args:
        players: The number of seats, from 1 to 4.
        sheet: A shipped sheet's name, a sheet file, or a dict from `sheet_dict`.
        reward: "win", "margin" or "score". The default is "win", and for one player "score".
        render_mode: "ansi" for text, "rgb_array" for an image, or "human" for a window.
        illegal: What an illegal action does. "raise" raises `InputError` and leaves the game as it
            was, and "replace" plays a random legal action instead.

    Example:
        ```python
        from echt_spitze.envs import echt_spitze_v0

        env = echt_spitze_v0.env(players=2, sheet="mini")
        env.reset(seed=0)
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, info = env.last()
            env.step(None if terminated else env.action_space(agent).sample())
        print(info["scores"])
        ```
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new game.

        Args:
            seed: Fixes the dice and the sheet of this game and of all later ones. Without a seed,
                the last seed's sequence continues.
            options: The key `rolls` fixes the dice of the first rounds, and the key `sheet` fixes
                the sheet by its index in the pool.

        Example:
            ```python
            from echt_spitze.envs import echt_spitze_v0

            env = echt_spitze_v0.env(players=1, sheet="mini")
            env.reset(seed=0, options={"rolls": [[[0, 1, 2], [3, 4, 5]]]})
            ```
        """
        self._core.reset(seed, options)
        self.agents = list(self.possible_agents)
        self._earned = [0.0] * len(self.agents)
        self._scores = [0] * len(self.agents)
        self._replaced = dict.fromkeys(self.agents, 0)
        self._round = 0
        self._sheet = int(self._games.states["sheet"][0])
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._publish(self._games)

    def step(self, action: Any) -> None:
        """Take an action for `agent_selection`. Call `last()` for the next agent's observation.

        Args:
            action: An integer that the agent's action mask allows, or None once the game is over.
        """
        game = self._running()
        agent = self.agent_selection
        if self.truncations[agent]:
            # A wrapper has truncated this seat, and the others cannot play on without it.
            self.truncations.update(dict.fromkeys(self.agents, True))
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        is_legal = game.play_if_legal(0, action)
        if not is_legal:
            moves = self._core.read_action(0, action)
            self._core.make_legal(game.rows, moves)
            game.play(game.rows, moves)
        self._replaced[agent] = 0 if is_legal else 1
        self._cumulative_rewards[agent] = 0.0
        self._publish(game)

    def observe(self, agent: str) -> dict[str, Bits]:
        """Return what an agent knows now. Any agent may observe at any time.

        Args:
            agent: One of `possible_agents`.

        Returns:
            A dict with the int8 arrays `observation` and `action_mask`. The mask is all 0 unless it
            is this agent's turn.

        Example:
            ```python
            from echt_spitze.envs import echt_spitze_v0

            env = echt_spitze_v0.env(players=2, sheet="mini")
            env.reset(seed=0)
            assert not env.observe("player_1")["action_mask"].any()
            ```
        """
        if agent not in self.possible_agents:
            one_of("agent", agent, self.possible_agents)  # Raises, with a suggestion.
        return self._core.started().observe(0, self.possible_agents.index(agent), self._core.size)

    def _publish(self, game: Games) -> None:
        """Bring PettingZoo's attributes, and any window, up to date with the game."""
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
        public_phase = MARK if phase == EXTRA else phase  # Only the mover knows of its extra marks.
        self.infos: dict[str, dict[str, Any]] = {}
        for agent, replaced in self._replaced.items():
            self.infos[agent] = self._core.info(
                self._scores.copy(), round_, public_phase, replaced, self._sheet
            )
        self.infos[self.agent_selection]["phase"] = phase
        if self.render_mode == "human":
            self.render()
