"""Save and restore the attributes that a user's subclass adds to a learner.

A value is stored as a tag, its data and, if `__init__` made that very object, the place where it
did. Resuming runs `__init__` again and fills that object in place, so whatever refers to it still
does. It never imports or calls anything that the file names.
"""

import copyreg
import inspect
import io
import logging
import pickle
import random
import sys
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from types import ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np
import torch
from torch import Tensor, nn

from ...agents.base import Agent
from ...agents.contracts import Task
from ...agents.loading import from_weights
from ...formats.errors import InputError
from ...game.stored_states import restore_states, store_states
from ...networks.round_trip import loose_attributes
from .rollout import Rollout

Node = tuple[Any, ...]

_SEQUENCES: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, deque)}
_DICTS: dict[str, Any] = {kind.__name__: kind for kind in (dict, OrderedDict, Counter, defaultdict)}
_NEEDS_NO_SAVING = Agent, Task, type, ModuleType, io.IOBase, logging.Logger
_GENERATORS: dict[type, tuple[str, str]] = {  # The methods that get and set their states.
    random.Random: ("getstate", "setstate"),
    np.random.RandomState: ("get_state", "set_state"),
    torch.Generator: ("get_state", "set_state"),
}


class _Unsupported(Exception):
    """A checkpoint cannot hold a value. The arguments are its place and the value."""


class Attributes:
    """The attributes of a learner other than `ours`, as of the end of its `__init__`.

    With `quiet`, an attribute that cannot be saved is left to the user's own `state_dict`.

    Attributes:
        made: Every object that `__init__` made, by its place, such as `scale.total` or `past[0]`.
    """

    def __init__(self, learner: Any, ours: Collection[str], quiet: bool) -> None:
        self.learner, self.ours, self.quiet = learner, {*ours, *learner.not_saved}, quiet
        self.made: dict[str, Any] = {}
        self._places: dict[int, str] = {}
        self._seen = {id(value) for value in self._shared().values()}
        for name, value in self._added().items():
            self._note(value, name)
        self._pickles = {
            place: _pickled(each) for place, each in self.made.items() if _is_opaque(each)
        }
        modules = (sys.modules.get(cls.__module__) for cls in type(learner).__mro__)
        named = [each for module in modules for each in vars(module or SimpleNamespace()).values()]
        classes = [SimpleNamespace, *_GENERATORS, *filter(inspect.isclass, named)]
        self._classes = {_name(cls): cls for cls in (*classes, *map(type, self.made.values()))}

    def store(self) -> dict[str, Node]:
        stored, aliases = {}, {id(value): place for place, value in self._shared().items()}
        self._alive: list[Any] = []  # An object that was freed could pass its id on.
        for name, value in self._added().items():
            try:
                stored[name] = self._store(value, name, trial := dict(aliases))
                aliases = trial
            except _Unsupported as error:
                if not self.quiet:
                    place, found = error.args
                    raise InputError(
                        f"{type(self.learner).__name__}.{place} holds a {type(found).__name__}, "
                        "which cannot be saved, so a resumed run would lack it. Create it in "
                        "__init__ if it is a module, an agent or a function; or save it in "
                        f"state_dict() and load_state_dict(); or set not_saved = ({name!r},)"
                    ) from None
        self._alive = []
        return stored

    def restore(self, stored: Mapping[str, Node]) -> None:
        done = self._shared()
        for name, node in stored.items():
            try:
                setattr(self.learner, name, self._restore(node, name, done))
            except (KeyError, AttributeError) as error:
                raise InputError(
                    f"cannot restore {type(self.learner).__name__}.{name}: __init__ no longer "
                    f"makes what the run saved there ({error})"
                ) from None

    def _added(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self.learner).items() if name not in self.ours}

    def _shared(self) -> dict[str, Any]:
        """Return what the learner saves itself, and an attribute may refer to."""
        own = {name: each for name, each in vars(self.learner).items() if name in self.ours}
        network = self.learner.network
        parts = (*network.named_modules(), *network.named_parameters(), *network.named_buffers())
        own |= {f"network.{name}": part for name, part in parts if name}
        return {f"self.{name}": each for name, each in own.items()} | {"self": self.learner}

    def _note(self, value: Any, place: str) -> None:
        if not _is_plain(value) and id(value) not in self._seen:
            self._seen.add(id(value))
            self.made[place], self._places[id(value)] = value, place
            for suffix, part in _parts(value):
                self._note(part, place + suffix)

    def _store(self, value: Any, place: str, aliases: dict[int, str]) -> Node:
        if _is_plain(value):
            return (
                ("scalar", np.asarray(value)) if isinstance(value, np.generic) else ("plain", value)
            )
        if id(value) in aliases:
            return "alias", aliases[id(value)]
        aliases[id(value)] = place
        self._alive.append(value)
        kind, origin = type(value), self._places.get(id(value))
        parts = {
            suffix: self._store(part, place + suffix, aliases) for suffix, part in _parts(value)
        }
        if kind in _DICTS.values():
            keys = (self._store(key, f"{place}.keys[{n}]", aliases) for n, key in enumerate(value))
            if origin is None and getattr(value, "default_factory", None) not in (
                None,
                *_FACTORIES.values(),
            ):
                raise _Unsupported(place, value)
            factory = getattr(getattr(value, "default_factory", None), "__name__", None)
            return kind.__name__, list(zip(keys, parts.values(), strict=True)), origin, factory
        if kind in _SEQUENCES.values():
            return kind.__name__, (list(parts.values()), getattr(value, "maxlen", None)), origin
        return *self._store_object(value, place, origin, parts), origin

    def _store_object(
        self, value: Any, place: str, origin: str | None, parts: dict[str, Node]
    ) -> Node:
        kind = type(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return "array", np.asarray(value)
        if isinstance(value, Tensor) and (origin or not isinstance(value, nn.Parameter)):
            return "tensor", value.detach()
        if isinstance(value, np.random.Generator):
            return "generator", value.bit_generator.state
        if kind in _GENERATORS:
            return "random", (_name(kind), getattr(value, _GENERATORS[kind][0])())
        if isinstance(value, Rollout):
            arrays = {n: a for n, a in vars(value).items() if n != "states" and n[0] != "_"}
            return "rollout", (store_states(value.states), arrays)
        if isinstance(value, nn.Module) and (origin or kind is type(self.learner.network)):
            return "module", (value.state_dict(), modes_of(value), _loose_numbers(value))
        if _has_state_dict(value) and origin:
            return "stateful", value.state_dict()
        before = self._pickles.get(origin or "")
        if origin and (_needs_no_saving(value) or (before and before == _pickled(value))):
            return "made", None
        if self._is_past_self(value):
            return "agent", value.weights.arrays
        if _is_simple_object(value) and self._classes.get(_name(kind)) is kind:
            return "object", (_name(kind), parts)
        raise _Unsupported(place, value)

    def _is_past_self(self, value: Any) -> bool:
        """Return whether a value is what `Learner.agent` returns."""
        weights = isinstance(value, Agent) and value.name == "learner" and value.weights
        return bool(weights) and weights[:2] == self.learner.network.weights()[:2]  # type: ignore[index]

    def _restore(self, node: Node, place: str, done: dict[str, Any]) -> Any:
        """Return a stored value. `done` has the values that are restored so far, by place."""
        (tag, data), (origin, factory) = node[:2], (*node[2:], None, None)[:2]
        if tag in ("plain", "scalar"):
            return data[()] if tag == "scalar" else data
        if tag in ("alias", "network"):
            return done[data or "self.network"]
        made = self.made[origin] if origin else None
        if len(node) == 2 and tag not in (*_SEQUENCES, *_DICTS, "array"):  # It states no origin.
            made = self.made.get(place)
            made = made if tag != "tensor" or getattr(made, "requires_grad", False) else None
        if tag in _DICTS:
            factory = getattr(
                self.made.get(origin or place), "default_factory", _FACTORIES.get(factory)
            )
            new = defaultdict(factory) if tag == "defaultdict" else _DICTS[tag]()
            value = done[place] = new if made is None else made
            value.clear()
            for index, (key, item) in enumerate(data):
                key = self._restore(key, f"{place}.keys[{index}]", done)
                value[key] = self._restore(item, place + _suffix(key, index), done)
            return value
        if tag in _SEQUENCES:
            items = [self._restore(item, f"{place}[{n}]", done) for n, item in enumerate(data[0])]
            value = deque(items, data[1]) if tag == "deque" else _SEQUENCES[tag](items)
            if made is not None and tag != "tuple":
                made.clear()
                (made.update if tag == "set" else made.extend)(value)
                value = made
        elif tag == "object":
            value = self._restore_object(self._classes[data[0]], data[1], made, place, done)
        else:
            value = self._restore_leaf(tag, data, made)
        done[place] = value
        return value

    def _restore_object(
        self, cls: Any, parts: dict[str, Node], made: Any, place: str, done: dict[str, Any]
    ) -> Any:
        if issubclass(cls, tuple):
            return cls._make(
                self._restore(part, place + name, done) for name, part in parts.items()
            )
        value = done[place] = cls.__new__(cls) if made is None else made
        getattr(value, "__dict__", {}).clear()
        for name, part in parts.items():  # A frozen dataclass has a `__setattr__` that refuses.
            object.__setattr__(value, name[1:], self._restore(part, place + name, done))
        return value

    def _restore_leaf(self, tag: str, data: Any, made: Any) -> Any:
        learner = self.learner
        if tag == "made":
            return made
        if tag == "agent":
            return from_weights(
                learner.network.weights()._replace(arrays=data), "learner", learner.setup
            )
        if tag == "rollout":
            states = restore_states(learner.setup, data[0]).reshape(data[1]["actions"].shape)
            return Rollout(learner._collector.source, states=states, **data[1])
        if tag == "array":
            if made is None or made.shape != data.shape or not made.flags.writeable:
                return data
            made[...] = data
        elif tag == "tensor":
            if made is None or made.shape != data.shape:
                return data.to(learner.task.device)
            made.detach().copy_(data)
        elif tag == "generator":
            made = made or np.random.Generator(_BIT_GENERATORS[data["bit_generator"]]())
            made.bit_generator.state = data
        elif tag == "random":
            made = made or self._classes[data[0]]()
            getattr(made, _GENERATORS[type(made)][1])(data[1])
        elif tag == "module":
            made = learner.copy_network() if made is None else made
            made.load_state_dict(data[0])
            set_modes(made, data[1])
            for name, number in data[2].items():
                path, _, attribute = name.rpartition(".")
                moved = number.to(learner.task.device) if isinstance(number, Tensor) else number
                setattr(made.get_submodule(path), attribute, moved)
        else:
            made = learner.copy_network() if tag == "copy" and made is None else made
            made.load_state_dict(data)
        return made


_FACTORIES: dict[Any, Any] = {kind.__name__: kind for kind in (int, float, list, set, dict)}
_BIT_GENERATORS = {kind.__name__: kind for kind in np.random.BitGenerator.__subclasses__()}


def modes_of(module: nn.Module) -> tuple[list[bool], list[bool]]:
    """Return which weights are trained, and which layers are in training mode."""
    return [w.requires_grad for w in module.parameters()], [m.training for m in module.modules()]


def set_modes(module: nn.Module, modes: tuple[list[bool], list[bool]]) -> None:
    for weights, is_trained in zip(module.parameters(), modes[0], strict=True):
        weights.requires_grad_(is_trained)
    for layer, is_training in zip(module.modules(), modes[1], strict=False):
        layer.training = is_training


def _loose_numbers(module: nn.Module) -> dict[str, Any]:
    """Return the counters and running means that a module keeps outside its `state_dict`."""
    found = loose_attributes(module).items()
    return {
        name: value.detach() if isinstance(value, Tensor) else value
        for name, value in found
        if type(value) in (bool, int, float, Tensor, np.ndarray) or isinstance(value, np.number)
    }


def _parts(value: Any) -> Iterator[tuple[str, Any]]:
    """Yield what a container or a simple object holds, each with the end of its place."""
    if type(value) in _DICTS.values():
        yield from ((_suffix(key, n), item) for n, (key, item) in enumerate(value.items()))
    elif type(value) in _SEQUENCES.values():
        yield from ((f"[{index}]", item) for index, item in enumerate(value))
    elif _is_simple_object(value):
        state: Any = value._asdict() if hasattr(value, "_make") else object.__getstate__(value)
        for section in state if isinstance(state, tuple) else [state]:  # A pair, if it has slots.
            yield from ((f".{name}", part) for name, part in (section or {}).items())


def _suffix(key: Any, index: int) -> str:
    return f"[{key!r}]" if _is_plain(key) else f".values[{index}]"


def _name(cls: type) -> str:
    """Name a class without its module, which is `__main__` in a script and not once imported."""
    return cls.__qualname__


def _is_plain(value: Any) -> bool:
    is_number = isinstance(value, np.generic) and value.dtype.kind in "biuf"
    return is_number or value is None or type(value) in (bool, int, float, str)


def _has_state_dict(value: Any) -> bool:
    return hasattr(type(value), "state_dict") and hasattr(type(value), "load_state_dict")


def _needs_no_saving(value: Any) -> bool:
    return isinstance(value, _NEEDS_NO_SAVING) or inspect.isroutine(value)


def _is_simple_object(value: Any) -> bool:
    """Return whether an object is nothing but its attributes, as pickle would find."""
    if _needs_no_saving(value) or _has_state_dict(value) or isinstance(value, Rollout | Tensor):
        return False
    if type(value) is SimpleNamespace or (isinstance(value, tuple) and hasattr(value, "_make")):
        return True
    if not (hasattr(value, "__setstate__") or isinstance(value, dict | list | deque | set)):
        with suppress(TypeError, pickle.PicklingError):
            return value.__reduce_ex__(2)[:2] == (copyreg.__newobj__, (type(value),))  # type: ignore[attr-defined]
    return False


def _is_opaque(value: Any) -> bool:
    """Return whether we can only tell if an object has changed, and cannot save it."""
    known = (*_DICTS.values(), *_SEQUENCES.values(), *_GENERATORS, np.random.Generator, Tensor)
    is_array = isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
    is_known = is_array or type(value) in known or _has_state_dict(value)
    return not (is_known or _needs_no_saving(value) or _is_simple_object(value))


def _pickled(value: Any) -> bytes | None:
    with suppress(Exception):  # Pickling runs the object's own code.
        return cloudpickle.dumps(value)
    return None
