"""Version 0 of the PettingZoo environment. Its rules, observations and rewards never change."""

from .aec import EchtSpitzeEnv

# The class checks actions and call order itself, so it needs none of PettingZoo's wrappers.
env = raw_env = EchtSpitzeEnv

__all__ = ["env", "raw_env"]
