"""This module identifies the code behind a name, and sends a notebook's code to workers."""

import base64
import pickle
import sys
from collections.abc import Iterable

import cloudpickle

from .code_hashes import module_hash, module_spec, object_hash
from .errors import InputError
from .users_code import find_code, given_objects, is_given_as_object


def code_hash(name: str) -> str:
    """Return a hash that changes when the user edits the code `module:attribute`.

    Code in a module is hashed by its source files, and is not imported. Code from a notebook or
    a script is hashed as an object. A module that cannot be found always gives the same hash.
    """
    module, _, attribute = name.partition(":")
    is_in_memory = is_given_as_object(name) or module == "__main__"
    has_file = module_spec(module) and hasattr(sys.modules.get(module), attribute.split(".")[0])
    return object_hash(find_code(name)) if is_in_memory and not has_file else module_hash(module)


def pack_code(names: Iterable[str]) -> str:
    """Return text that carries those of the named objects that a worker could not import.

    The text holds a pickle. Send it only to our own workers, and never store it.
    """
    in_memory = (name for name in names if is_given_as_object(name) or name.startswith("__main__:"))
    objects = {name: find_code(name) for name in in_memory}
    homes = {each.__module__ for each in objects.values()} & sys.modules.keys()
    without_file = [sys.modules[home] for home in homes if not module_spec(home)]
    for module in without_file:
        cloudpickle.register_pickle_by_value(module)
    try:
        return base64.b64encode(cloudpickle.dumps(objects)).decode() if objects else ""
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"cannot send {', '.join(objects)} to the workers: {error}. "
            "Make that object inside your class, or move the class into a module"
        ) from None
    finally:
        for module in without_file:
            cloudpickle.unregister_pickle_by_value(module)


def unpack_code(packed: str) -> None:
    """Make the objects from `pack_code` available in this process, under their names."""
    if packed:
        given_objects.update(pickle.loads(base64.b64decode(packed)))
