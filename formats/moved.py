"""Keeps users' pickles loading after a class moves. A pickle names the module that it was in."""

import importlib
import sys
from types import ModuleType
from typing import Any


def moved(package: str, classes: dict[str, str]) -> None:
    """Forward each old `module.Class` of a package to a `module.Class` that is imported on use."""
    for old, new in classes.items():
        module, _, name = f"{package}.{old}".rpartition(".")
        forwarder = sys.modules.setdefault(module, _Forwarder(module))
        vars(forwarder).setdefault("_targets", {})[name] = new, package


class _Forwarder(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in self._targets:
            raise AttributeError(name)
        new, package = self._targets[name]
        module, _, attribute = new.rpartition(".")
        return getattr(importlib.import_module(f".{module}", package), attribute)
