"""Identify the code behind a `module:attribute` name, copy its source, and send it to workers."""

import inspect
import linecache
import pickle
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any, Self

import cloudpickle

from .code_hashes import CodeHasher, Variable, lookup
from .errors import InputError
from .source_files import (
    is_library,
    is_users_file,
    module_files,
    module_hash,
    module_spec,
    running_package_hash,
)
from .users_code import find_code, given_objects, is_given_as_object, names_code, run_users_code

_OURS = __name__.partition(".")[0] + "."
_MAX_VARIABLE = 16 << 20  # A larger variable is compared, but not sent.


class OtherCode(InputError):
    """A worker cannot get the code that the calling process has."""


def code_hashes(names: Iterable[str]) -> dict[str, str]:
    """Import the code with these names, and return its hashes.

    Each name has a hash of its module's source files, or of the object if it has no file. Each
    variable that the code reads from the user's modules has one under `module.variable`.
    """
    hashes = {}
    for name in sorted(set(names)):
        code, hasher = find_code(name), CodeHasher()
        hashes[name] = module_hash(_module_of(name)) if has_file(name) else hasher.hash(code)
        variables = (each for each in hasher.variables(code) if not each.is_definition)
        hashes |= {f"{each.module}.{each.path}": each.hash for each in variables}
    return hashes


def code_differences(stored: Mapping[str, str | None], now: Mapping[str, str | None]) -> list[str]:
    """Return a phrase for each difference between two results of `code_hashes`."""
    found = [f"it no longer uses {n}" for n in stored if names_code(n) and n not in now]
    found += [f"it now uses {n}" for n in now if names_code(n) and n not in stored]
    changed = [name for name in now if stored.get(name) not in (None, now[name])]
    found += [f"the code of {name} has changed" for name in changed if names_code(name)]
    return found or [f"the variable {name} has changed" for name in changed]


def has_file(name: str) -> bool:
    """Return whether a new process can import the code `name`, which must be loaded."""
    module, _, attribute = name.partition(":")
    return bool(module_spec(module)) and hasattr(sys.modules.get(module), attribute.split(".")[0])


def require_unpatched(cls: type | None) -> None:
    """Refuse a class whose inherited methods were monkey-patched, since workers lack the patch."""
    for base in cls.__mro__ if cls else ():
        for name, member in vars(base).items() if base.__module__.startswith(_OURS) else ():
            if inspect.isfunction(member) and not is_library(str(member.__module__)):
                raise InputError(
                    f"{base.__name__}.{name} was replaced in this process, and the workers would "
                    "run the original. Override it in a subclass"
                )


def source_copies(names: Iterable[str]) -> dict[str, bytes]:
    """Return the user's source files behind these names, by the paths that import them.

    A script, or a notebook's cell, goes under `__main__/`.
    """
    files, hasher = {}, CodeHasher()
    for name in names:
        hasher.variables(find_code(name))
    modules = {*map(_module_of, names), *(str(each.__module__) for each in hasher.met)}
    modules |= {m.rsplit(".", up)[0] for m in modules for up in range(m.count(".") + 1)}
    for root in filter(is_users_file, modules):
        for module, path in module_files(root).items():
            parts = module.split(".") if path.stem == "__init__" else module.split(".")[:-1]
            files["/".join([*parts, path.name])] = path.read_bytes()
    for function in filter(inspect.isfunction, hasher.met):
        is_main = function.__globals__.get("__name__") == "__main__"
        if is_main and (lines := linecache.getlines(origin := function.__code__.co_filename)):
            stem = re.sub(r"[^\w-]", "", Path(origin).stem)
            files[f"__main__/{stem}.py"] = "".join(lines).encode()
    return files


@dataclass(frozen=True, eq=False)
class CodeSnapshot:
    """The code that a job needs, as it is in the calling process.

    It holds pickles, so send it only to our own workers, and never store it.

    Attributes:
        names: The user's code, as `module:attribute`.
        objects: A pickle of the code given as objects, such as a notebook's classes.
        modules: The hash of each module that the workers import.
        variables: What the code reads from those modules. Each value is a pickle, or None.
        package: The hash of our own source.
    """

    names: tuple[str, ...]
    objects: bytes
    modules: tuple[tuple[str, str], ...]
    variables: tuple[Variable, ...]
    package: str

    @classmethod
    def of(cls, names: Iterable[str]) -> Self:
        names, variables = tuple(names), {}
        for name in names:
            for each in CodeHasher().variables(find_code(name)):
                # An import hook, such as pytest's, may compile a file differently from a worker.
                loader = getattr(sys.modules.get(each.module), "__loader__", None)
                if type(loader) is SourceFileLoader or not each.is_definition:
                    variables[each.module, each.path] = each._replace(value=_sent(each))
        modules = sorted({*map(_module_of, names), *(module for module, _ in variables)})
        hashes = tuple((module, module_hash(module)) for module in modules)
        return cls(
            names, _pickled(names), hashes, tuple(variables.values()), running_package_hash()
        )

    def install(self) -> None:
        """Make this process run the same code, or raise `OtherCode`."""
        if running_package_hash() != self.package:
            raise OtherCode(
                "a worker has other source of echt-spitze than this process. Install the same "
                "everywhere, and start Python again after you edit it"
            )
        _install(self.names, self.objects, self.modules, self.variables)


@cache  # A process keeps its modules, and a job may change their variables.
def _install(
    names: tuple[str, ...],
    objects: bytes,
    modules: tuple[tuple[str, str], ...],
    variables: tuple[Variable, ...],
) -> None:
    for module, expected in modules:
        if module_hash(module) != expected:
            raise OtherCode(
                f"the module {module} was edited after the work started, or a worker cannot find "
                "the same copy of it"
            )
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    for module in {each.module for each in variables}:
        run_users_code(module, import_module, module)
    try:
        given_objects.update(pickle.loads(objects))
    except AttributeError as error:
        raise OtherCode(f"a worker cannot import {', '.join(names)}: {error}") from None

    def differing() -> list[Variable]:
        hasher = CodeHasher()
        here = (hasher.variable(m, path, lookup(m, path)) for m, path, *_ in variables)
        return [each for each, own in zip(variables, here, strict=True) if each.hash != own.hash]

    replaced = set()
    for each in differing():
        owner, _, name = each.path.rpartition(".")
        with suppress(AttributeError, TypeError):  # What cannot be set is refused below.
            value = pickle.loads(each.value)
            setattr(lookup(each.module, owner) if owner else sys.modules[each.module], name, value)
            replaced.add(each)
    for each in differing():
        if each not in replaced:
            raise OtherCode(
                f"{each.module}.{each.path} is not what a new import of {each.module} gives, and "
                "cannot be sent to the workers. If you edited the file, import it again"
            )


def _module_of(name: str) -> str:
    return name.partition(":")[0]


def _sent(variable: Variable) -> bytes | None:
    if not variable.is_definition:
        with suppress(Exception):  # A library's object may raise anything.
            data: bytes = cloudpickle.dumps(variable.value)
            return data if len(data) <= _MAX_VARIABLE else None
    return None


def _pickled(names: Iterable[str]) -> bytes:
    in_memory = (name for name in names if is_given_as_object(name) or name.startswith("__main__:"))
    objects: dict[str, Any] = {name: find_code(name) for name in in_memory}
    homes = {each.__module__ for each in objects.values()} & sys.modules.keys()
    without_file = [sys.modules[home] for home in homes if not module_spec(home)]
    for module in without_file:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(objects)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"cannot send {', '.join(objects)} to the workers: {error}. "
            "Make that object inside your class, or move the class into a module"
        ) from None
    finally:
        for module in without_file:
            cloudpickle.unregister_pickle_by_value(module)
