"""This module hashes a user's code, to show whether it has changed since a result was stored.

A module with a file is hashed by its source. A class from a notebook has no file, so it is hashed
by its bytecode and by the values that it refers to.
"""

import ast
import dis
import hashlib
import inspect
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from pydantic import BaseModel

_OUR_PACKAGE = __name__.partition(".")[0]
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")


def module_spec(module: str) -> ModuleSpec | None:
    """Return where a new process would import `module` from, without importing anything."""
    top, *inner = module.split(".")
    if top in ("", "__main__"):
        return None
    installed = filter(None, (finder.find_spec(top, None) for finder in sys.meta_path))
    spec = next(installed, None) or PathFinder.find_spec(top, [str(Path.cwd())])
    for part in inner:
        folders = list(spec.submodule_search_locations or ()) if spec else []
        spec = PathFinder.find_spec(part, folders)
    return spec


def module_hash(module: str) -> str:
    """Return a hash of a module's source, and of the user's own modules that it imports."""
    sources: dict[str, bytes] = {}
    waiting = [module]
    for name in waiting:
        path = _source_file(name)
        if path and name not in sources and (name == module or _is_users_own(name)):
            sources[name] = path.read_bytes().replace(b"\r\n", b"\n")
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            waiting += _imports(sources[name], package)
    return _hash(sorted(sources.items()))


def object_hash(code: object) -> str:
    """Return a hash of a class or function, and of the user's code and data that it refers to.

    The hash is the same in every process of one Python version. Comments and line numbers do not
    change it.
    """
    return _hash(_Describer(getattr(code, "__module__", "")).describe(code))


def _hash(description: object) -> str:
    return hashlib.sha256(repr(description).encode()).hexdigest()


def _source_file(module: str) -> Path | None:
    spec = module_spec(module)
    return Path(spec.origin) if spec and spec.origin and Path(spec.origin).is_file() else None


def _is_users_own(module: str) -> bool:
    """Return whether a module has a file that belongs neither to Python nor to a library."""
    top = module.partition(".")[0]
    if top == _OUR_PACKAGE or top in sys.stdlib_module_names:
        return False
    path = _source_file(module)
    return path is not None and not any(part in _LIBRARY_FOLDERS for part in path.parts)


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Yield every name in the import statements of `source` that could be a module."""
    with suppress(SyntaxError, ValueError, ImportError):  # Importing the module reports these.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield (base := resolve_name("." * node.level + (node.module or ""), package))
                yield from (f"{base}.{alias.name}" for alias in node.names)


class _Describer:
    """This class turns code and data into nested lists whose `repr` holds no memory addresses."""

    def __init__(self, home: str) -> None:
        self.homes = {home, "__main__"}  # Code from other modules is described by its name.
        self.seen: dict[int, object] = {}

    def describe(self, value: Any) -> object:
        if value is None or isinstance(value, bool | int | float | complex | str | bytes | range):
            return value
        if isinstance(value, Path):
            return str(value)
        if isinstance(value, tuple):
            return [self.describe(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(self.describe(item)) for item in value)
        if id(value) in self.seen:
            return "seen before"
        self.seen[id(value)] = value  # Holding the value stops Python from reusing its id.
        return self._contents(value)

    def _contents(self, value: Any) -> object:
        if isinstance(value, ModuleType):
            return _module(value.__name__)
        if inspect.isclass(value) or inspect.isfunction(value):
            if value.__module__ not in self.homes:
                wrapped = getattr(value, "__wrapped__", None)
                return [_module(str(value.__module__)), value.__qualname__, self.describe(wrapped)]
            return self._class(value) if inspect.isclass(value) else self._function(value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, self.describe(value.co_consts)]
        return [self.describe(type(value)), self.describe(tuple(self._parts(value)))]

    def _parts(self, value: Any) -> Any:
        """Return what an instance holds. Of a library's other objects, only the type counts."""
        if isinstance(value, Mapping):
            return value.items()
        if isinstance(value, list):
            return value
        if isinstance(value, partial):
            return value.func, value.args, value.keywords
        if isinstance(value, property):
            return value.fget, value.fset
        if hasattr(type(value), "tolist"):
            return [value.tolist()]
        if type(value).__module__ in self.homes or isinstance(value, Namespace | SimpleNamespace):
            return getattr(value, "__dict__", {}).items()
        return [getattr(value, "__wrapped__", None) or getattr(value, "func", None)]

    def _class(self, cls: type) -> object:
        members = {
            name: member
            for name, member in vars(cls).items()
            if (inspect.isfunction(member) or not name.startswith("__"))
            # From Python 3.14, a function holds the annotations, and it refers to line numbers.
            and not name.startswith("__annotate")
        }
        if issubclass(cls, BaseModel):
            fields = cls.model_fields.items()
            members |= {name: (field.default, field.default_factory) for name, field in fields}
        return [cls.__name__, self.describe(cls.__bases__), self.describe(members)]

    def _function(self, function: FunctionType) -> object:
        names = sorted(set(_global_names(function.__code__)) & function.__globals__.keys())
        used = [function.__globals__[name] for name in names]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # A variable of the closure may have no value yet.
                used.append(cell.cell_contents)
        defaults = function.__defaults__, function.__kwdefaults__
        return self.describe((function.__code__, defaults, used))


def _module(name: str) -> object:
    return module_hash(name) if _is_users_own(name) else name.partition(".")[0]


def _global_names(code: CodeType) -> Iterator[str]:
    """Yield the names of the global variables that `code` and the functions inside it read."""
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
