"""Version 1 of the PettingZoo environment: version 0, but it observes the whole sheet.

So it can play a pool of sheets. Its rules, observations and rewards never change.
"""

from ..game.observations.parts import ALL_PARTS as OBSERVATION_PARTS
from .aec import EchtSpitzeEnv
from .parallel import EchtSpitzeParallelEnv


class EchtSpitzeV1Env(EchtSpitzeEnv):
    metadata = EchtSpitzeEnv.metadata | {"name": "echt_spitze_v1"}
    version = 1


class EchtSpitzeV1ParallelEnv(EchtSpitzeParallelEnv):
    metadata = EchtSpitzeV1Env.metadata
    version = 1


env = raw_env = EchtSpitzeV1Env
parallel_env = EchtSpitzeV1ParallelEnv

__all__ = ["OBSERVATION_PARTS", "env", "parallel_env", "raw_env"]
