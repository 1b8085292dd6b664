"""Value networks, which estimate what a player's sheet is worth after a round's marks.

An *afterstate* is the position at the start of a round, plus one seat's marks of that round. Each
network exists twice: in PyTorch, where it is trained, and as a kernel, which the search plays with.
"""

from typing import Any, Protocol

from numba import types
from numba.extending import overload_method

from ...game.arrays import Floats, Ints
from ...game.compiled.decorators import OPTIONS
from ...game.compiled_sheets import Rules
from ...game.state import State


class ValueFunction(Protocol):
    """What the round search needs to value afterstates.

    An implementation is a `NamedTuple` of numbers and arrays, in a module of this folder. Its
    method is compiled into the search, so it must follow the rules for kernels.
    """

    @property
    def identity(self) -> int:
        """A random number that keeps this function's cached values apart from others."""

    def value_afterstates(
        self, rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats
    ) -> None:
        """Write each afterstate's value to `seat` into `out`. Each is a board of new marks."""


@overload_method(types.BaseNamedTuple, "value_afterstates", strict=False, jit_options=OPTIONS)
def _compile_method(
    self: Any, rules: Any, state: Any, seat: Any, afterstates: Any, out: Any
) -> Any:
    """Let kernels call `value_afterstates`. Numba picks the class's method as it compiles."""
    return self.instance_class.value_afterstates
