"""Name, allow, import and call a user's own classes and functions.

Configs and checkpoints refer to such code by a name of the form `module:attribute`. A class or
function that the caller passes as an object gets such a name from `code_name`.
"""

import importlib
import inspect
import re
import sys
from collections.abc import Callable, Iterable
from functools import partial, reduce
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from .code_hashes import object_hash
from .errors import InputError, brief, mark_as_users, warn
from .source_files import is_users_file, module_files, module_hash

Code = str | Callable[..., Any]
AllowedCode = Code | Iterable[Code]  # The type of every `code=` argument.

# The objects that the caller has passed in this process, by name.
given_objects: dict[str, Callable[..., Any]] = {}
# The user's modules that `find_code` was the first to import, with their hashes at that time.
_imported_here: dict[str, str] = {}


def names_code(name: str) -> bool:
    """Return whether `name` has the form `module:attribute`."""
    return re.fullmatch(r"[\w.]+:[\w.]+", name) is not None


def code_name(code: Code) -> str:
    """Return the `module:attribute` name of a class or function, and allow it in this process.

    Text is returned unchanged, and is not allowed by this call. An object that cannot be found
    under its own name, such as a class made inside a function, gets a hash of its code at the end
    of its name. That keeps two classes from one factory function apart.
    """
    if isinstance(code, str):
        return code
    if not (inspect.isclass(code) or inspect.isfunction(code)):
        raise InputError(
            f"your code must be a class, a function or a name such as module:attribute, not "
            f"{brief(code)}. Pass the class itself, or a function that makes the object"
        )
    name = f"{code.__module__}:{code.__qualname__}"
    if _already_imported(name) is not code or not names_code(name):
        module = re.sub(r"[^\w.]", "_", str(code.__module__))
        attribute = re.sub(r"\W", "", code.__name__)
        name = f"{module}:{attribute}_{object_hash(code)[:10]}"
    given_objects[name] = code
    return name


def is_given_as_object(name: str) -> bool:
    return _given(name) is not None


def allowed_names(code: AllowedCode) -> tuple[str, ...]:
    """Return the names in a `code=` argument, which holds one or several names or objects."""
    is_several = isinstance(code, Iterable) and not isinstance(code, str)
    return tuple(map(code_name, code if is_several else [code]))  # type: ignore[arg-type]


def require_named(name: str, code: AllowedCode, source: str) -> None:
    """Refuse the code `name`, which the file `source` asks for, unless the caller allowed it."""
    if names_code(name) and name not in allowed_names(code) and not is_given_as_object(name):
        raise InputError(
            f"{source} needs the code {name}. A file never imports code by itself: "
            f"if you trust it, add --code {name} (in Python, code=['{name}'])"
        )


def run_users_code(name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a user's function. An error keeps its type and traceback, and is marked as the user's.

    `StopIteration` and `SystemExit` become a `RuntimeError`, so they cannot pass for a normal end.
    """
    try:
        try:
            return function(*args, **kwargs)
        except (StopIteration, SystemExit) as error:
            raise RuntimeError(f"{name} raised {type(error).__name__}") from error
    except Exception as error:
        mark_as_users(error, name)
        raise


def import_code(name: str) -> Callable[..., Any]:
    """Return a function that checks its arguments and then calls the code `name` with them."""
    return partial(_call, name, find_code(name))


def find_code(name: str) -> Callable[..., Any]:
    """Return the class or function `module:attribute` itself.

    The module must be installed or lie in the current folder, unless the caller passed the object.
    If a notebook has defined the name again since then, the newest definition is returned.
    """
    if given := _given(name):
        return _already_imported(name) or given
    module, _, attribute = name.partition(":")
    if not all(module.split(".")):
        raise InputError(f"cannot import {name}: {module} is not the full name of a module")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    before = set(sys.modules) if module not in sys.modules else None
    try:
        imported = run_users_code(name, importlib.import_module, module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise  # The user's module was found, but it imports another one that is missing.
        raise InputError(f"cannot import {name}: {_shadowing(module) or error}") from None
    if before is not None and is_users_file(module):
        _imported_here.update({m: module_hash(m) for m in module_files(module) if m not in before})
    try:
        found: Any = reduce(getattr, attribute.split("."), imported)
    except AttributeError as error:
        cause = _NOT_STORED if module == "__main__" else _shadowing(module) or error
        raise InputError(f"cannot import {name}: {cause}") from None
    if shadowing := _shadowing(module):
        warn(f"{name}: {shadowing}")
    if not callable(found):
        raise InputError(f"{name} must be a class or a function, not {type(found).__name__}")
    return found


def forget_edited_modules() -> None:
    """Unload the modules that `find_code` imported and that were edited since."""
    for module, imported in list(_imported_here.items()):
        if module_hash(module) != imported:
            del _imported_here[module]
            sys.modules.pop(module, None)


def _given(name: str) -> Callable[..., Any] | None:
    """Return the object that the caller passed under this name.

    A name that ends in 8 digits of a hash is from release 0.2.0, whose hashes cannot be made again.
    It means the newest object with the same name before its hash.
    """
    if name in given_objects or not (old := re.fullmatch(r"(.+_)[0-9a-f]{8}", name)):
        return given_objects.get(name)
    alike = [code for each, code in given_objects.items() if each[:-10] == old[1]]
    return alike[-1] if alike else None


_NOT_STORED = (
    "it was defined in a notebook or a script, which cannot be imported. "
    "Define it again in Python, and pass it as code=[...]"
)


def _already_imported(name: str) -> Any:
    module, _, attribute = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in attribute.split("."):
        found = getattr(found, part, None)
    return found if callable(found) else None


def _shadowing(module: str) -> str:
    """Return a message if Python took another module than the one in the current folder."""
    top = module.partition(".")[0]
    own = PathFinder.find_spec(top, [str(Path.cwd())])
    used = getattr(sys.modules.get(top), "__spec__", None)
    if not (own and used and used.origin):
        return ""
    path = Path(own.origin) if own.origin else Path(*module.split(".")).with_suffix(".py")
    if not path.exists() or path.resolve() == Path(used.origin).resolve():
        return ""
    return f"{path} is hidden by another module called '{top}' ({used.origin}); rename yours"


def _call(name: str, code: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Make a user's agent, algorithm or network. A wrong signature gives a one-line error."""
    try:
        inspect.signature(code).bind(*args, **kwargs)
    except TypeError as error:
        raise InputError(
            f"cannot call {name}: {error}. An agent is made from (sheet, players, seed), "
            "an algorithm from (task), and a network from (observation_size, players)"
        ) from None
    except ValueError:  # Compiled code may not show its signature.
        pass
    return run_users_code(name, code, *args, **kwargs)
