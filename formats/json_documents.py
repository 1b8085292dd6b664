"""Read JSON into a `Document`, with the limits and errors of a YAML file."""

import json
from typing import Any

from .documents import MAX_DEPTH, MAX_VALUES, Document
from .errors import InputError, brief


def parse_json(text: str, source: str, max_values: int = MAX_VALUES) -> Document:
    """Parse one JSON object. `source` is its name in errors."""
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
        _check_size(data, max_values)
    except json.JSONDecodeError as error:
        place = f"{source}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: not JSON, or cut short or damaged ({error.msg})") from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except RecursionError:
        raise InputError(f"{source}: nested deeper than the limit of {MAX_DEPTH} levels") from None
    except ValueError:
        raise InputError(f"{source}: a number in it has too many digits") from None
    if not isinstance(data, dict):
        raise InputError(f"{source}: must be a JSON object, not {brief(data)}")
    return Document(data, source)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise InputError(f"the key {brief(key)} is repeated")
        mapping[key] = value
    return mapping


def _check_size(data: Any, max_values: int) -> None:
    values = [(data, 0)]
    for value, depth in values:
        if depth > MAX_DEPTH:
            raise RecursionError
        if len(values) > max_values:
            raise InputError(f"more than the limit of {max_values:,} values")
        if isinstance(value, dict | list):
            inside = value.values() if isinstance(value, dict) else value
            values += [(item, depth + 1) for item in inside]
