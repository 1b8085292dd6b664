"""Find and hash the source files of a user's modules and of this package, without importing."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path

_OUR_PACKAGE = __name__.partition(".")[0]
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")
# The parts of this package that can change a result. `_REPORT` only displays results.
_DECISIVE = ("formats", "game", "envs", "networks", "agents", "evaluation", "training")
_CODE = (".py", ".yaml")
_REPORT = "training/experiments/report/"


def digest(description: object) -> str:
    """Return the SHA-256 of a value's `repr`."""
    return hashlib.sha256(repr(description).encode()).hexdigest()


def module_spec(module: str) -> ModuleSpec | None:
    """Return where a new process would import `module` from."""
    top, *inner = module.split(".")
    if top in ("", "__main__"):
        return None
    installed = filter(None, (finder.find_spec(top, None) for finder in sys.meta_path))
    spec = next(installed, None) or PathFinder.find_spec(top, [str(Path.cwd())])
    for part in inner:
        folders = list(spec.submodule_search_locations or ()) if spec else []
        spec = PathFinder.find_spec(part, folders)
    return spec


def is_library(module: str) -> bool:
    """Return whether a module belongs to Python, to this package or to an installed library."""
    top = module.partition(".")[0]
    if top == _OUR_PACKAGE or top in sys.stdlib_module_names:
        return True
    loaded = getattr(sys.modules.get(module), "__file__", None)
    path = Path(loaded) if loaded else _source_file(module) or _source_file(top)
    return path is not None and any(part in _LIBRARY_FOLDERS for part in path.parts)


def is_users_file(module: str) -> bool:
    """Return whether a module is the user's own, and has a file."""
    return not is_library(module) and _source_file(module) is not None


def module_files(module: str) -> dict[str, Path]:
    """Return the file of a module and of each of the user's modules that it imports, by name."""
    files: dict[str, Path] = {}
    waiting = [module]
    for name in waiting:
        if name in files or not (name == module or is_users_file(name)):
            continue
        if path := _source_file(name):
            files[name] = path
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            waiting += _imports(path.read_bytes(), package)
    return files


def module_hash(module: str) -> str:
    """Return a hash of `module_files`. A module that cannot be found has a hash too."""
    return digest(sorted((name, _read(path)) for name, path in module_files(module).items()))


def package_hash() -> str:
    """Hash the files of this package that can change a run or its score."""
    root = Path(__file__).parents[1]
    paths = (path for part in _DECISIVE for path in (root / part).rglob("*"))
    files = {path.relative_to(root).as_posix(): path for path in paths if path.suffix in _CODE}
    return digest([(n, _read(files[n])) for n in sorted(files) if not n.startswith(_REPORT)])


@cache
def running_package_hash() -> str:
    """Return `package_hash` as first computed, which matches the running code."""
    return package_hash()


def _read(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")


def _source_file(module: str) -> Path | None:
    spec = module_spec(module)
    return Path(spec.origin) if spec and spec.origin and Path(spec.origin).is_file() else None


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Yield every name in the import statements of `source` that could be a module."""
    with suppress(SyntaxError, ValueError, ImportError):  # Importing the module reports these.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield (base := resolve_name("." * node.level + (node.module or ""), package))
                yield from (f"{base}.{alias.name}" for alias in node.names)
