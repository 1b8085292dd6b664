"""Importing and calling a user's own code, which is named as `module:attribute`."""

import importlib
import inspect
import re
import sys
from collections.abc import Callable, Collection
from functools import partial, reduce
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from .errors import InputError, mark_as_users, warn


def names_code(name: str) -> bool:
    return re.fullmatch(r"[\w.]+:[\w.]+", name) is not None


def require_named(name: str, code: Collection[str], source: str) -> None:
    """A file may ask for code, but only the caller can allow it."""
    if names_code(name) and name not in code:
        raise InputError(
            f"{source} needs the code {name}. A file never imports code by itself: "
            f"if you trust it, add --code {name} (in Python, code=['{name}'])"
        )


def run_users_code(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a user's function. An error keeps its type and traceback, and is marked as theirs.

    `StopIteration` and `SystemExit` become `RuntimeError`s, or they could pass for a normal end.
    """
    try:
        try:
            return function(*arguments)
        except (StopIteration, SystemExit) as error:
            raise RuntimeError(f"{name} raised {type(error).__name__}") from error
    except Exception as error:
        mark_as_users(error, name)
        raise


def import_code(name: str) -> Callable[..., Any]:
    """Import `module:attribute`, to call it. The module is installed, or in the current folder."""
    module, _, attribute = name.partition(":")
    if not all(module.split(".")):
        raise InputError(f"cannot import {name}: {module} is not the full name of a module")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        imported = run_users_code(name, importlib.import_module, module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # their module was found, but imports one that is missing
        raise InputError(f"cannot import {name}: {_shadowing(module) or error}") from None
    try:
        found = reduce(getattr, attribute.split("."), imported)
    except AttributeError as error:
        raise InputError(f"cannot import {name}: {_shadowing(module) or error}") from None
    if shadowing := _shadowing(module):
        warn(f"{name}: {shadowing}")
    if not callable(found):
        raise InputError(f"{name} must be a class or a function, not {type(found).__name__}")
    return partial(_call, name, found)


def _shadowing(module: str) -> str:
    """Say so if the current folder has this module, but Python took another of the same name."""
    top = module.partition(".")[0]
    own = PathFinder.find_spec(top, [str(Path.cwd())])
    used = getattr(sys.modules.get(top), "__spec__", None)
    if not (own and used and used.origin):
        return ""
    path = Path(own.origin) if own.origin else Path(*module.split(".")).with_suffix(".py")
    if not path.exists() or path.resolve() == Path(used.origin).resolve():
        return ""
    return f"{path} is hidden by another module called '{top}' ({used.origin}); rename yours"


def _call(name: str, code: Callable[..., Any], *arguments: Any) -> Any:
    """Make a user's agent or algorithm. A wrong signature gets a message, not a traceback."""
    try:
        inspect.signature(code).bind(*arguments)
    except TypeError as error:
        raise InputError(
            f"cannot call {name}: {error}. An agent is made from (sheet, players, seed), "
            "an algorithm from (task), and a network from (observation_size, players)"
        ) from None
    except ValueError:  # compiled code may not show its signature
        pass
    return run_users_code(name, code, *arguments)
