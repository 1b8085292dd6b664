"""Agents as OpenSpiel bots."""

from typing import Any

import pyspiel

from .state import GameState


class AgentBot(pyspiel.Bot):
    """An OpenSpiel bot that plays an agent's moves, in any seat.

    The agent gets only that seat's observation, so it sees no secret marks.

    Args:
        agent: An agent from `load_agent`, or any object with `act(observation)`.

    Example:
        ```python
        import pyspiel

        from echt_spitze.agents import load_agent
        from echt_spitze.envs.openspiel import AgentBot

        game = pyspiel.load_game("echt_spitze", {"players": 1, "sheet": "mini"})
        bots = [AgentBot(load_agent("greedy", "mini", 1))]
        print(pyspiel.evaluate_bots(game.new_initial_state(), bots, 0))
        ```
    """

    def __init__(self, agent: Any) -> None:
        super().__init__()
        self.agent = agent

    def step(self, state: GameState) -> int:
        """Return the agent's action for the player who must move in `state`."""
        seen = {"observation": state.seen_by(state.current_player()), "action_mask": state.mask()}
        return int(self.agent.act(seen))

    def restart_at(self, state: GameState) -> None:
        """Do nothing, because an agent remembers nothing from one move to the next."""
