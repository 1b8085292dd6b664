"""The game with Pgx's API, for `jit`, `vmap` and `scan`. It needs the extra `jax`."""

from .env import EchtSpitze, State

make = EchtSpitze

__all__ = ["EchtSpitze", "State", "make"]
