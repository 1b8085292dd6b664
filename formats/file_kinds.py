"""Recognise the package's own files, to explain one that is given in the wrong place."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .decoding import read_text
from .documents import MAX_BYTES, parse_yaml
from .errors import InputError
from .paths import exists

BENCHMARK = "a benchmark's folder, which `benchmark --resume` and `include` take"
TUNING = "the folder of a search, which `tune --resume` takes"
RUN = "a run's folder, which `eval` and `train --resume` take"
CHECKPOINT = "a checkpoint, which `eval` and `init` take"
BENCHMARK_CONFIG = "a benchmark's config, which `benchmark` takes"
TUNING_CONFIG = "a tuning file, which `tune` takes"
TRAINING_CONFIG = "a training config, which `train` takes"
SHEET = "a sheet, which `--sheet` and `env.sheet` take"
POOL = "a pool of sheets, which `--sheet` and `env.sheet` take if its name ends in .pool.json"

_MAX_BYTES = 8 << 20
# A document is of the first kind whose keys it has.
_BY_KEYS = {
    "tasks entries": "a benchmark's manifest; `benchmark --resume` takes its folder",
    "identity dimensions": "the manifest of a search; `tune --resume` takes its folder",
    "tasks yardsticks": "the protocol of published results",
    "entry runs": "the published results of one entry",
    "number values": "the record of one trial of a search",
    "status figures": "the result of one run of a benchmark",
    "format optima": "a benchmark's list of solved sheets",
    "format sheet agent": "a benchmark's record of a fixed agent",
    "python torch": "a run's list of versions",
    "rolls actions": "a game record, which `play` opens",
    "format sheets": POOL,
    "front back": SHEET,
    "algorithms": BENCHMARK_CONFIG,
    "tasks": BENCHMARK_CONFIG,
    "config search": TUNING_CONFIG,
    **dict.fromkeys(("algorithm", "extends", "env", "settings"), TRAINING_CONFIG),
}
_BY_CONTENTS = {"benchmark.json": BENCHMARK, "tuning.json": TUNING, "latest.safetensors": RUN}
_BY_SUFFIX = {
    ".safetensors": CHECKPOINT,
    ".csv": "a table of results",
    ".html": "a report, which a browser opens",
}


def kind_of_data(data: Any, own_keys: Collection[str] = ()) -> str | None:
    """Identify a kind of file by its keys. Return None if those are all in `own_keys`."""
    for keys, kind in _BY_KEYS.items() if isinstance(data, dict) else ():
        if data.keys() >= (needed := set(keys.split())):
            return None if needed <= set(own_keys) else kind
    return None


def kind_of_path(path: Path) -> str | None:
    """Describe a file or folder of this package, or return None for any other."""
    if inside := [kind for name, kind in _BY_CONTENTS.items() if exists(path / name)]:
        return inside[0]
    if exists(path) and path.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[path.suffix]
    with suppress(ValueError, RecursionError):
        return kind_of_data(json.loads(read_text(path, _MAX_BYTES)))
    with suppress(InputError):
        return kind_of_data(parse_yaml(read_text(path, MAX_BYTES), "").data)
    return None


def misplaced(source: object, kind: str) -> InputError:
    """Return the error for a file of this `kind` in a place that takes another."""
    return InputError(f"{source}: this does not belong here: it is {kind}")


@contextmanager
def naming_other_kinds(path: Path, *wanted: str) -> Iterator[None]:
    """Turn an `InputError` into one that says what `path` is, unless it is of a `wanted` kind."""
    try:
        yield
    except InputError:
        if (kind := kind_of_path(path)) and kind not in wanted:
            raise misplaced(path, kind) from None
        raise
