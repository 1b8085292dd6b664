"""Copy an experiment's inputs into its folder, so that it can be shared and rerun.

`inputs/` gets the configs, sheets and checkpoints, and `source/` gets the user's code.
"""

import io
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ...agents.checkpoint import checkpoint_bytes, read_checkpoint
from ...agents.loading import split_simulations
from ...formats.documents import Place
from ...formats.errors import InputError, is_users
from ...formats.names import ShippedNames, without_prefix
from ...formats.paths import exists, user_path
from ...formats.schema import guess_types
from ...formats.shared_code import source_copies
from ...formats.users_code import find_code, require_named
from ...game.sheets.loading import POOL_SUFFIX, load_sheets
from ...game.sheets.names import SHEET_NAMES
from ...game.sheets.pool import Pool
from ...game.sheets.writing import pool_json
from ..config.files import config_names, read_config
from ..runs.first_files import Files
from .configs import PATH_KEYS, Change, ConfigReader
from .identity import content_hash
from .storage import SOURCE, write_files

INPUTS = "inputs"


class InputCopier:
    """A rewriter of config values, which makes them name copies of the user's files.

    Attributes:
        files: The copies, by their paths in the experiment's folder.
    """

    def __init__(self, reader: ConfigReader, home: str = f"{INPUTS}/") -> None:
        self._reader, self._home = reader, home  # `home` leads from the config to `inputs/`.
        self.files = Files()

    def changes(self, changes: Iterable[Change]) -> dict[str, Any]:
        """Return the changes by dotted key, with the files that they name copied."""
        return {
            key: self.name(value, PATH_KEYS[key], place) if key in PATH_KEYS else value
            for key, value, place in changes
        }

    def name(self, value: Any, names: ShippedNames, place: Place) -> Any:
        """Copy the sheets or agents that `value` names, and return the names of the copies."""
        resolved = self._reader.resolved_name(value, names, place)
        if isinstance(value, list):
            if any(isinstance(item, dict) for item in value):  # They may not fit into a config.
                pool = pool_json(Pool.of(load_sheets(resolved)))
                return self._copy(f"sheets{POOL_SUFFIX}", pool)
            return [self.name(item, names, place) for item in value]
        if not isinstance(value, str) or names.has(without_prefix(resolved)):
            return value
        name, simulations = split_simulations(resolved)
        if not exists(path := user_path(name)):
            return value
        if names is SHEET_NAMES:
            return self._copy(path.name, path.read_bytes())
        copy = self._copy(f"{path.stem}.safetensors", checkpoint_bytes(read_checkpoint(path)))
        return f"{copy}@{simulations}" if simulations else copy

    def config(self, name: str, place: Place) -> str:
        """Copy a user's training config and its files, and return the name of the copy."""
        resolved = self._reader.resolved_name(name, config_names(), place)
        if not exists(path := user_path(resolved)):
            return name
        document, folder = read_config(path)
        inner = InputCopier(ConfigReader(document, folder, self._reader.code), "../")
        for key, names in PATH_KEYS.items():
            *sections, last = inside = tuple(key.split("."))
            if (value := document.get(inside)) is not None:
                document.get(tuple(sections))[last] = inner.name(value, names, inside)
        self.files |= inner.files
        return self._copy(path.name, yaml_text(document.data))

    def _copy(self, name: str, content: bytes | str) -> str:
        """Give a file a folder of its own, so that it keeps the name that labels are made from."""
        path = f"{content_hash(content)[-8:]}/{name}"
        self.files[f"{INPUTS}/{path}"] = content
        return self._home + path


def yaml_text(data: Any) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output, yaml.default_flow_style = False, False  # type: ignore[assignment]
    yaml.dump(guess_types(data), text := io.StringIO())
    return text.getvalue()


def store_source(folder: Path, code: Collection[str]) -> None:
    write_files(folder / SOURCE, source_copies(code))


def import_stored_code(folder: Path, names: Iterable[str], allowed: Collection[str]) -> None:
    """Import the code that a folder's jobs need, if the caller allows it. The copy is not used."""
    for name in names:
        require_named(name, allowed, str(folder))
        try:
            find_code(name)
        except InputError as error:
            if is_users(error) or not (folder / SOURCE).exists():
                raise
            hint = f"{folder / SOURCE} has a copy; if you trust it, put it on PYTHONPATH"
            raise InputError(f"{error}. {hint}") from None
