"""Neural networks: policies, value networks, and their compiled parts."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .policy.cells import Cells
    from .policy.relational import Relational

__all__ = ["Cells", "Relational"]


def __getattr__(name: str) -> Any:
    """Import a public network on first use, so that agents that search start without PyTorch."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".policy.{name.lower()}", __name__), name)
