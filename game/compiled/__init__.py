"""The setup of Numba. A *kernel* is a function compiled with one of these decorators.

Kernels are serial, release the GIL and check no bounds. They allocate no arrays, which lets them
run without the reference counting that would dominate their time: results go into arrays that the
caller passes, and scratch space is a `local` record. docs/architecture.md says how to write one.
"""

from .bits import count, lowest, mix, nth, spread
from .decorators import inline, kernel, spliced, vectorised
from .memory import copied, local, overlay

__all__ = [
    "copied",
    "count",
    "inline",
    "kernel",
    "local",
    "lowest",
    "mix",
    "nth",
    "overlay",
    "spliced",
    "spread",
    "vectorised",
]
