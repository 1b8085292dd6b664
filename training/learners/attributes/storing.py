"""Turn a learner's attributes into nodes."""

from collections.abc import Collection
from typing import Any

import numpy as np
from torch import Tensor, nn

from ....agents.base import Agent
from ....formats.errors import InputError
from ....game.stored_states import store_states
from ..rollout import Rollout
from . import values
from .origins import Origins
from .values import DICTS, FACTORIES, GENERATORS, SEQUENCES, Node


class _Unsupported(Exception):
    """A value that a checkpoint cannot hold. The arguments are its place and the value."""


def store_attributes(origins: Origins, excused: Collection[str]) -> dict[str, Node]:
    """Return a node for each attribute. Refuse one that cannot be saved, unless `excused`."""
    stored, seen = {}, {id(value): (place, value) for place, value in origins.shared().items()}
    for name, value in origins.attributes().items():
        storer = _Storer(origins, dict(seen))
        try:
            stored[name], seen = storer.node(value, name), storer.seen
        except _Unsupported as error:
            if name not in excused and "." not in name:  # A network may cache anything.
                place, found = error.args
                raise InputError(
                    f"{type(origins.learner).__name__}.{place} holds a {type(found).__name__}, "
                    "which cannot be saved, so a resumed run would lack it. Create it in __init__ "
                    "if it is a module, an agent or a function; or save it in state_dict() and "
                    f"load_state_dict(); or set not_saved = ({name!r},)"
                ) from None
    return stored


class _Storer:
    """`seen` has the place of each object already stored, and keeps the object alive."""

    def __init__(self, origins: Origins, seen: dict[int, tuple[str, Any]]) -> None:
        self.origins, self.network, self.seen = origins, origins.learner.network, seen

    def node(self, value: Any, place: str) -> Node:
        if values.is_plain(value):
            return ("bytes", value.hex(), None) if type(value) is bytes else ("plain", value, None)
        if id(value) in self.seen:
            return "alias", self.seen[id(value)][0], None
        self.seen[id(value)], origin = (place, value), self.origins.of(value)
        parts = {end: self.node(part, place + end) for end, part in values.parts_of(value)}
        return *self._tag_and_data(value, place, origin, parts), origin

    def _tag_and_data(
        self, value: Any, place: str, origin: str | None, parts: dict[str, Node]
    ) -> tuple[str, Any]:
        kind, factory = type(value), getattr(value, "default_factory", None)
        if kind in DICTS.values() and (origin or factory in (None, *FACTORIES.values())):
            # A key is restored before its value, so it must not be an alias of a part of that.
            keys = (_Storer(self.origins, {}).node(key, f"{place}.keys") for key in value)
            pairs = [*zip(keys, parts.values(), strict=True)]
            return kind.__name__, (pairs, getattr(factory, "__name__", None))
        if kind in SEQUENCES.values():
            return kind.__name__, ([*parts.values()], getattr(value, "maxlen", None))
        if values.is_array(value):
            return "array", np.asarray(value)
        if isinstance(value, Tensor) and (origin or not isinstance(value, nn.Parameter)):
            return "tensor", (value.detach(), value.is_cpu)
        if isinstance(value, np.random.Generator):
            return "generator", value.bit_generator.state
        if kind in GENERATORS:
            return "random", (kind.__qualname__, getattr(value, GENERATORS[kind][0])())
        if isinstance(value, Rollout):
            arrays = {n: a for n, a in vars(value).items() if n != "states" and n[0] != "_"}
            return "rollout", (store_states(value.states), arrays)
        if isinstance(value, nn.Module) and (origin or kind is type(self.network)):
            return "module", (value.state_dict(), values.modes_of(value), parts)
        if origin and values.has_state_dict(value):
            return "stateful", value.state_dict()
        if origin and (values.needs_no_saving(value) or self.origins.is_unchanged(origin)):
            return "made", None
        if isinstance(value, Agent) and value.name == "learner" and value.weights:
            return "agent", value.weights.arrays
        if values.is_simple_object(value) and self.origins.classes.get(kind.__qualname__) is kind:
            return "object", (kind.__qualname__, parts)
        raise _Unsupported(place, value)
