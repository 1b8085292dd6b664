"""The kinds of values that can be saved, and their parts."""

import copyreg
import inspect
import io
import logging
import pickle
import random
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ....agents.base import Agent
from ....agents.contracts import Task
from ....networks.round_trip import loose_attributes
from ..rollout import Rollout

Node = tuple[str, Any, str | None]


def _by_name(*classes: type) -> dict[Any, Any]:
    return {cls.__name__: cls for cls in classes}


SEQUENCES = _by_name(list, tuple, set, frozenset, deque)
DICTS = _by_name(dict, OrderedDict, Counter, defaultdict)
FACTORIES = _by_name(int, float, list, set, dict)  # For a defaultdict that `__init__` did not make.
BIT_GENERATORS = _by_name(*np.random.BitGenerator.__subclasses__())
GENERATORS: dict[type, tuple[str, str]] = {  # The methods that get and set their states.
    random.Random: ("getstate", "setstate"),
    np.random.RandomState: ("get_state", "set_state"),
    torch.Generator: ("get_state", "set_state"),
}


def is_plain(value: Any) -> bool:
    is_number = isinstance(value, np.generic) and value.dtype.kind in "biuf"
    return is_number or value is None or type(value) in (bool, int, float, str, bytes)


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf"


def has_state_dict(value: Any) -> bool:
    return hasattr(type(value), "state_dict") and hasattr(type(value), "load_state_dict")


def needs_no_saving(value: Any) -> bool:
    kinds = Agent, Task, type, ModuleType, io.IOBase, logging.Logger
    return isinstance(value, kinds) or inspect.isroutine(value)


def is_simple_object(value: Any) -> bool:
    """Return whether an object is nothing but its attributes, as pickle would find."""
    if needs_no_saving(value) or has_state_dict(value) or isinstance(value, Rollout | Tensor):
        return False
    if type(value) is SimpleNamespace or (isinstance(value, tuple) and hasattr(value, "_make")):
        return True
    if not (hasattr(value, "__setstate__") or isinstance(value, dict | list | deque | set)):
        with suppress(TypeError, pickle.PicklingError):
            return value.__reduce_ex__(2)[:2] == (copyreg.__newobj__, (type(value),))  # type: ignore[attr-defined]
    return False


def is_opaque(value: Any) -> bool:
    """Return whether an object cannot be saved, but only checked for changes."""
    known = *DICTS.values(), *SEQUENCES.values(), *GENERATORS, np.random.Generator, Tensor
    can_save = is_array(value) or type(value) in known or has_state_dict(value)
    return not (can_save or needs_no_saving(value) or is_simple_object(value))


def parts_of(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the parts of a container, simple object or module, each with its place's suffix."""
    if type(value) in DICTS.values():
        yield from ((key_suffix(key, n), item) for n, (key, item) in enumerate(value.items()))
    elif type(value) in SEQUENCES.values():
        yield from ((f"[{index}]", item) for index, item in enumerate(value))
    elif isinstance(value, nn.Module):
        loose = loose_attributes(value).items()
        yield from ((f".{name}", part) for name, part in loose if _is_users(value, name, part))
    elif is_simple_object(value):
        state: Any = value._asdict() if hasattr(value, "_make") else object.__getstate__(value)
        for section in state if isinstance(state, tuple) else [state]:  # A pair, if it has slots.
            yield from ((f".{name}", part) for name, part in (section or {}).items())


def key_suffix(key: Any, index: int) -> str:
    return f"[{key!r}]" if type(key) in (int, str) else f".values[{index}]"


def assign(root: Any, dotted: str, value: Any) -> None:
    *path, name = dotted.split(".")
    setattr(reduce(getattr, path, root), name, value)


def modes_of(module: nn.Module) -> tuple[list[bool], list[bool]]:
    """Return which weights are trained, and which layers are in training mode."""
    return [w.requires_grad for w in module.parameters()], [m.training for m in module.modules()]


def set_modes(module: nn.Module, modes: tuple[list[bool], list[bool]]) -> None:
    for weights, is_trained in zip(module.parameters(), modes[0], strict=False):
        weights.requires_grad_(is_trained)
    for layer, is_training in zip(module.modules(), modes[1], strict=False):
        layer.training = is_training


def _is_users(module: nn.Module, dotted: str, value: Any) -> bool:
    """Return whether a loose attribute may hold a user's state, and not a library's own."""
    path, _, name = dotted.rpartition(".")
    package = type(module.get_submodule(path)).__module__.partition(".")[0]
    is_librarys = package == "echt_spitze" or (package == "torch" and name.startswith("_"))
    return not (is_librarys or needs_no_saving(value))
