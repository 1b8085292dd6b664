"""Tell whether a config still asks for the runs that a folder holds."""

import hashlib
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ...formats.advice import advice
from ...formats.documents import Unquoted
from ...formats.errors import InputError, brief, warn
from ...formats.schema import guess_types
from ...formats.source_files import package_hash, running_package_hash
from ..config.model import CONFIG
from ..config.resolving import ResolvedConfig
from ..runs.first_files import config_and_copies
from .storage import REPLACED

_HASH = "sha256:"
_MOST_SHOWN = 8


def content_hash(content: bytes | str) -> str:
    data = content.encode() if isinstance(content, str) else content
    return _HASH + hashlib.sha256(data).hexdigest()


def fingerprint(resolved: ResolvedConfig) -> dict[str, Any]:
    """Return every value of a config by its dotted key, with all defaults filled in.

    The name of a file is replaced by a hash of its content, so moving the file changes nothing.
    """
    files = config_and_copies(resolved)
    values = dotted(YAML(typ="safe").load(files.pop(CONFIG)))
    for key, value in values.items():
        name, at, simulations = str(value).partition("@")
        if name in files:
            values[key] = content_hash(files[name]) + at + simulations
    del values["format"]
    return values | {"device": device_for(resolved.config.device)}


def device_for(named: str) -> str:
    """Return the device for a config's runs. `auto` means the CPU, so that all runs are alike."""
    return "cpu" if named == "auto" else str(named)


def differences(stored: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, str]:
    """Return a phrase for each key that has different values in two fingerprints."""
    found = {}
    for key in {**stored, **now}:
        before, after = stored.get(key), now.get(key)
        # Earlier releases stored some of the user's numbers as text.
        if before == after or (isinstance(before, str) and guess_types(Unquoted(before)) == after):
            continue
        if all(str(value).startswith(_HASH) for value in (before, after)):
            found[key] = f"the file that {key} names has changed"
        else:
            found[key] = f"{key} was {_shown(before)} and is now {_shown(after)}"
    return found


def source_changes(folder: Path, stored: str | None) -> list[str]:
    """Return a phrase if our own source was edited since `source_stamp` gave `stored`.

    Another release is no edit. Its results are kept with a warning, so that its folders resume.
    """
    if stored is None or stored.rpartition("+")[0] != version("echt-spitze"):
        warn(f"{folder}: its results are kept, but another release of echt-spitze made them")
        return []
    return ["the source of echt-spitze has changed"] * (stored != _stamp(package_hash()))


def source_stamp() -> str:
    """Return this package's version and the hash of its source, as in `0.2.0+1a2b3c4d5e6f`."""
    return _stamp(running_package_hash())


def _stamp(source_hash: str) -> str:
    return f"{version('echt-spitze')}+{source_hash[:12]}"


def require_rerun(folder: Path, kind: str, changes: list[str], redone: str, rerun: bool) -> None:
    """Refuse the `changes` to the benchmark or search in `folder`, unless `rerun` is set.

    `kind` names what the folder holds, and `redone` names what `rerun` would run again.
    """
    if not rerun:
        more = len(changes) - _MOST_SHOWN
        listed = "; ".join(changes[:_MOST_SHOWN] + [f"and {more} more"] * (more > 0))
        raise InputError(
            f"{folder}: it holds a different {kind}: {listed}. Undo the change, choose another "
            f"folder, or add {advice(shell='--rerun', python='rerun=True')} to run {redone} "
            f"again, which moves the old results to {folder / REPLACED}"
        )


def dotted(section: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested dicts as one dict, with keys such as `settings.epochs`."""
    flat: dict[str, Any] = {}
    for key, value in section.items():
        name = f"{prefix}{key}"
        flat |= dotted(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def _shown(value: Any) -> str:
    if value is None:
        return "not set"
    return "a file" if str(value).startswith(_HASH) else brief(value)
