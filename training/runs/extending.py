"""Raise the budget of a stored run, or move it to another device, when it is resumed."""

import io
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ...formats.decoding import read_text
from ...formats.documents import MAX_BYTES, Document
from ...formats.errors import InputError
from ...formats.schema import validate
from ...formats.writing import write_atomically
from ..config.files import StoredConfig, read_config
from ..config.model import Config
from ..config.overrides import Overrides, override
from .state import LoopState

KEEPS_ITS_CONFIG = (
    "a resumed run keeps its own config and folder; give only steps=, seconds=, device= or gpu.*"
)


def read_changes(overrides: Overrides) -> dict[str, Any]:
    """Return the overrides of a resumed run, and refuse any that would change what it learns."""
    override(document := Document({}, "overrides"), overrides)
    if document.data.keys() - {"steps", "seconds", "device", "gpu"}:
        raise InputError(KEEPS_ITS_CONFIG)
    return validate(Config, document).model_dump(exclude_unset=True)


def store_changes(path: Path, new: Config, spent: LoopState) -> None:
    """Write the budget and the device of `new` into the run's config at `path`.

    The budget may not be below the stored one. If it changes from steps to seconds or back, it may
    not be below what the run has `spent`.
    """
    stored = read_config(StoredConfig(path))[0]
    stored.data = {key: stored.data[key] for key in ("steps", "seconds") if key in stored.data}
    old, unit = validate(Config, stored), "seconds" if new.seconds else "steps"
    same_unit = bool(old.seconds) == bool(new.seconds)
    least = getattr(old, unit) if same_unit else spent.seconds if new.seconds else spent.step
    if getattr(new, unit) < least:
        raise InputError(
            f"{path}: the run {'has a budget of' if same_unit else 'has taken'} {least:,} {unit}, "
            f"and resuming can only raise that. Give the new total, not the {unit} to add"
        )
    yaml, text = YAML(), io.StringIO()
    data = yaml.load(read_text(path, MAX_BYTES))
    data.update(steps=new.steps, seconds=new.seconds, device=new.device, gpu=new.gpu.model_dump())
    yaml.dump(data, text)
    write_atomically(path, text.getvalue())
