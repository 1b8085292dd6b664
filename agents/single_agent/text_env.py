"""`EchtSpitzeText-v0`, whose observations are prompts and whose actions are replies."""

from typing import Any

import numpy as np

from ...display.prompts import named_moves, prompt
from ...display.replies import find_move
from ...display.standing import view_of
from ...envs.text_spaces import Prompts, Replies
from ...formats.errors import InputError, one_of
from ...formats.users_code import AllowedCode
from ...game.forfeit import forfeit
from ...game.scoring import REWARDS
from ...game.sheets.loading import SheetLike
from ..loading import AgentLike
from ..solver.agent import OptimalAgent
from .gymnasium_envs import SeatEnv
from .seated import DEFAULT_OPPONENT, SeatedGames

_ROUNDING = 1e-9  # A smaller regret is a tie with the best move, as in `eval`.


class TextEnv(SeatEnv):
    """The Gymnasium environment for a language model: it gives prompts, and takes replies.

    Make it with `gymnasium.make` and the id `echt_spitze.envs:EchtSpitzeText-v0`. Its `info` also
    has the names of the legal `moves`, and whether the last reply was `unreadable`.

    Args:
        players: The number of seats, from 1 to 4. The default is 1 for the reward "regret".
        sheet: A shipped sheet's name, a sheet file, a dict from `sheet_dict`, or a pool of sheets.
        opponent: Anything that `load_agent` takes.
        seat: Your seat. By default it is drawn anew for each game.
        reward: "win", "margin", "score", or "regret" for minus the exact regret of each move. That
            needs a solo game on sheets that the solver reaches.
        render_mode: "ansi" for text, "rgb_array" for an image, or "human" for a window.
        code: Your own classes, as `module:attribute`, that the opponent's checkpoint may import.

    Example:
        ```python
        import gymnasium

        env = gymnasium.make("echt_spitze.envs:EchtSpitzeText-v0", sheet="mini", reward="regret")
        prompt, info = env.reset(seed=0)
        prompt, reward, terminated, truncated, info = env.step("Answer: " + info["moves"][0])
        ```
    """

    def __init__(
        self,
        players: int | None = None,
        sheet: SheetLike | None = None,
        opponent: AgentLike = DEFAULT_OPPONENT,
        seat: int | None = None,
        reward: str | None = None,
        render_mode: str | None = None,
        code: AllowedCode = (),
    ) -> None:
        by_regret = (
            reward is not None and one_of("reward", reward, [*REWARDS, "regret"]) == "regret"
        )
        if by_regret:
            players, reward = 1 if players is None else players, None
        games = SeatedGames(
            1, players, sheet, opponent, seat, reward, render_mode=render_mode, code=code, version=1
        )
        self._solver = OptimalAgent(games.setup) if by_regret else None
        self._play_in(games, 0, Prompts(), Replies())

    def step(self, action: str | None) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Play the move that a reply ends with, and let the opponents move until it is your turn.

        Args:
            action: The reply, which `text.find_move` reads. An unreadable one ends the game, as if
                with the lowest possible result.

        Returns:
            The next prompt, your reward, whether the game is over, False, and `info`.
        """
        if not (moves := self._moves()):
            raise InputError("the game is over; call reset()")
        if (name := find_move(action, moves)) is None:
            reward = self._give_up()
            observation, info = self._look()
            return observation, reward, True, False, info | {"unreadable": True}
        before = self._core.games.states.copy()
        observation, reward, terminated, truncated, info = super().step(moves[name])
        if self._solver:
            regret = float(self._solver.shortfalls(before, np.array([moves[name]]))[0])
            reward = -regret if regret > _ROUNDING else 0.0
        return observation, reward, terminated, truncated, info

    def _give_up(self) -> float:
        """End the game, and return the penalty. Its regret is that of a final score of 0."""
        games, states = self._core, self._core.games.states
        at_stake = np.nanmax(self._solver.values(states)) if self._solver else None
        penalty = forfeit(games.setup.of(states[0]).rules, states[0], games.arena.reward)
        return penalty if at_stake is None else -float(at_stake)

    def _moves(self) -> dict[str, int]:
        state = self._core.started().states[0]
        return named_moves(self._core.setup.of(state), state, self._core.arena.seats[0])

    def _connect_spaces(self) -> None:
        self._core.connect(self.action_space, lambda: list(self._moves()))

    def _look(self, replaced: bool = False) -> tuple[str, dict[str, Any]]:
        info, state = super()._look()[1], self._core.games.states[0]
        setup, seat, moves = self._core.setup.of(state), info["seat"], self._moves()
        info |= {"moves": list(moves), "unreadable": False}
        return prompt(setup, view_of(setup, state, seat), seat, moves), info
