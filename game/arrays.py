"""This module names the types of NumPy arrays and records that the package uses."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Numbers = NDArray[np.number]
Bools = NDArray[np.bool_]
Bits = NDArray[np.int8]  # Observations and masks have this type, and hold only zeros and ones.
Records = NDArray[np.void]  # A structured array has this type.


class _Field(NamedTuple):
    kind: type
    shape: tuple[int, ...]


class Struct:
    """A subclass of `Struct` declares the fields of a NumPy record.

    The subclass provides the record's `dtype`, and serves as the type annotation for one record.
    Compiled functions (kernels) read a field as `state.round`, and Python reads it as
    `state["round"]`.
    """

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        fields = [(name, *kind) for name, kind in vars(cls).items() if isinstance(kind, _Field)]
        cls.dtype = np.dtype(fields, align=True)

    def __getitem__(self, name: str) -> Any: ...

    def __setitem__(self, name: str, value: Any) -> None: ...


def field(kind: type, *shape: int) -> Any:
    """Declare a field of a `Struct`. It holds one number, or an array if a shape is given."""
    return _Field(kind, shape)
