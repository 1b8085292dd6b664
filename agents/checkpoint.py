"""Checkpoint files: safetensors with a JSON header. Reading one runs no code."""

import json
import zipfile
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import Field, JsonValue

from ..formats.documents import Document
from ..formats.errors import InputError, brief
from ..formats.files import write_atomically
from ..formats.schema import Format, Model, Whole, validate
from ..game.arrays import Numbers
from ..game.setup import GameSetup
from ..game.sheets.loading import Sheets, load_sheets
from ..game.sheets.model import Sheet
from ..networks.value.general import KIND as GENERAL
from ..networks.weights import Weights

HEADER = "echt_spitze"
BEST, LATEST = "best.safetensors", "latest.safetensors"
MAX_BYTES = 4 << 30
# safetensors limits its header to 100 MB. That holds our JSON, and an entry for each array.
_MAX_STATE_IN_HEADER = 10_000_000  # characters; a longer state is stored as an array of bytes
_MAX_ARRAYS_IN_HEADER = 10_000  # further arrays are stored inside the state's JSON


@dataclass(frozen=True)
class Checkpoint:
    """An agent, as `weights` or as the `state` of a user's algorithm, and where it came from.

    `state` is a tree of dicts, lists, tuples, arrays, tensors and JSON values. In a run's latest
    checkpoint it holds all that resuming needs.
    """

    setup: GameSetup
    algorithm: str
    step: int
    weights: Weights | None
    state: Any = None
    source: str = "checkpoint"
    checked_on: Sheets | None = None  # where its run's checks played, if not on `setup`
    version: int = 0  # of the observations that it learnt from

    @property
    def any_sheet(self) -> bool:
        """Whether it learnt from version 1 observations, which show the whole sheet."""
        return self.weights.any_sheet if self.weights else self.version == 1

    @property
    def default_setup(self) -> GameSetup:
        """What it plays when nothing else is asked for."""
        if self.checked_on is None:
            return self.setup
        return GameSetup(self.checked_on, self.setup.players)

    @property
    def code(self) -> str:
        """The name of what plays it: its kind of network, or else its algorithm."""
        return self.weights.kind if self.weights else self.algorithm

    def require(self, setup: GameSetup) -> None:
        if setup.players != self.setup.players:
            raise InputError(f"{self.source}: trained for {self.setup}, not for {setup}")
        if not self.any_sheet and (setup.is_pool or setup != self.setup):
            asked = "pool" if setup.is_pool else "sheet"
            raise InputError(
                f"{self.source}: trained on the sheet '{self.setup.sheet.name}', whose rules "
                f"differ from those of the {asked} '{setup.source.name}' asked for. To play "
                "any sheet, train on a pool, or with env.version=1"
            )


class _Network(Model):
    kind: str
    shape: dict[str, JsonValue]


class _Header(Model):
    format: Format
    environment: Literal["EchtSpitze-v0", "EchtSpitze-v1"]
    sheet: Sheet | None  # None for version 1, whose sheets are in the array `sheets`, as JSON
    players: Annotated[Whole, Field(ge=1, le=4)]
    algorithm: str
    step: Whole
    network: _Network | None
    state: Any


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    write_atomically(path, checkpoint_bytes(checkpoint))


def checkpoint_bytes(checkpoint: Checkpoint) -> bytes:
    weights, arrays = checkpoint.weights, dict[str, Numbers]()
    state = _flatten(checkpoint.state, arrays, "state")
    if len(text := json.dumps(state)) > _MAX_STATE_IN_HEADER:
        state, arrays["state"] = ["json", "state"], np.frombuffer(text.encode(), np.uint8)
    if checkpoint.version:
        arrays["sheets"] = _sheets_json(checkpoint.setup.source, checkpoint.checked_on)
    header = {
        "format": 1,
        "environment": f"EchtSpitze-v{checkpoint.version}",
        "sheet": None if checkpoint.version else checkpoint.setup.sheet.model_dump(),
        "players": checkpoint.setup.players,
        "algorithm": checkpoint.algorithm,
        "step": checkpoint.step,
        "network": weights and {"kind": weights.kind, "shape": weights.shape},
        "state": state,
    }
    for name, array in weights.arrays.items() if weights else ():
        arrays[f"network/{name}"] = np.asarray(array, order="C")
    data = safetensors.numpy.save(arrays, {HEADER: json.dumps(header)})
    if len(data) > MAX_BYTES:
        raise InputError(f"cannot save a state larger than the limit of {MAX_BYTES >> 30} GiB")
    return data


@lru_cache(maxsize=2)
def _sheets_json(training: Sheets, checks: Sheets | None) -> Numbers:
    data = {"training": training.as_data(), "checks": None if checks is None else checks.as_data()}
    return np.frombuffer(json.dumps(data).encode(), np.uint8)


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
        if zipfile.is_zipfile(path):
            raise InputError(
                f"{path}: a zip file, as Stable-Baselines3 and torch.save write. It holds pickles, "
                "which can run code, so load it in an agent of your own and name that as "
                "module:attribute; examples/maskable_ppo.py shows how"
            ) from None
        raise InputError(f"{path}: not a checkpoint, or cut short or damaged ({error})") from None


_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RuntimeError)


def _read(file: safetensors.safe_open, source: str, with_state: bool) -> Checkpoint:
    if HEADER not in (file.metadata() or {}):
        raise InputError(f"{source}: this safetensors file was not written by echt-spitze")
    header = validate(_Header, Document(json.loads(file.metadata()[HEADER]), source))
    weights, version = None, int(header.environment[-1])
    if header.network:
        names = (name for name in file.keys() if name.startswith("network/"))  # noqa: SIM118
        arrays = {name.removeprefix("network/"): file.get_tensor(name) for name in names}
        weights = Weights(
            header.network.kind,
            header.network.shape,
            arrays,
            version == 1 or header.network.kind == GENERAL,
        )
        if not (all(a.dtype.kind in "biuf" for a in arrays.values()) and weights.are_finite()):
            raise InputError(f"{source}: its weights are not all finite numbers")
    state = _unflatten(header.state, file) if with_state or not weights else None
    if header.sheet:
        setup, checks = GameSetup(header.sheet, header.players), None
    else:
        sheets = json.loads(file.get_tensor("sheets").tobytes())
        setup = GameSetup(load_sheets(sheets["training"], files=False), header.players)
        checks = sheets["checks"] and load_sheets(sheets["checks"], files=False)
    return Checkpoint(setup, header.algorithm, header.step, weights, state, source, checks, version)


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
    tag, array, dtype = "array", value, None
    if hasattr(value, "detach"):
        tag, (array, dtype) = "tensor", _as_array(value)
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise InputError(
            f"cannot save {place}, which is {brief(value)}: a state holds dicts, lists, tuples, "
            "numbers, text, and dense arrays or tensors of real numbers"
        )
    content: Any = f"state/{len(arrays)}"
    if len(arrays) < _MAX_ARRAYS_IN_HEADER:
        arrays[content] = np.asarray(array, order="C")
    else:
        content = [array.dtype.str, array.shape, b64encode(array.tobytes()).decode()]
    return ["bits", [dtype, content]] if dtype else [tag, content]


def _as_array(tensor: Any) -> tuple[Numbers | None, str | None]:
    """A tensor as an array. For a type that NumPy lacks: its bits as integers, and that type."""
    import torch

    tensor = tensor.detach().cpu()
    if tensor.layout != torch.strided or tensor.is_quantized:
        return None, None
    if tensor.is_floating_point() and tensor.itemsize < 4 and tensor.dtype != torch.float16:
        bits = tensor.view(torch.int16 if tensor.itemsize == 2 else torch.int8)
        return bits.numpy(), str(tensor.dtype).removeprefix("torch.")
    return tensor.numpy(), None


def _stored_array(content: Any, file: safetensors.safe_open) -> Numbers:
    if isinstance(content, str):
        return file.get_tensor(content)
    dtype, shape, text = content
    return np.frombuffer(b64decode(text), dtype).reshape(shape).copy()


def _unflatten(value: Any, file: safetensors.safe_open) -> Any:
    if not isinstance(value, list):
        return value
    tag, content = value
    if tag == "dict":
        return {_unflatten(key, file): _unflatten(item, file) for key, item in content}
    if tag == "json":
        return _unflatten(json.loads(file.get_tensor(content).tobytes()), file)
    if tag == "array":
        return _stored_array(content, file)
    if tag in ("tensor", "bits"):
        import torch

        if tag == "tensor":
            return torch.from_numpy(_stored_array(content, file))
        return torch.from_numpy(_stored_array(content[1], file)).view(vars(torch)[content[0]])
    return {"list": list, "tuple": tuple}[tag](_unflatten(item, file) for item in content)
