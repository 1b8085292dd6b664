"""Checkpoint files: safetensors with a JSON header. Reading one runs no code."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import Field, JsonValue

from ..envs.arrays import Numbers
from ..envs.game.setting import Setting
from ..envs.sheets.model import Sheet
from ..formats.documents import Document
from ..formats.errors import InputError, brief
from ..formats.files import write_atomically
from ..formats.schema import Format, Model, Whole, validate

HEADER = "echt_spitze"
BEST, LATEST = "best.safetensors", "latest.safetensors"
MAX_BYTES = 4 << 30


class Weights(NamedTuple):
    """One of our networks: which kind, the arguments that give its size, and its arrays."""

    kind: str
    shape: dict[str, Any]
    arrays: dict[str, Numbers]

    @classmethod
    def of(cls, kind: str, shape: dict[str, Any], network: Any) -> "Weights":
        """A copy of a torch module's current weights."""
        tensors = network.state_dict().items()
        return cls(kind, shape, {name: t.detach().cpu().numpy().copy() for name, t in tensors})

    def __str__(self) -> str:
        """Such as `'values', width=256`."""
        return ", ".join([brief(self.kind), *(f"{key}={size}" for key, size in self.shape.items())])


@dataclass(frozen=True)
class Checkpoint:
    """An agent, as `weights` or as the `state` of a user's algorithm, and where it came from.

    `state` is a tree of dicts, lists, tuples, arrays, tensors and JSON values. In a run's latest
    checkpoint it holds all that resuming needs.
    """

    setting: Setting
    algorithm: str
    step: int
    weights: Weights | None
    state: Any = None
    source: str = "checkpoint"

    def require(self, setting: Setting) -> None:
        if setting.players != self.setting.players:
            raise InputError(f"{self.source}: trained for {self.setting}, not for {setting}")
        if setting != self.setting:
            raise InputError(
                f"{self.source}: trained on the sheet '{self.setting.sheet.name}', whose rules "
                f"differ from those of the sheet '{setting.sheet.name}' asked for"
            )


class _Network(Model):
    kind: str
    shape: dict[str, JsonValue]


class _Header(Model):
    format: Format
    environment: Literal["EchtSpitze-v0"]
    sheet: Sheet
    players: Annotated[Whole, Field(ge=1, le=4)]
    algorithm: str
    step: Whole
    network: _Network | None
    state: Any


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    write_atomically(path, checkpoint_bytes(checkpoint))


def checkpoint_bytes(checkpoint: Checkpoint) -> bytes:
    weights, arrays = checkpoint.weights, dict[str, Numbers]()
    header = {
        "format": 1,
        "environment": "EchtSpitze-v0",
        "sheet": checkpoint.setting.sheet.model_dump(),
        "players": checkpoint.setting.players,
        "algorithm": checkpoint.algorithm,
        "step": checkpoint.step,
        "network": weights and {"kind": weights.kind, "shape": weights.shape},
        "state": _flatten(checkpoint.state, arrays, "state"),
    }
    for name, array in weights.arrays.items() if weights else ():
        arrays[f"network/{name}"] = np.asarray(array, order="C")
    return safetensors.numpy.save(arrays, {HEADER: json.dumps(header)})


def read_checkpoint(path: Path, with_state: bool = False) -> Checkpoint:
    """Read a checkpoint file, or a run folder's best one.

    The state is left on disk unless it is asked for, or is all that there is.
    """
    if path.is_dir():
        path = path / (BEST if (path / BEST).exists() else LATEST)
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return _read(file, str(path), with_state)
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError, *_MALFORMED) as error:
        raise InputError(f"{path}: not a checkpoint, or cut short or damaged ({error})") from None


_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


def _read(file: safetensors.safe_open, source: str, with_state: bool) -> Checkpoint:
    if HEADER not in (file.metadata() or {}):
        raise InputError(f"{source}: this safetensors file was not written by echt-spitze")
    header = validate(_Header, Document(json.loads(file.metadata()[HEADER]), source))
    weights = None
    if header.network:
        names = (name for name in file.keys() if name.startswith("network/"))  # noqa: SIM118
        arrays = {name.removeprefix("network/"): file.get_tensor(name) for name in names}
        if not all(a.dtype.kind == "f" and np.isfinite(a).all() for a in arrays.values()):
            raise InputError(f"{source}: its weights are not all finite numbers")
        weights = Weights(header.network.kind, header.network.shape, arrays)
    state = _unflatten(header.state, file) if with_state or not weights else None
    setting = Setting(header.sheet, header.players)
    return Checkpoint(setting, header.algorithm, header.step, weights, state, source)


def _flatten(value: Any, arrays: dict[str, Numbers], place: str) -> Any:
    """Move a tree's arrays into `arrays`, and return the rest as JSON: `[tag, content]`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Mapping):
        return ["dict", [_flatten([k, v], arrays, f"{place}.{k}")[1] for k, v in value.items()]]
    if isinstance(value, list | tuple):
        tag = "list" if isinstance(value, list) else "tuple"
        return [tag, [_flatten(item, arrays, place) for item in value]]
    is_tensor = hasattr(value, "detach")
    array = value.detach().cpu().numpy() if is_tensor else value
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf":
        raise InputError(
            f"cannot save {place}, which is {brief(value)}: a state holds dicts, lists, tuples, "
            "numbers, text, and numeric arrays or tensors"
        )
    name = f"state/{len(arrays)}"
    arrays[name] = np.asarray(array, order="C")
    return ["tensor" if is_tensor else "array", name]


def _unflatten(value: Any, file: safetensors.safe_open) -> Any:
    if not isinstance(value, list):
        return value
    tag, content = value
    if tag == "dict":
        return {_unflatten(key, file): _unflatten(item, file) for key, item in content}
    if tag == "array":
        return file.get_tensor(content)
    if tag == "tensor":
        import torch

        return torch.from_numpy(file.get_tensor(content))
    return {"list": list, "tuple": tuple}[tag](_unflatten(item, file) for item in content)
