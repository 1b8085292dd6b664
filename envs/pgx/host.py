"""Call `kernels.advance` from a compiled JAX program.

On a CPU, XLA calls it directly, through the handler in `ffi.py`. From any other device, the arrays
travel to the host in a Python callback.
"""

from functools import cache, partial
from typing import Any

import jax
import numba
import numpy as np

from ...game.observations.printed import printed
from ...game.setup import GameSetup
from ...game.state import ACTIONS
from . import kernels
from .ffi import handle

_TARGET = "echt_spitze_advance"
_IN_ONE_CALL = "broadcast_all"  # How `vmap` treats the calls.


class Host:
    """The sheets of one setup, and the JAX function that plays on them. Get it from `host_of`.

    The sheets stay outside JAX, because `cond` under `vmap` would copy them for every game.

    Attributes:
        advance: `kernels.advance` for one game. It maps the game, an order and a key's words to
            the next game, its observation, mask, rewards and turn.
    """

    def __init__(self, setup: GameSetup, size: int, reward: int) -> None:
        self._rules, self._blanks, self._reward = setup.sheet_rules, printed(setup, size), reward
        self._results = [
            jax.ShapeDtypeStruct((kernels.WORDS,), np.int32),
            jax.ShapeDtypeStruct((size,), np.bool_),
            jax.ShapeDtypeStruct((ACTIONS,), np.bool_),
            jax.ShapeDtypeStruct((setup.players,), np.float32),
            jax.ShapeDtypeStruct((2,), np.int32),
        ]
        self.advance = jax.jit(
            partial(jax.lax.platform_dependent, cpu=self.directly, default=self.through_python)
        )

    def directly(self, *inputs: jax.Array) -> Any:
        _register()
        addresses = self._rules.ctypes.data, self._blanks.ctypes.data
        setup = np.array([*addresses, *self._blanks.shape, self._reward], np.int64)
        return jax.ffi.ffi_call(_TARGET, self._results, vmap_method=_IN_ONE_CALL)(
            *inputs, setup=setup
        )

    def through_python(self, *inputs: jax.Array) -> Any:
        return jax.pure_callback(self._callback, self._results, *inputs, vmap_method=_IN_ONE_CALL)

    def _callback(self, *inputs: jax.Array) -> list[Any]:
        results = [
            np.empty(inputs[0].shape[:-1] + each.shape, each.dtype) for each in self._results
        ]
        rows = (each.reshape(-1, each.shape[-1]) for each in (*map(np.array, inputs), *results))
        numbers = (each.view(np.int8) if each.dtype == bool else each for each in rows)
        kernels.advance(self._rules, self._blanks, self._reward, *numbers)
        return results


host_of = cache(Host)  # Compiled programs hold the addresses of its sheets, so none is ever freed.


@cache
def _register() -> Any:
    """Give XLA the handler, and return it so that the cache keeps its machine code alive."""
    handler = numba.cfunc("int64(int64)")(lambda frame: handle(frame))
    jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handler.ctypes), platform="cpu")
    return handler
