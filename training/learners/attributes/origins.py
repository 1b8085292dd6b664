"""Record the objects that a subclass's `__init__` made."""

import inspect
import sys
from collections.abc import Collection
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import cloudpickle

from .values import GENERATORS, is_opaque, is_plain, parts_of


class Origins:
    """A learner's objects at the end of its `__init__`. The attributes in `skipped` are left out.

    Attributes:
        made: The objects by their places, such as `scale.total` or `past[0]`.
        classes: The classes whose objects a resume can build, by names without their modules.
    """

    def __init__(self, learner: Any, skipped: Collection[str]) -> None:
        self.learner, self._skipped = learner, skipped
        self.made: dict[str, Any] = {}
        self._places: dict[int, str | None] = dict.fromkeys(map(id, self.shared().values()))
        self._alive = self.shared()  # A freed object could pass its id on.
        for name, value in self.attributes().items():
            self._note(value, name)
        self._pickles = {place: _pickled(v) for place, v in self.made.items() if is_opaque(v)}
        modules = (sys.modules.get(cls.__module__) for cls in type(learner).__mro__)
        named = [each for module in modules for each in getattr(module, "__dict__", {}).values()]
        classes = SimpleNamespace, *GENERATORS, *filter(inspect.isclass, named)
        self.classes = {cls.__qualname__: cls for cls in (*classes, *map(type, self.made.values()))}

    def attributes(self) -> dict[str, Any]:
        """Return the learner's attributes to save, and its network's plain attributes."""
        of_network = {f"network{name}": part for name, part in parts_of(self.learner.network)}
        found = vars(self.learner) | of_network
        return {name: value for name, value in found.items() if name not in self._skipped}

    def shared(self) -> dict[str, Any]:
        """Return, by place, what the learner saves itself and an attribute may refer to."""
        learner, network = self.learner, self.learner.network
        own = {name: each for name, each in vars(learner).items() if name in self._skipped}
        parts = *network.named_modules(), *network.named_parameters(), *network.named_buffers()
        own |= {f"network.{name}": part for name, part in parts if name}
        own["task.settings"] = learner.task.settings
        return {f"self.{name}": each for name, each in own.items()} | {"self": learner}

    def of(self, value: Any) -> str | None:
        """Return the place where `__init__` made this very object, or None."""
        return self._places.get(id(value))

    def is_unchanged(self, origin: str) -> bool:
        """Return whether an object that cannot be saved is still as `__init__` made it."""
        before = self._pickles.get(origin)
        return before is not None and before == _pickled(self.made[origin])

    def _note(self, value: Any, place: str) -> None:
        if not is_plain(value) and id(value) not in self._places:
            self.made[place], self._places[id(value)] = value, place
            for suffix, part in parts_of(value):
                self._note(part, place + suffix)


def _pickled(value: Any) -> bytes | None:
    with suppress(Exception):  # Pickling runs the object's own code.
        return cloudpickle.dumps(value)
    return None
