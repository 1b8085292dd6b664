"""Saves and restores the attributes that a user's subclass adds to one of our learners."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch

from ....formats.errors import warn
from .rollout import Rollout

_CONTAINERS: dict[str, type] = {"list": list, "tuple": tuple}


class _Unsupported(Exception):
    """A checkpoint cannot hold the value that is this exception's argument."""


def store_attributes(owner: object, names: Iterable[str], quiet: bool) -> dict[str, Any]:
    """Return the named attributes in a form that a checkpoint can hold.

    An attribute that has no such form is left out, with a warning unless `quiet` is true.
    """
    stored = {}
    for name in names:
        try:
            stored[name] = _store(getattr(owner, name))
        except _Unsupported as error:
            value = error.args[0]
            if not (quiet or callable(value) or isinstance(value, Rollout)):
                warn(
                    f"{type(owner).__name__}.{name} holds a {type(value).__name__}, which cannot "
                    "be saved, so a resumed run would lack it. Use a list, a dict or an array, or "
                    "save it yourself in state_dict() and load_state_dict()"
                )
    return stored


def restore_attributes(owner: object, stored: Mapping[str, Any]) -> None:
    """Give `owner` the attributes that `store_attributes` returned."""
    for name, value in stored.items():
        setattr(owner, name, _restore(value, getattr(owner, name, None), name))


def _store(value: Any) -> tuple[str, Any]:
    """Return a tag that says how to restore the value, and the data to restore it from."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return "array" if isinstance(value, np.ndarray) else "scalar", np.asarray(value)
    if value is None or type(value) in (bool, int, float, str):
        return "plain", value
    if isinstance(value, torch.Tensor):
        return "tensor", value.detach()
    if isinstance(value, np.random.Generator):
        return "generator", value.bit_generator.state
    if hasattr(value, "state_dict") and hasattr(value, "load_state_dict"):
        return "stateful", value.state_dict()
    if type(value) is dict:
        return "dict", [(_store(key), _store(item)) for key, item in value.items()]
    if type(value) in _CONTAINERS.values():
        return type(value).__name__, [_store(item) for item in value]
    raise _Unsupported(value)


def _restore(stored: tuple[str, Any], current: Any, name: str) -> Any:
    """Return the stored value. `current` is what `__init__` put in its place, if anything.

    Modules, optimisers and trainable tensors are filled in place, as other objects refer to them.
    """
    tag, data = stored
    if tag in _CONTAINERS:
        known = dict(enumerate(current)) if isinstance(current, list | tuple) else {}
        return _CONTAINERS[tag](_restore(item, known.get(i), name) for i, item in enumerate(data))
    if tag == "dict":
        known = current if isinstance(current, dict) else {}
        items = {_restore(key, None, name): item for key, item in data}
        return {key: _restore(item, known.get(key), name) for key, item in items.items()}
    if tag == "generator":
        kind = getattr(np.random, data["bit_generator"])
        generator = np.random.Generator(kind()) if current is None else current
        generator.bit_generator.state = data
        return generator
    if tag == "stateful":
        if current is None:
            raise ValueError(f"the attribute {name} must be made in __init__ to be restored")
        current.load_state_dict(data)
        return current
    if tag == "tensor" and isinstance(current, torch.Tensor):
        if current.requires_grad and current.is_leaf:
            current.detach().copy_(data)
            return current
        return data.to(current.device)
    return data[()] if tag == "scalar" else data
