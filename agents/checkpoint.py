"""The checkpoint file: safetensors with a JSON header. Reading one never runs code."""

import json
import sys
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import Field, JsonValue

from ..formats.documents import Document
from ..formats.errors import InputError, warn
from ..formats.file_kinds import CHECKPOINT, RUN, naming_other_kinds
from ..formats.migrations import (
    upgrade_checkpoint_header,
    upgrade_checkpoint_state,
    upgrade_checkpoint_weights,
)
from ..formats.paths import exists
from ..formats.schema import Format, Model, Whole, validate
from ..formats.shared_code import code_differences, code_hashes, has_file
from ..formats.source_files import module_hash
from ..formats.users_code import find_code, is_given_as_object, names_code
from ..formats.writing import write_atomically
from ..game.arrays import Bools, Numbers
from ..game.setup import GameSetup
from ..game.sheets.loading import Sheets, load_sheets
from ..networks.weights import Weights
from .seen_sheets import seen_among
from .state_trees import flatten, unflatten

FORMAT = 3
HEADER = "echt_spitze"  # The metadata key of the JSON header.
BEST, LATEST = "best.safetensors", "latest.safetensors"
MAX_BYTES = 4 << 30
# A safetensors header is limited to 100 MB, so a state with longer JSON is stored as an array.
_MAX_STATE_IN_HEADER = 10_000_000
_STATE_IS_AN_ARRAY = ["json", "state"]
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RuntimeError)


@dataclass(frozen=True)
class Checkpoint:
    """A stored agent, with a record of how it was trained.

    Attributes:
        setup: The sheets and the number of players that its run trained on.
        algorithm: The name of one of our learners, or a user's `module:attribute`.
        step: How many steps the run had taken.
        weights: The agent's network, or None if a user's algorithm rebuilds the agent from `state`.
        state: A tree that `state_trees` can store. In a run's latest checkpoint, all that resuming
            needs.
        source: The name of the file, for messages.
        checked_on: The sheets of the run's checks, if they differ from those of `setup`.
        version: The version of the observations that the run's algorithm was given.
        earlier_sheets: The `trained_on` of the checkpoint that the run started from.
        code_hashes: The hashes of the user's `code` at the time of writing, if known.
    """

    setup: GameSetup
    algorithm: str
    step: int
    weights: Weights | None
    state: Any = None
    source: str = "checkpoint"
    checked_on: Sheets | None = None
    version: int = 0
    earlier_sheets: tuple[Sheets, ...] = ()
    code_hashes: dict[str, str] | None = None

    @property
    def any_sheet(self) -> bool:
        """Whether the agent is shown the whole sheet, and so can play sheets that it never saw."""
        return self.weights.any_sheet if self.weights else self.version == 1

    @property
    def trained_on(self) -> tuple[Sheets, ...]:
        """The sheets and pools of this run and of every run that led to it through `init`."""
        return tuple(dict.fromkeys((*self.earlier_sheets, self.setup.source)))

    @property
    def default_setup(self) -> GameSetup:
        """The sheets and players that the agent plays when the caller names none."""
        if self.checked_on is None:
            return self.setup
        return GameSetup(self.checked_on, self.setup.players)

    @property
    def code(self) -> str:
        """The name of the code that plays the agent: its kind of network, or else its algorithm."""
        return self.weights.kind if self.weights else self.algorithm

    def has_seen(self, sheets: Sheets) -> Bools:
        """Return whether each sheet has the same rules as one in `trained_on`."""
        return seen_among(self.trained_on, sheets)

    def warn_of_other_code(self) -> None:
        """Warn if `code` has changed since training. The code is imported, so allow it first."""
        if self.code_hashes and (changes := code_differences(self.code_hashes, _hashes(self.code))):
            warn(f"{self.source} plays with other code than it was trained with: {changes[0]}")

    def require(self, setup: GameSetup) -> None:
        """Raise an `InputError` unless the agent can play these sheets with this many players."""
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


class _Sheets(Model):
    """The JSON in the array `sheets`. Each value is one that `load_sheets` takes."""

    training: Any
    checks: Any
    earlier: list[Any]


class _Header(Model):
    """The JSON header, merged with the arrays `sheets` and `code`."""

    newest_format = FORMAT

    format: Format
    environment: Literal["EchtSpitze-v0", "EchtSpitze-v1"]
    sheets: _Sheets
    players: Annotated[Whole, Field(ge=1, le=4)]
    algorithm: str
    step: Whole
    network: _Network | None
    code: dict[str, str] | None = None
    state: Any


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    """Write a checkpoint atomically."""
    name = checkpoint.code
    is_loaded = names_code(name) and (is_given_as_object(name) or name.split(":")[0] in sys.modules)
    if is_loaded and checkpoint.code_hashes is None:
        checkpoint = replace(checkpoint, code_hashes=_hashes(name))
    write_atomically(path, checkpoint_bytes(checkpoint))


def _hashes(name: str) -> dict[str, str]:
    """Return the hashes of the code that this process runs, even if its file was edited since."""
    hashes = code_hashes([name])
    return hashes | {name: _first_hash(name, find_code(name))} if has_file(name) else hashes


@cache
def _first_hash(name: str, loaded: object) -> str:
    return module_hash(name.partition(":")[0])


def checkpoint_bytes(checkpoint: Checkpoint) -> bytes:
    """Serialise a checkpoint, or raise if its state cannot be stored."""
    weights, arrays = checkpoint.weights, dict[str, Numbers]()
    state = flatten(checkpoint.state, arrays)
    if len(text := json.dumps(state)) > _MAX_STATE_IN_HEADER:
        state, arrays["state"] = _STATE_IS_AN_ARRAY, np.frombuffer(text.encode(), np.uint8)
    sheets = checkpoint.setup.source, checkpoint.checked_on, checkpoint.earlier_sheets
    arrays["sheets"] = _sheets_array(*sheets)
    if checkpoint.code_hashes:
        arrays["code"] = np.frombuffer(json.dumps(checkpoint.code_hashes).encode(), np.uint8)
    header = {
        "format": FORMAT,
        "environment": f"EchtSpitze-v{checkpoint.version}",
        "players": checkpoint.setup.players,
        "algorithm": checkpoint.algorithm,
        "step": checkpoint.step,
        "network": weights and {"kind": weights.kind, "shape": weights.arguments},
        "state": state,
    }
    for name, array in weights.arrays.items() if weights else ():
        arrays[f"network/{name}"] = np.asarray(array, order="C")
    data = safetensors.numpy.save(arrays, {HEADER: json.dumps(header)})
    if len(data) > MAX_BYTES:
        raise InputError(f"cannot save a state larger than the limit of {MAX_BYTES >> 30} GiB")
    return data


@lru_cache(maxsize=2)
def _sheets_array(training: Sheets, checks: Sheets | None, earlier: tuple[Sheets, ...]) -> Numbers:
    """Return the sheets as JSON bytes. Cached, because a run saves them often."""
    data = {
        "training": training.as_data(),
        "checks": None if checks is None else checks.as_data(),
        "earlier": [sheets.as_data() for sheets in earlier],
    }
    return np.frombuffer(json.dumps(data).encode(), np.uint8)


def holds_checkpoint(path: Path) -> bool:
    """Return whether `path` is a run folder or a safetensors file, without reading the agent."""
    if path.is_dir():
        return any(exists(path / name) for name in (BEST, LATEST))
    with suppress(safetensors.SafetensorError, OSError):
        return path.is_file() and bool(safetensors.safe_open(path, "numpy").metadata())
    return False


def read_checkpoint(path: Path, with_state: bool = False) -> Checkpoint:
    """Read a checkpoint file, or the best checkpoint of a run folder.

    The state is left on disk, unless `with_state` is set or the checkpoint has no weights.
    """
    with naming_other_kinds(path, CHECKPOINT, RUN):
        return _open(path, with_state)


def _open(path: Path, with_state: bool) -> Checkpoint:
    if path.is_dir():
        path = path / (BEST if (path / BEST).exists() else LATEST)
    if not path.is_file():
        raise InputError(f"{path}: no such checkpoint")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return _read(file, path, with_state)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (safetensors.SafetensorError, OSError, *_MALFORMED) as error:
        if zipfile.is_zipfile(path):
            raise InputError(
                f"{path}: a zip file, as Stable-Baselines3 and torch.save write. It holds pickles, "
                "which can run code, so load it in an agent of your own and name that as "
                "module:attribute; examples/maskable_ppo.py shows how"
            ) from None
        raise InputError(f"{path}: not a checkpoint, or cut short or damaged ({error})") from None


def _read(file: safetensors.safe_open, path: Path, with_state: bool) -> Checkpoint:
    header = _read_header(file)
    weights, state = None, None
    if header.network:
        names = (name for name in file.keys() if name.startswith("network/"))  # noqa: SIM118
        arrays = {name.removeprefix("network/"): file.get_tensor(name) for name in names}
        arrays = upgrade_checkpoint_weights(arrays) if header.format == 1 else arrays
        weights = Weights(header.network.kind, header.network.shape, arrays)
        if not (all(a.dtype.kind in "biuf" for a in arrays.values()) and weights.are_finite()):
            raise InputError("its weights are not all finite numbers")
    if with_state or not weights:
        stored = _json_array(file, "state") if header.state == _STATE_IS_AN_ARRAY else header.state
        state = unflatten(stored, file.get_tensor)
        state = upgrade_checkpoint_state(state, header, path.stat().st_mtime)
    sheets = header.sheets
    return Checkpoint(
        GameSetup(load_sheets(sheets.training, files=False), header.players),
        header.algorithm,
        header.step,
        weights,
        state,
        source=str(path),
        checked_on=None if sheets.checks is None else load_sheets(sheets.checks, files=False),
        version=int(header.environment[-1]),
        earlier_sheets=tuple(load_sheets(each, files=False) for each in sheets.earlier),
        code_hashes=header.code,
    )


def _read_header(file: safetensors.safe_open) -> _Header:
    """Return the header with upgraded keys, and the file's own `format`."""
    if HEADER not in (file.metadata() or {}):
        raise InputError("this safetensors file was not written by echt-spitze")
    header = json.loads(file.metadata()[HEADER])
    header |= {name: _json_array(file, name) for name in {"sheets", "code"} & {*file.keys()}}
    return validate(_Header, Document(upgrade_checkpoint_header(header), "header"))


def _json_array(file: safetensors.safe_open, name: str) -> Any:
    return json.loads(file.get_tensor(name).tobytes())
