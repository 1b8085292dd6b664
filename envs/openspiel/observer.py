"""OpenSpiel's observations and information states, as strings and tensors."""

import numpy as np

from ...game.arrays import Bits
from .state import GameState


class Observer:
    """An observer whose tensor is the observation, plus the history with `perfect_recall`."""

    def __init__(self, state: GameState, perfect_recall: bool) -> None:
        self.perfect_recall = perfect_recall
        parts = self._parts(state, 0)
        ends = np.cumsum([part.size for part in parts.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        views = zip(parts.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: view.reshape(part.shape) for (name, part), view in views}

    def set_from(self, state: GameState, player: int) -> None:
        for name, part in self._parts(state, player).items():
            self.dict[name][...] = part

    def string_from(self, state: GameState, player: int) -> str:
        return state.history_for(player) if self.perfect_recall else state.text_for(player)

    def _parts(self, state: GameState, player: int) -> dict[str, Bits]:
        parts = {"observation": state.seen_by(player)}
        return parts | ({"memory": state.recalled_by(player).bits()} if self.perfect_recall else {})
