"""Read a config from a shipped name, a file or a mapping, without checking its keys."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...formats.decoding import read_text
from ...formats.documents import MAX_BYTES, Document, Place, parse_yaml
from ...formats.errors import InputError, brief, suggest
from ...formats.file_kinds import (
    BENCHMARK_CONFIG,
    TRAINING_CONFIG,
    TUNING_CONFIG,
    naming_other_kinds,
)
from ...formats.migrations import CONFIG_FORMAT, upgrade_config
from ...formats.names import ShippedNames, shipped, without_prefix
from ...formats.paths import exists, user_path
from ...formats.schema import stated_format
from ...formats.users_code import code_name
from ...game.sheets.model import Sheet
from ...game.sheets.pool import Pool

SHIPPED = Path(__file__).parents[2] / "configs"
_VERSIONED = re.compile(r"(.+)-v(\d+)")


@dataclass(frozen=True)
class StoredConfig:
    """The path of a config that this package wrote, such as the one in a run's folder.

    Its shipped names never look at the disk, and none of its settings is refused as ignored.
    """

    path: Path


ConfigLike = str | os.PathLike[str] | Mapping[str, Any] | StoredConfig


def shipped_configs(folder: Path = SHIPPED) -> dict[str, Path]:
    """Return the files of the shipped configs in `folder`, by their names.

    A name that ends in a version, such as `-v1`, may be given without it to mean the newest one.
    """
    patterns = "*.yaml", "baselines/*.yaml", "weights/*.yaml"
    files = {path.stem: path for pattern in patterns for path in sorted(folder.glob(pattern))}
    return {short: files[name] for short, name in newest_versions(files).items()} | files


def newest_versions(names: Iterable[str]) -> dict[str, str]:
    """Map each short name to its newest version, as in `{"ppo-cells": "ppo-cells-v2"}`."""
    oldest_first = sorted(names, key=lambda name: _split_version(name)[1])
    return {_split_version(name)[0]: name for name in oldest_first}


def _split_version(name: str) -> tuple[str, int]:
    found = _VERSIONED.fullmatch(name)
    return (found[1], int(found[2])) if found else (name, 0)


def config_names(folder: Path = SHIPPED) -> ShippedNames:
    """Return the names of the shipped configs in `folder`."""
    return ShippedNames("config", shipped_configs(folder).__contains__)


def read_training_config(config: ConfigLike) -> tuple[Document, Path | None]:
    """Read a training config as `read_config` does, and upgrade it if it states an old format.

    If it `extends` a shipped config, the keys that it leaves out are filled in from that one.
    """
    document, folder = read_config(config)
    if (name := document.data.pop("extends", None)) is not None:
        if not config_names().has(name := without_prefix(str(name).strip())):
            hint = suggest(name, shipped_configs())
            raise document.error(("extends",), f"no shipped config is called {brief(name)}; {hint}")
        _fill_in(document, read_config(shipped(name))[0])
    document.data = upgrade_config(document.data, stated_format(document, CONFIG_FORMAT))
    return document, folder


def read_config(
    config: ConfigLike, shipped_in: Path = SHIPPED, kind: str = "config file or shipped config"
) -> tuple[Document, Path | None]:
    """Read a mapping, a file, or a config shipped in the folder `shipped_in`.

    Return the document, and the folder of its file if it has one. If nothing has that name, the
    error says that there is no such `kind`.
    """
    if isinstance(config, Mapping):
        return Document(plain_copy(config), "config"), None
    if isinstance(config, StoredConfig):
        return _read_file(config.path, str(config.path), is_supplied=True)
    if not isinstance(config, str | os.PathLike):
        raise InputError(
            f"a config must be a name, a path or a dict, not {brief(config)}. "
            "A class of your own goes under the key 'algorithm'"
        )
    if name := config_names(shipped_in).find(config):
        return _read_file(shipped_configs(shipped_in)[name], name, is_supplied=True)
    if not exists(path := user_path(config)):
        hint = suggest(config, shipped_configs(shipped_in))
        raise InputError(f"{config}: no such {kind}; {hint}")
    return _read_file(path, str(config), is_supplied=False)


def _fill_in(document: Document, base: Document, place: Place = ()) -> None:
    section = document.get(place)
    for key, value in base.get(place).items():
        inner, is_section = (*place, key), isinstance(value, dict)
        if key not in section or (is_section and section[key] is None):
            section[key] = value
            document.origins |= {p: o for p, o in base.origins.items() if p[: len(inner)] == inner}
        elif is_section and isinstance(section[key], dict):
            _fill_in(document, base, inner)


def _read_file(path: Path, source: str, is_supplied: bool) -> tuple[Document, Path]:
    with naming_other_kinds(path, TRAINING_CONFIG, BENCHMARK_CONFIG, TUNING_CONFIG):
        document = parse_yaml(read_text(path, MAX_BYTES), source)
        if not isinstance(document.data, dict):
            raise document.error((), "a config must be lines of `key: value`")
    origins = document.origins.items()
    document.origins = {place: each._replace(is_supplied=is_supplied) for place, each in origins}
    return document, path.parent


def plain_copy(value: Any) -> Any:
    """Copy a value from Python into dicts, lists, text and Python's own numbers.

    Any mapping or sequence is accepted, such as OmegaConf's. A class or function becomes its
    `module:attribute` name, and is thereby allowed to be used.
    """
    if isinstance(value, Sheet):
        return value.as_data()
    if isinstance(value, Pool):
        if isinstance(data := value.as_data(), str):
            return shipped(data)
        return [shipped(part) if isinstance(part, str) else part for part in data]
    if isinstance(value, Mapping):
        return {str(key): plain_copy(item) for key, item in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return [plain_copy(item) for item in value]
    if isinstance(value, os.PathLike):
        path = os.fspath(value)  # `Path("./ppo")` drops its `./`, but must still mean a path.
        return f"./{path}" if path == Path(path).name and not path.startswith("~") else path
    if callable(value):
        return code_name(value)
    return value.tolist() if hasattr(value, "tolist") else deepcopy(value)
