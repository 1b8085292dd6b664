"""Version 0 of the PettingZoo environment. Its rules, observations and rewards never change."""

from .aec import EchtSpitzeEnv
from .parallel import EchtSpitzeParallelEnv

# The classes check actions and call order themselves, so they need none of PettingZoo's wrappers.
env = raw_env = EchtSpitzeEnv
parallel_env = EchtSpitzeParallelEnv

__all__ = ["env", "parallel_env", "raw_env"]
