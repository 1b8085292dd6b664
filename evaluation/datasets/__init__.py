"""Write an agent's games as a Minari dataset for offline learning. Needs the extra `minari`."""

from .writing import write_dataset

__all__ = ["write_dataset"]
