"""The game with Pgx's API, for `jit`, `vmap` and `scan`. Needs the extra `jax`."""

from .env import EchtSpitze
from .sampling import act_randomly
from .state import State

make = EchtSpitze

__all__ = ["State", "act_randomly", "make"]
