"""Apply overrides such as `env.players=3` to a config."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...formats.documents import Document, Origin, Place, Unquoted, parse_yaml
from ...formats.errors import InputError, brief
from .files import plain_copy

Overrides = Iterable[str] | Mapping[str, Any]

_WHOLE_VALUES = ("sheet",)  # A dict under these keys is replaced whole, not merged.


def override(document: Document, overrides: Overrides, origin: Origin | None = None) -> None:
    """Apply strings of the form `"a.b=value"`, or a mapping whose keys may have such dots.

    A mapping is merged into its section, whose other keys stay. Pass the `origin` of overrides from
    a file, or they are trusted to name code.
    """
    if isinstance(overrides, Mapping):
        changes = [(key, value, f"override {key}") for key, value in plain_copy(overrides).items()]
    else:
        changes = list(map(_parse, [overrides] if isinstance(overrides, str) else overrides))
    for key, value, source in changes:
        own = (origin or Origin(source))._replace(is_override=True)
        _set(document, tuple(key.split(".")), value, own)


def _set(document: Document, place: Place, value: Any, origin: Origin) -> None:
    *parents, last = place
    is_section = isinstance(document.get(place), dict) and last not in _WHOLE_VALUES
    if is_section and isinstance(value, dict):
        for key, item in value.items():
            _set(document, (*place, key), item, origin)
        return
    section = document.data
    for depth, parent in enumerate(parents, 1):
        if section.get(parent) is None:
            section[parent], document.origins[place[:depth]] = {}, origin
        if not isinstance(section := section[parent], dict):
            raise InputError(f"{origin}: {parent} has no keys inside it")
    section[last] = value
    kept = {p: o for p, o in document.origins.items() if p[: len(place)] != place}
    document.origins = kept | {place: origin}


def prefer_the_callers_budget(document: Document) -> None:
    """Let an override of `steps` replace the config's budget in seconds, and the reverse."""
    for given, other in (("steps", "seconds"), ("seconds", "steps")):
        overridden = [document.origin((key,)).is_override for key in (given, other)]
        if overridden == [True, False] and document.data[given] is not None:
            document.data.pop(other, None)


def is_from_file(document: Document, *place: str) -> bool:
    """Return whether there is a value at `place` that was read from a file."""
    return document.get(place) is not None and document.origin(place).is_file


def _parse(text: object) -> tuple[str, Any, str]:
    source = f"override {brief(text)}"
    key, equals, value = (part.strip() for part in str(text).partition("="))
    if not (isinstance(text, str) and key and equals):
        raise InputError(f"{source}: write it as key=value, such as env.players=3")
    if value[:1] in ("[", "{", '"', "'") or value in ("", "null", "~"):
        return key, parse_yaml(value, source).data, source
    # Other values are not parsed as YAML, so that a path may contain `#` or `: `.
    return key, Unquoted(value), source
