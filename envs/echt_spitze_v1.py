"""Version 1 of the PettingZoo environments. Its rules, observations and rewards never change.

It is the same game as version 0, but its observations show the whole sheet, so it can play a pool
of sheets. `env` and `raw_env` make an AEC environment, and `parallel_env` makes a Parallel one.
"""

from ..game.observations.parts import ALL_PARTS as OBSERVATION_PARTS
from .aec import EchtSpitzeEnv
from .parallel import EchtSpitzeParallelEnv


class EchtSpitzeV1Env(EchtSpitzeEnv):
    """The AEC environment with version 1 observations, which show the whole sheet.

    It takes the arguments of `echt_spitze_v0.env`, and its `sheet` may also be a pool of sheets.

    Example:
        ```python
        from echt_spitze.envs import echt_spitze_v1

        env = echt_spitze_v1.env(players=2, sheet="mini@0-9")
        env.reset(seed=0, options={"sheet": 3})
        assert env.last()[4]["sheet"] == 3
        ```
    """

    metadata = EchtSpitzeEnv.metadata | {"name": "echt_spitze_v1"}
    version = 1


class EchtSpitzeV1ParallelEnv(EchtSpitzeParallelEnv):
    """The Parallel environment with version 1 observations, which show the whole sheet.

    It takes the arguments of `echt_spitze_v0.parallel_env`, and its `sheet` may also be a pool.

    Example:
        ```python
        from echt_spitze.envs import echt_spitze_v1

        env = echt_spitze_v1.parallel_env(players=2, sheet="mini@0-9")
        observations, infos = env.reset(seed=0)
        assert observations["player_0"]["observation"].shape == (2005,)
        ```
    """

    metadata = EchtSpitzeV1Env.metadata
    version = 1


env = raw_env = EchtSpitzeV1Env
parallel_env = EchtSpitzeV1ParallelEnv

__all__ = ["OBSERVATION_PARTS", "env", "parallel_env", "raw_env"]
