"""Writes an agent's games as a Minari dataset for offline learning. It needs the extra `minari`."""

from .writing import write_dataset

__all__ = ["write_dataset"]
