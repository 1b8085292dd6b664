"""The render modes, for every environment that has them.

Matplotlib and pygame are slow to import, so they are imported only when a mode needs them.
"""

from typing import Any

import gymnasium

from ..formats.errors import one_of
from ..game.setup import GameSetup
from ..game.state import State
from .drawing import svg
from .pictures import game_picture, sheet_picture
from .text import game_text

RENDER_MODES = ["human", "rgb_array", "ansi"]
RENDER_FPS = 2


class Renderer:
    """It holds no window or canvas itself, so an environment that renders can be copied."""

    def __init__(self, setup: GameSetup, mode: str | None) -> None:
        self.setup = setup
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        self._showing = self._dismissed = False

    def render(self, state: State) -> Any:
        if self.mode is None:
            gymnasium.logger.warn("render() needs a render_mode")
            return None
        if self.mode == "ansi":
            return game_text(self.setup.of(state), state)
        if self._dismissed:
            return None
        from .painting import pixels

        frame = pixels(game_picture(self.setup.of(state), state))
        if self.mode == "rgb_array":
            return frame
        from . import window

        self._showing = window.show(frame, RENDER_FPS)
        self._dismissed = not self._showing
        return None

    def svg(self, state: State | None) -> str:
        """What a notebook shows, in any mode: the game, or before a reset the blank sheet."""
        if state is None:
            return svg(sheet_picture(self.setup.sheets[0]))
        return svg(game_picture(self.setup.of(state), state))

    def close(self) -> None:
        if self._showing:
            from . import window

            window.close()
        self._showing = self._dismissed = False
