"""Finding a config, and laying `key=value` overrides over it."""

import os
from collections.abc import Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from ..formats.documents import MAX_BYTES, Document, Origin, Unquoted, parse_yaml
from ..formats.errors import InputError, brief, suggest
from ..formats.files import exists, read_text, user_path
from ..game.sheets.model import Sheet
from ..game.sheets.pool import Pool

SHIPPED = Path(__file__).parent.parent / "configs"
# Shipped configs that are newer than some users' files, which win over them.
LATER_NAMES = ("alphazero", "td-general", "unseen", "unseen-smoke")

ConfigLike = str | os.PathLike[str] | Mapping[str, Any]
Overrides = Iterable[str] | Mapping[str, Any]


def read_config(config: ConfigLike, shipped: Path = SHIPPED) -> tuple[Document, Path | None]:
    """Read a dict, a file, or a name in the `shipped` folder. Returns the file's folder too."""
    if isinstance(config, Mapping):
        return Document(_plain(config), "config"), None
    paths = [*sorted(shipped.glob("*.yaml")), *sorted(shipped.glob("weights/*.yaml"))]
    names = {path.stem: path for path in paths}
    path = names.get(str(config)) or user_path(config)
    if str(config) in LATER_NAMES and Path(config).is_file():
        path = Path(config)
    if not exists(path):
        hint = suggest(config, names)
        raise InputError(f"{config}: no such config file or shipped config; {hint}")
    document = parse_yaml(read_text(path, MAX_BYTES), str(config))
    if not isinstance(document.data, dict):
        raise document.error((), "a config must be lines of `key: value`")
    return document, path.parent


def override(document: Document, overrides: Overrides) -> None:
    """Apply `"a.b=value"` strings, or a dict with such dotted keys."""
    if isinstance(overrides, Mapping):
        changes = [(key, _plain(value), f"override {key}") for key, value in overrides.items()]
    else:
        changes = list(map(_parse, [overrides] if isinstance(overrides, str) else overrides))
    for key, value, source in changes:
        origin = Origin(source, is_override=True)
        *parents, last = place = tuple(key.split("."))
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
    """Let the override `steps=...` replace a budget in seconds, and the other way round."""
    for given, other in (("steps", "seconds"), ("seconds", "steps")):
        overridden = [document.origin((key,)).is_override for key in (given, other)]
        if overridden == [True, False] and document.data[given] is not None:
            document.data.pop(other, None)


def is_from_file(document: Document, *place: str) -> bool:
    """Whether there is a value at `place` that was read from a file, not given by the caller."""
    value = document.data
    for key in place:
        value = value.get(key) if isinstance(value, dict) else None
    return value is not None and document.origin(place).line is not None


def _parse(text: str) -> tuple[str, Any, str]:
    key, equals, value = (part.strip() for part in text.partition("="))
    source = f"override {brief(text)}"
    if not (key and equals):
        raise InputError(f"{source}: write it as key=value, such as env.players=3")
    if value[:1] in ("[", "{", '"', "'") or value in ("", "null", "~"):
        return key, parse_yaml(value, source).data, source
    return key, Unquoted(value), source  # as it stands, so that a path may hold `#` or `: `


def _plain(value: Any) -> Any:
    """A copy made of dicts, lists, text and Python's own numbers."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Sheet | Pool):
        return value.as_data()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else deepcopy(value)
