"""Call the kernels from a compiled JAX program.

On a CPU, XLA calls them directly, through the handler in `ffi.py`. From any other device, the
arrays travel to the host in a Python callback.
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
from .ffi import ADVANCE, OBSERVE, handle

_TARGET = "echt_spitze"
_VMAP = "broadcast_all"  # A batch makes one call, in which every array has the batch's axes.


class Host:
    """The sheets of one setup, and the JAX functions that play on them. Get it from `host_of`.

    The sheets stay outside JAX, because `cond` under `vmap` would copy them for every game.

    Attributes:
        advance: Maps a game, an action and a key's words to the results of `kernels.advance`.
        observe: Maps a game and a seat to the results of `kernels.observe`.
    """

    def __init__(self, setup: GameSetup, size: int, reward: int) -> None:
        self.setup, self.size, self._reward = setup, size, reward
        self._rules, self._blanks = setup.sheet_rules, printed(setup, size)
        game, turn = _vector(kernels.WORDS, np.int32), _vector(2, np.int32)
        mask, rewards = _vector(ACTIONS, np.bool_), _vector(setup.players, np.float32)
        self._results = {ADVANCE: [game, mask, rewards, turn], OBSERVE: [_vector(size, np.bool_)]}
        self.advance, self.observe = self._on_any_device(ADVANCE), self._on_any_device(OBSERVE)

    def __reduce__(self) -> tuple[Any, ...]:
        return host_of, (self.setup, self.size, self._reward)

    def directly(self, operation: int, *inputs: jax.Array) -> Any:
        _register()
        addresses = self._rules.ctypes.data, self._blanks.ctypes.data
        constants = np.array([operation, *addresses, *self._blanks.shape, self._reward], np.int64)
        call = jax.ffi.ffi_call(_TARGET, self._results[operation], vmap_method=_VMAP)
        return call(*inputs, constants=constants)

    def through_python(self, operation: int, *inputs: jax.Array) -> Any:
        callback = partial(self._callback, operation)
        return jax.pure_callback(callback, self._results[operation], *inputs, vmap_method=_VMAP)

    def _on_any_device(self, operation: int) -> Any:
        ways = {
            "cpu": partial(self.directly, operation),
            "default": partial(self.through_python, operation),
        }
        return jax.jit(lambda *inputs: jax.lax.platform_dependent(*inputs, **ways))

    def _callback(self, operation: int, *inputs: jax.Array) -> list[Any]:
        batch = inputs[0].shape[:-1]
        results = [np.empty(batch + each.shape, each.dtype) for each in self._results[operation]]
        rows = (each.reshape(-1, each.shape[-1]) for each in (*map(np.array, inputs), *results))
        arrays: list[Any] = [each.view(np.int8) if each.dtype == bool else each for each in rows]
        if operation == ADVANCE:
            kernels.advance(self._rules, self._reward, *arrays)
        else:
            kernels.observe(self._rules, self._blanks, *arrays)
        return results


@cache
def host_of(setup: GameSetup, size: int, reward: int) -> Host:
    """Return a host that is never freed, since compiled programs hold its sheets' addresses."""
    return Host(setup, size, reward)


def _vector(length: int, dtype: type) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct((length,), dtype)


@cache
def _register() -> Any:
    """Give XLA the handler, and return it so that the cache keeps its machine code alive."""
    handler = numba.cfunc("int64(int64)")(lambda frame: handle(frame))
    jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(handler.ctypes), platform="cpu")
    return handler
