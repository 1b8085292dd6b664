"""The Gymnasium spaces of prompts and replies."""

import string
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector.utils import read_from_shared_memory

from .spaces import MaskedSampling

MAX_PROMPT = 16_384  # Characters. A full sheet with four players takes less than half of them.


class Prompts(Text):
    """The space of prompts, which are ASCII."""

    def __init__(self) -> None:
        super().__init__(MAX_PROMPT, charset=string.printable)


class Replies(MaskedSampling, Text):
    """The space of all strings. Its `sample()` names a legal move while a game is under way."""

    def __init__(self) -> None:
        super().__init__(100, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def _sample_among(self, legal: Any) -> str:
        return f"Answer: {self.np_random.choice(legal)}" if legal else ""


class _SharedPrompts(Sequence[str]):
    """The prompts now in shared memory.

    `AsyncVectorEnv` reads that memory only once, expects a view, and returns deep copies of it. For
    a plain `Text` space it gets no view, so all its observations are strings of zeros.
    """

    def __init__(self, read: Callable[[], Any]) -> None:
        self._read = read

    def __len__(self) -> int:
        return len(self._read())

    def __getitem__(self, index: Any) -> Any:
        return self._read()[index]

    def __deepcopy__(self, _: Any) -> tuple[str, ...]:
        return self._read()


@read_from_shared_memory.register(Prompts)
def _shared_prompts(space: Prompts, shared_memory: Any, n: int = 1) -> Any:
    return _SharedPrompts(partial(read_from_shared_memory.dispatch(Text), space, shared_memory, n))
