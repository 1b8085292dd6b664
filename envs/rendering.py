"""The render modes, for every environment that has them."""

from typing import Any

import gymnasium

from .errors import one_of
from .setting import Setting
from .state import State
from .text import game_text

RENDER_MODES = ["ansi"]
RENDER_FPS = 2


class Renderer:
    def __init__(self, setting: Setting, mode: str | None) -> None:
        self.setting = setting
        self.mode = None if mode is None else one_of("render_mode", mode, RENDER_MODES)

    def render(self, state: State) -> Any:
        if self.mode is None:
            gymnasium.logger.warn("render() needs a render_mode")
            return None
        return game_text(self.setting, state)

    def close(self) -> None:
        pass
