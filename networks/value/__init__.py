"""Value functions: what a sheet is worth after a round's marks.

An *afterstate* is the position at the start of a round, plus one seat's marks of that round.
"""

from typing import Any, Protocol

from numba import types
from numba.extending import overload_method

from ...game.arrays import Floats, Ints
from ...game.compiled.decorators import OPTIONS
from ...game.compiled_sheets import Rules
from ...game.state import State


class ValueFunction(Protocol):
    """A `NamedTuple` of numbers and arrays, in a module of this folder, with these members.

    Its method is compiled into the search, so it must be written as a kernel is.
    """

    @property
    def identity(self) -> int:
        """A random number, which keeps its cached values apart from other value functions'."""

    def value_afterstates(
        self, rules: Rules, state: State, seat: int, afterstates: Ints, out: Floats
    ) -> None:
        """Write the value to `seat` of each afterstate, given as the board of its new marks."""


@overload_method(types.BaseNamedTuple, "value_afterstates", strict=False, jit_options=OPTIONS)
def _compile_method(
    self: Any, rules: Any, state: Any, seat: Any, afterstates: Any, out: Any
) -> Any:
    """Lets a kernel call that method. Numba picks the class as it compiles."""
    return self.instance_class.value_afterstates
