"""Saves and restores the attributes that a user's subclass adds to one of our learners."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch

from ...formats.errors import InputError, warn
from .rollout import Rollout

_SEQUENCES: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, deque)}
_DICTS: dict[str, type] = {
    kind.__name__: kind for kind in (dict, OrderedDict, Counter, defaultdict)
}


class _Unsupported(Exception):
    """A checkpoint cannot hold the value that is this exception's argument."""


def store_attributes(learner: Any, names: Iterable[str], quiet: bool) -> dict[str, Any]:
    """Return the named attributes in a form that a checkpoint can hold.

    An attribute that has no such form is left out, with a warning unless `quiet` is true.
    """
    stored = {}
    for name in names:
        try:
            stored[name] = _store(getattr(learner, name), learner)
        except _Unsupported as error:
            value = error.args[0]
            if not (quiet or callable(value) or isinstance(value, Rollout)):
                warn(
                    f"{type(learner).__name__}.{name} holds a {type(value).__name__}, which cannot "
                    "be saved, so a resumed run would lack it. Use a list, a dict or an array, or "
                    "save it yourself in state_dict() and load_state_dict()"
                )
    return stored


def restore_attributes(learner: Any, stored: Mapping[str, Any]) -> None:
    """Give the learner the attributes that `store_attributes` returned."""
    for name, value in stored.items():
        try:
            setattr(learner, name, _restore(value, getattr(learner, name, None), learner))
        except _Unsupported:
            raise InputError(
                f"cannot restore {type(learner).__name__}.{name}, because a module or an optimiser "
                "is restored into an existing object. Create it in __init__, and resume again"
            ) from None


def _store(value: Any, learner: Any) -> tuple[str, Any]:
    """Return a tag that says how to restore the value, and the data to restore it from."""
    kind = type(value)
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        return "array" if isinstance(value, np.ndarray) else "scalar", np.asarray(value)
    if value is None or kind in (bool, int, float, str):
        return "plain", value
    if isinstance(value, torch.Tensor):
        return "tensor", value.detach()
    if isinstance(value, np.random.Generator):
        return "generator", value.bit_generator.state
    if value is learner.network:
        return "network", None
    if hasattr(kind, "state_dict") and hasattr(kind, "load_state_dict"):
        return "copy" if kind is type(learner.network) else "stateful", value.state_dict()
    if kind in _DICTS.values():
        return kind.__name__, [(_store(k, learner), _store(v, learner)) for k, v in value.items()]
    if kind in _SEQUENCES.values():
        items = [_store(item, learner) for item in value]
        return kind.__name__, (items, getattr(value, "maxlen", None))
    raise _Unsupported(value)


def _restore(stored: tuple[str, Any], current: Any, learner: Any) -> Any:
    """Return the stored value. `current` is what `__init__` put in its place, if anything.

    Modules, optimisers and parameters are filled in place, because other objects refer to them.
    """
    tag, data = stored
    if tag in _SEQUENCES:
        known = dict(enumerate(current)) if isinstance(current, list | tuple | deque) else {}
        items = [_restore(item, known.get(index), learner) for index, item in enumerate(data[0])]
        return deque(items, data[1]) if tag == "deque" else _SEQUENCES[tag](items)
    if tag in _DICTS:
        known = current if isinstance(current, dict) else {}
        pairs = ((_restore(key, None, learner), item) for key, item in data)
        values = {key: _restore(item, known.get(key), learner) for key, item in pairs}
        if tag == "defaultdict":
            return defaultdict(getattr(current, "default_factory", None), values)
        return _DICTS[tag](values)
    if tag == "generator":
        generator = current or np.random.Generator(getattr(np.random, data["bit_generator"])())
        generator.bit_generator.state = data
        return generator
    if tag == "network":
        return learner.network
    if tag == "copy" and (current is None or current is learner.network):
        current = learner.copy_network()
    if tag in ("copy", "stateful"):
        if current is None:
            raise _Unsupported(data)
        current.load_state_dict(data)
        return current
    if tag == "tensor" and isinstance(current, torch.Tensor):
        if isinstance(current, torch.nn.Parameter) or (current.requires_grad and current.is_leaf):
            current.detach().copy_(data)
            return current
        return data.to(current.device)
    return data[()] if tag == "scalar" else data
