"""Version 0 of the PettingZoo environments. Its rules, observations and rewards never change.

`env` makes an AEC environment, and `parallel_env` makes a Parallel one. `raw_env` is the same as
`env`: the environment checks its actions and the order of calls itself, so it has no wrappers.
"""

from .aec import EchtSpitzeEnv
from .parallel import EchtSpitzeParallelEnv

env = raw_env = EchtSpitzeEnv
parallel_env = EchtSpitzeParallelEnv

__all__ = ["env", "parallel_env", "raw_env"]
