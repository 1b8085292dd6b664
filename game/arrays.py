"""Types for NumPy arrays and records. Each function's docstring gives the shapes."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Numbers = NDArray[np.number]
Bools = NDArray[np.bool_]
Bits = NDArray[np.int8]  # zeros and ones: observations and masks
Records = NDArray[np.void]  # a structured array


class _Field(NamedTuple):
    kind: type
    shape: tuple[int, ...]


class Struct:
    """A subclass describes a NumPy record: it gives the `dtype`, and the type of one element.

    Kernels read a field as `state.round`, and Python as `state["round"]`.
    """

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        fields = [(name, *kind) for name, kind in vars(cls).items() if isinstance(kind, _Field)]
        cls.dtype = np.dtype(fields, align=True)

    def __getitem__(self, name: str) -> Any: ...

    def __setitem__(self, name: str, value: Any) -> None: ...


def field(kind: type, *shape: int) -> Any:
    """Declare a field of a `Struct`: a number, or an array of this shape."""
    return _Field(kind, shape)
