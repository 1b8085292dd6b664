"""The types of the package's NumPy arrays and records."""

from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Numbers = NDArray[np.number]
Bools = NDArray[np.bool_]
Bits = NDArray[np.int8]  # Observations and masks, which hold only zeros and ones.
Records = NDArray[np.void]  # A structured array.


class _Field(NamedTuple):
    kind: type
    shape: tuple[int, ...]


class Struct:
    """The base of classes that declare the fields of a NumPy record.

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
    """Declare a field of a `Struct`: one number, or an array if a shape is given."""
    return _Field(kind, shape)
