"""Restore a learner's attributes from their stored nodes."""

from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor

from ....agents.loading import from_weights
from ....formats.errors import InputError
from ....game.stored_states import restore_states
from ..rollout import Rollout
from . import values
from .origins import Origins
from .values import BIT_GENERATORS, DICTS, FACTORIES, GENERATORS, SEQUENCES, Node


def restore_attributes(origins: Origins, stored: Mapping[str, Node]) -> None:
    restorer = _Restorer(origins)
    for name, node in stored.items():
        try:
            values.assign(origins.learner, name, restorer.value(node, name))
        except (KeyError, AttributeError) as error:
            raise InputError(
                f"cannot restore {type(origins.learner).__name__}.{name}: __init__ no longer makes "
                f"what the run saved there ({error})"
            ) from None


class _Restorer:
    """In each method, `made` is the object from `__init__` to fill, or None to build a new one."""

    def __init__(self, origins: Origins) -> None:
        self.origins, self.learner, self.done = origins, origins.learner, origins.shared()

    def value(self, node: Node, place: str) -> Any:
        tag, data, origin = node
        made = self.origins.made.get(origin or "")
        if tag in ("plain", "bytes"):
            return bytes.fromhex(data) if tag == "bytes" else data
        if tag in DICTS:
            found = self._dict(tag, data, made, place)
        elif tag in SEQUENCES:
            found = self._sequence(tag, data, made, place)
        elif tag == "object":
            found = self._object(data, made, place)
        elif tag == "module":
            found = self._module(data, made, place)
        else:
            found = (
                self.origins.made[origin or ""] if tag == "made" else self._leaf(tag, data, made)
            )
        self.done[place] = found
        return found

    def _dict(self, tag: str, data: Any, made: Any, place: str) -> Any:
        if type(made) is not DICTS[tag]:
            made = defaultdict(FACTORIES.get(data[1])) if tag == "defaultdict" else DICTS[tag]()
        self.done[place] = made
        made.clear()
        for index, (key, item) in enumerate(data[0]):
            key = self.value(key, f"{place}.keys")
            made[key] = self.value(item, place + values.key_suffix(key, index))
        return made

    def _sequence(self, tag: str, data: Any, made: Any, place: str) -> Any:
        items = [self.value(item, f"{place}[{index}]") for index, item in enumerate(data[0])]
        if type(made) is not SEQUENCES[tag] or not hasattr(made, "clear"):
            return deque(items, data[1]) if tag == "deque" else SEQUENCES[tag](items)
        made.clear()
        (made.update if tag == "set" else made.extend)(items)
        return made

    def _object(self, data: Any, made: Any, place: str) -> Any:
        cls: Any = self.origins.classes[data[0]]
        parts = data[1].items()
        if hasattr(cls, "_make"):
            return cls._make(self.value(part, place + name) for name, part in parts)
        made = self.done[place] = cls.__new__(cls) if made is None else made
        getattr(made, "__dict__", {}).clear()
        for name, part in parts:  # A frozen dataclass has a `__setattr__` that refuses.
            object.__setattr__(made, name[1:], self.value(part, place + name))
        return made

    def _module(self, data: Any, made: Any, place: str) -> Any:
        made = self.done[place] = self.learner.copy_network() if made is None else made
        made.load_state_dict(data[0])
        values.set_modes(made, data[1])
        for name, part in data[2].items():
            values.assign(made, name[1:], self.value(part, place + name))
        return made

    def _leaf(self, tag: str, data: Any, made: Any) -> Any:
        learner = self.learner
        if tag == "alias":
            return self.done[data]
        if tag == "agent":
            weights = learner.network.weights()._replace(arrays=data)
            return from_weights(weights, "learner", learner.setup)
        if tag == "rollout":
            states = restore_states(learner.setup, data[0]).reshape(data[1]["actions"].shape)
            return Rollout(learner._collector.source, states=states, **data[1])
        if tag == "array":
            if made is None or made.shape != data.shape or not made.flags.writeable:
                return data
            made[...] = data
        elif tag == "tensor":
            if not isinstance(made, Tensor) or made.shape != data[0].shape:
                return data[0].to("cpu" if data[1] else learner.task.device)
            made.detach().copy_(data[0])
        elif tag == "generator":
            made = made or np.random.Generator(BIT_GENERATORS[data["bit_generator"]]())
            made.bit_generator.state = data
        elif tag == "random":
            made = made or self.origins.classes[data[0]]()
            getattr(made, GENERATORS[type(made)][1])(data[1])
        else:
            made.load_state_dict(data)
        return made
