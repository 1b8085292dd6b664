"""Hash code and data as they are in memory.

Code that can be imported counts by its name and by the source of the user's files. Other code,
such as a notebook's, counts by its instructions and by all that it refers to.
"""

import copyreg
import dis
import inspect
import sys
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, reduce
from itertools import pairwise
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from pydantic import BaseModel

from .source_files import digest, is_library, is_users_file, module_hash

# Instructions that depend on the layout of the lines, or on the rest of a notebook's cell.
_LAYOUT = {"NOP", "RESUME", "EXTENDED_ARG", "PUSH_NULL", "PRECALL", "NOT_TAKEN"}
_HEAP_TYPE = 1 << 9  # The flag of a class that a `class` statement made.
_JUMPS = {*dis.hasjrel, *dis.hasjabs}


class Variable(NamedTuple):
    """A global of one of the user's modules, or an attribute of a class in one.

    Attributes:
        module: The module's name.
        path: The dotted name inside the module.
        value: What it holds.
        hash: The hash of the value.
        is_definition: Whether it holds the class or function that the file defines there.
    """

    module: str
    path: str
    value: Any
    hash: str
    is_definition: bool


class CodeHasher:
    """A hasher of values, which collects the user's code that it meets.

    A hash is the same in every process of one Python version. Comments and line numbers do not
    change it.

    Attributes:
        met: The user's classes and functions among all that was hashed.
    """

    def __init__(self) -> None:
        self.met: list[Any] = []
        self._hashes: dict[int, tuple[Any, str]] = {}  # Holding a value keeps its id in use.
        self._is_library, self._is_users_file = cache(is_library), cache(is_users_file)
        self._module_hash = cache(module_hash)

    def hash(self, value: Any) -> str:
        return digest(self._describe(value))

    def variables(self, code: Any) -> list[Variable]:
        """Return the variables in the user's modules that `code` can read, directly or not."""
        self.hash(code)
        found: dict[tuple[str, str], Variable] = {}
        for each in self.met:  # Hashing a variable adds the code in it to this list.
            is_own = self._is_in_file(each)
            for module, path, value in [
                *([(each.__module__, each.__qualname__, each)] if is_own else []),
                *self._read_by(each),
            ]:
                if (module, path) not in found:
                    found[module, path] = self.variable(module, path, value)
        return list(found.values())

    def variable(self, module: str, path: str, value: Any) -> Variable:
        """Hash a variable. A definition is hashed by its instructions."""
        inner = _unwrapped(value)
        home = getattr(inner, "__module__", None), getattr(inner, "__qualname__", None)
        if not (_is_code(inner) and home == (module, path)):
            return Variable(module, path, value, self.hash(value), False)
        self.hash(inner)
        if inspect.isclass(inner):
            body = [self._describe(inner.__bases__), sorted(_members(inner))]
        else:
            body = self._body(inner)
        return Variable(module, path, value, digest(body), True)

    def _read_by(self, code: Any) -> Iterator[tuple[str, str, Any]]:
        """Yield the module, path and value of each variable that a class or function reads."""
        if inspect.isclass(code):
            for name, member in _members(code).items() if self._is_in_file(code) else ():
                if not (issubclass(code, BaseModel) and name.startswith(("model_", "_"))):
                    yield code.__module__, f"{code.__qualname__}.{name}", member
            return
        home, used = code.__globals__.get("__name__", ""), _globals(code)
        if self._is_users_file(home):
            yield from ((home, name, value) for name, value in used.items())
        names = {name for each in _nested(code.__code__) for name in each.co_names}
        package = code.__globals__.get("__package__")
        imported = (sys.modules.get(full) for n in names for full in (n, f"{package}.{n}"))
        modules = [*used.values(), *imported]
        for index, module in enumerate(modules):
            if not isinstance(module, ModuleType) or any(module is m for m in modules[:index]):
                continue
            if self._is_users_file(module.__name__):
                for name in sorted(names & vars(module).keys()):
                    if not name.startswith("__"):
                        modules.append(value := vars(module)[name])
                        yield module.__name__, name, value

    def _is_in_file(self, code: Any) -> bool:
        module = str(code.__module__)
        return self._is_users_file(module) and _unwrapped(lookup(module, code.__qualname__)) is code

    def _describe(self, value: Any) -> object:
        """Turn a value into nested lists whose `repr` holds no memory address."""
        if value is None or type(value) in (bool, int, float, complex, str, bytes, range):
            return value
        if id(value) not in self._hashes:
            self._hashes[id(value)] = value, "a cycle, or nested too deeply"
            with suppress(RecursionError):
                self._hashes[id(value)] = value, digest(self._contents(value))
        return [self._hashes[id(value)][1]]

    def _contents(self, value: Any) -> object:
        if isinstance(value, ModuleType):
            return self._module(value.__name__)
        if _is_code(value):
            return self._code(value)
        if isinstance(value, CodeType):
            return self._instructions(value)
        if isinstance(value, set | frozenset):
            return sorted(map(self.hash, value))
        return [self._describe(part) for part in (type(value), *_parts(value))]

    def _module(self, name: str) -> object:
        return [name, self._module_hash(name) if self._is_users_file(name) else None]

    def _code(self, code: Any) -> object:
        module, is_class = str(code.__module__), inspect.isclass(code)
        if self._is_library(module) and not _is_from_exec(code):
            if "<" not in code.__qualname__:
                return [module, code.__qualname__]
            if not is_class:
                return [module, self._body(code)]
        else:
            self.met.append(code)
            if self._is_in_file(code):
                return [self._module(module), code.__qualname__]
        if not is_class:
            return [self._body(code), self._describe(_globals(code))]
        members = _members(code)
        if issubclass(code, BaseModel):
            fields = code.model_fields.items()
            members |= {name: (field.default, field.default_factory) for name, field in fields}
        return [code.__name__, self._describe(code.__bases__), self._describe(members)]

    def _body(self, function: FunctionType) -> list[object]:
        cells = []
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # A variable of the closure may have no value yet.
                cells.append(cell.cell_contents)
        parts = function.__code__, function.__defaults__, function.__kwdefaults__, cells
        return [*map(self._describe, parts)]

    def _instructions(self, code: CodeType) -> object:
        bytecode: Any = dis.Bytecode(code)
        listed: list[Any] = [*bytecode, None]
        kept = [
            each
            for each, following in pairwise(listed)
            if each.opname not in _LAYOUT and getattr(following, "argval", 0) != "__firstlineno__"
        ]
        offsets, described = [each.offset for each in kept], []
        for each in kept:
            argument = code.co_consts[each.arg] if each.opcode in dis.hasconst else each.argval
            argument = bisect_left(offsets, argument) if each.opcode in _JUMPS else argument
            described.append((each.opname.replace("METHOD", "ATTR"), self._describe(argument)))
        handlers = [[bisect_left(offsets, at) for at in e[:3]] for e in bytecode.exception_entries]
        return [code.co_varnames, code.co_argcount, described, handlers]


def object_hash(code: object) -> str:
    """Return a hash of a class or function, and of all that it refers to."""
    return CodeHasher().hash(code)


def lookup(module: str, path: str) -> Any:
    """Return what a loaded module holds under a dotted name, or None. Nothing is imported."""

    def inside(owner: Any, name: str) -> Any:
        return getattr(owner, "__dict__", {}).get(name)

    return reduce(inside, path.split("."), sys.modules.get(module))


def _is_code(value: Any) -> bool:
    return inspect.isclass(value) or inspect.isfunction(value)


def _is_from_exec(code: Any) -> bool:
    """Return whether a class was defined outside any module, which makes it seem built in."""
    is_pythons = not getattr(code, "__flags__", 0) & _HEAP_TYPE
    return code.__module__ == "builtins" and not (is_pythons or lookup("builtins", code.__name__))


def _unwrapped(value: Any) -> Any:
    return value.__func__ if isinstance(value, staticmethod | classmethod) else value


def _parts(value: Any) -> Any:
    """Return an instance's contents, or nothing if it cannot be pickled."""
    if isinstance(value, Mapping):
        return [*value.items(), getattr(value, "default_factory", None)]
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, PurePath):
        return [str(value)]
    if isinstance(value, property):
        return value.fget, value.fset
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    with suppress(Exception):  # A library's object may raise anything.
        if hasattr(type(value), "tolist"):
            return str(getattr(value, "dtype", "")), digest(value.tolist())
        if wrapped := getattr(value, "__wrapped__", None):
            return [wrapped]
        reducer = copyreg.dispatch_table.get(type(value))
        if isinstance(reduced := reducer(value) if reducer else value.__reduce_ex__(4), str):
            return getattr(value, "__module__", None), reduced
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]
    return []


def _members(cls: type) -> dict[str, Any]:
    return {
        name: member
        for name, member in vars(cls).items()
        if (inspect.isfunction(member) or not name.startswith(("__", "_abc_")))
        # From Python 3.14, a function holds the annotations, and it refers to line numbers.
        and not name.startswith("__annotate")
    }


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _globals(function: FunctionType) -> dict[str, Any]:
    instructions = (each for code in _nested(function.__code__) for each in dis.Bytecode(code))
    names = {each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    found = function.__globals__
    return {name: found[name] for name in sorted(names & found.keys()) if name[:2] != "__"}
