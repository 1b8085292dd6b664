"""Our agents as OpenSpiel's bots."""

from typing import Any

import pyspiel

from .state import GameState


class AgentBot(pyspiel.Bot):
    """Plays any seat by `agent.act(observation)`, so it sees only what that seat may."""

    def __init__(self, agent: Any) -> None:
        super().__init__()
        self.agent = agent

    def step(self, state: GameState) -> int:
        seen = {"observation": state.seen_by(state.current_player()), "action_mask": state.mask()}
        return int(self.agent.act(seen))

    def restart_at(self, state: GameState) -> None:
        """An agent keeps nothing from move to move."""
