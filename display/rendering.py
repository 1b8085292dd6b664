"""The render modes of all environments.

Matplotlib and pygame are slow to import, so they are imported only when a mode needs them.
"""

from typing import Any

import gymnasium

from ..formats.errors import one_of
from ..game.setup import GameSetup
from ..game.state import State
from .drawing import svg
from .pictures import game_picture, sheet_picture
from .prompts import game_text
from .standing import view_of

RENDER_MODES = ["human", "rgb_array", "ansi"]
RENDER_FPS = 2


class Renderer:
    """Show a game as the player to move knows it, without rivals' secret marks.

    No window or canvas is held here, so an environment that renders can be copied.
    """

    def __init__(self, setup: GameSetup, mode: str | None) -> None:
        self.setup = setup
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)
        self._showing = self._dismissed = False

    def render(self, state: State) -> Any:
        """Return the game as text or as pixels, or show it in a window, as the mode says."""
        if self.mode is None:
            gymnasium.logger.warn("render() needs a render_mode")
            return None
        setup, view = self._seen_by_mover(state)
        if self.mode == "ansi":
            return f"{setup.sheet.name}\n\n{game_text(setup, view, int(view['seat']))}"
        if self._dismissed:
            return None
        from .painting import pixels

        frame = pixels(game_picture(setup, view))
        if self.mode == "rgb_array":
            return frame
        from . import window

        self._showing = window.show(frame, RENDER_FPS)
        self._dismissed = not self._showing
        return None

    def svg(self, state: State | None) -> str:
        """Return the picture that a notebook shows: the game, or a blank sheet for None."""
        if state is None:
            return svg(sheet_picture(self.setup.sheets[0]))
        return svg(game_picture(*self._seen_by_mover(state)))

    def close(self) -> None:
        if self._showing:
            from . import window

            window.close()
        self._showing = self._dismissed = False

    def _seen_by_mover(self, state: State) -> tuple[GameSetup, State]:
        """Return the setup of the state's own sheet, and the state without rivals' secret marks."""
        setup = self.setup.of(state)
        return setup, view_of(setup, state, int(state["seat"]))
