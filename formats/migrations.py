"""Upgrade what older releases stored.

Each function takes old data and returns new data. The file readers call the functions whose names
begin with `upgrade`, and `tests/fixtures/` has an old file for each.

A training config that states an old `format` keeps the meaning that it had under that format, and
every run folder's config states its format. To change a default, raise `CONFIG_FORMAT`, and add a
function to `_CONFIG_UPGRADES` that writes the old default into configs of the format before.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from .names import shipped
from .users_code import names_code

CONFIG_FORMAT = 2

Data = dict[str, Any]


# Training configs


def _keep_adam_for_ppo(config: Data) -> Data:
    """Pin `adam`, which was the default optimiser of `ppo` in format 1.

    The earliest run folders have no `optimiser` key, and their checkpoints hold Adam's state.
    """
    settings = config.get("settings") or {}
    if str(config.get("algorithm", "ppo")).strip() != "ppo" or not isinstance(settings, dict):
        return config
    return config | {"settings": {"optimiser": "adam"} | settings}


# The functions that take a config from each format to the next one. The defaults of
# `device` and `checks.opponent` changed in format 2 as well. They need no function, because run
# folders always stored both keys, and the old defaults were faults that a new run should not keep.
_CONFIG_UPGRADES: dict[int, list[Callable[[Data], Data]]] = {1: [_keep_adam_for_ppo]}


def upgrade_config(config: Data, stated_format: int) -> Data:
    """Return a training config in the newest format that means what `config` meant."""
    for number in range(stated_format, CONFIG_FORMAT):
        for upgrade in _CONFIG_UPGRADES[number]:
            config = upgrade(config)
    return config | {"format": CONFIG_FORMAT}


# Checkpoints


def upgrade_checkpoint_header(header: Data) -> Data:
    """Upgrade a checkpoint's JSON header, merged with the array `sheets`."""
    return _with_network_version(_with_all_sheets(header)) if header["format"] == 1 else header


def upgrade_checkpoint_weights(arrays: Data) -> Data:
    """Remove the prefix that `torch.compile` added to the names of a user's weights."""
    return {name.replace("_orig_mod.", ""): array for name, array in arrays.items()}


def upgrade_checkpoint_state(state: Any, header: Any, saved_at: float) -> Any:
    """Upgrade the state for resuming. `saved_at` is the file's time, in seconds since 1970."""
    if not isinstance(state, dict):
        return state
    is_users = names_code(header.algorithm)
    if header.format < 2 and "ledger" in state:
        state = state | {"ledger": _with_row_times(state["ledger"], saved_at)}
    if header.format < 2 and "algorithm" in state and not is_users:
        state = state | {"algorithm": _with_sheet_numbers(state["algorithm"])}
    return _users_state_2_to_3(state) if header.format < 3 and is_users else state


def _users_state_2_to_3(state: Data) -> Data:
    """Record who counted the steps, and where `__init__` made a subclass's attributes."""
    own = state.get("algorithm")
    is_subclass = isinstance(own, dict) and own.keys() >= {"arena", "opponents", "optimiser"}
    if "ledger" in state:
        state = state | {"ledger": state["ledger"] | {"facts": {"self_counted": not is_subclass}}}
    if is_subclass:
        stored = state["algorithm"].get("attributes", {}).items()
        attributes = {name: _with_origins(node, name) for name, node in stored}
        state = state | {"algorithm": state["algorithm"] | {"attributes": attributes}}
    return state


def _with_origins(node: Any, place: str) -> Any:
    """Give a stored attribute the origin `place`, where format 2 always restored it."""
    tag, data = node
    if tag in ("plain", "scalar", "array"):
        return "plain", data[()] if tag == "scalar" else data, None
    if tag == "network":
        return "alias", "self.network", None
    if tag in ("list", "tuple", "set", "deque"):
        data = [_with_origins(item, f"{place}[{n}]") for n, item in enumerate(data[0])], data[1]
    elif tag in ("dict", "OrderedDict", "Counter", "defaultdict"):
        items = ((_with_origins(k, ""), _with_origins(v, f"{place}[{k[1]!r}]")) for k, v in data)
        data = [*items], None
    elif tag == "tensor":
        data = data, False
    elif tag == "copy":
        tag, data = "module", (data, ([], []), {})
    return tag, data, place


def _with_all_sheets(header: Data) -> Data:
    """Move a single `sheet` into `sheets`. The sheets of earlier runs were not recorded."""
    rest = dict(header)
    if (sheet := rest.pop("sheet", None)) is not None:
        rest["sheets"] = {"training": sheet, "checks": None}
    return rest | {"sheets": rest["sheets"] | {"earlier": []}}


def _with_network_version(header: Data) -> Data:
    """Copy the observation version from the environment's name into a user's network."""
    network = header["network"]
    if not (network and names_code(network["kind"])):
        return header
    version = int(header["environment"] == "EchtSpitze-v1")
    return header | {"network": network | {"shape": network["shape"] | {"version": version}}}


def _with_row_times(ledger: Data, saved_at: float) -> Data:
    """Add times to the rows of metrics, by counting back from the save."""
    if ledger.get("times"):
        return ledger
    start = saved_at - ledger["seconds"]
    return ledger | {"times": [start + row["seconds"] for row in ledger["rows"]]}


def _with_sheet_numbers(learner: Data) -> Data:
    """Put stored games on sheet 0. Before there were pools, a game did not record its sheet."""
    games = {name: learner[name] for name in ("arena", "replay") if name in learner}
    return learner | {
        name: {"sheets": np.zeros(stored["states"].shape[:-1], np.int64)} | stored
        for name, stored in games.items()
    }


# Benchmark folders


# The defaults of a training config that have changed since format 1.
_DEFAULTS_OF_FORMAT_1 = {"settings.optimiser": "adam"}


def upgrade_benchmark(manifest: Data) -> Data:
    """Return the data of `benchmark.json` in the newest format."""
    for number, upgrade in enumerate((_benchmark_1_to_2, _benchmark_2_to_3, _benchmark_3_to_4), 1):
        manifest = upgrade(manifest) if manifest.get("format") == number else manifest
    return manifest


def _benchmark_1_to_2(manifest: Data) -> Data:
    """Replace the digest with hashes, and state what format 1 left implicit.

    A benchmark of format 1 counted its seconds on the wall clock, and it was scored on the first
    sheets of each training pool. Its hashes are not known, so they are taken when it is resumed.
    """
    unhashed = {"code": dict.fromkeys(manifest["code"]), "files": None}
    entries = [
        entry | unhashed | {"earlier_defaults": _DEFAULTS_OF_FORMAT_1}
        for entry in manifest["entries"]
    ]
    tasks = [
        task | {"scored_places": list(range(len(task.get("scored", {}).get("train", []))))}
        for task in manifest["tasks"]
    ]
    kept = {key: value for key, value in manifest.items() if key not in ("digest", "code")}
    return kept | {"format": 2, "clock": "wall", "entries": entries, "tasks": tasks}


def _benchmark_2_to_3(manifest: Data) -> Data:
    """State each task's scale. Format 2 ranked games with rivals by the wins over greedy."""
    tasks = [
        task
        | {"metric": "score" if task["players"] == 1 else "win_rate_greedy"}
        | {"tops": dict.fromkeys(["train", "test"] if task.get("test") else ["train"], task["top"])}
        for task in manifest["tasks"]
    ]
    return manifest | {"format": 3, "tasks": tasks}


def _benchmark_3_to_4(manifest: Data) -> Data:
    """Drop the hashes of a notebook's code, which format 4 computes differently."""
    entries = [entry | {"code": _comparable_hashes(entry["code"])} for entry in manifest["entries"]]
    return manifest | {"format": 4, "entries": entries}


def _comparable_hashes(code: Data) -> Data:
    """Forget the hashes of code without a file. They are taken again when the work is resumed."""
    in_memory = re.compile(r"__main__:.+|.+_[0-9a-f]{8}")
    return {name: None if in_memory.fullmatch(name) else each for name, each in code.items()}


# The published results of release 0.2.0 lack the number of weights. Each entry has a number for
# each task of its protocol, which the tests check against the networks.
_PUBLISHED_WEIGHTS = {
    "ppo-plain-100k-v1": [285273, 285273, 285273, 285273, 285273, 285273],
    "dqn-100k-v1": [285273, 285273, 285273, 285273, 285273, 285273],
    "ppo-cells-100k-v1": [15142, 15142, 15142, 15142, 15142, 15142],
    "dqn-cells-100k-v1": [15142, 15142, 15142, 15142, 15142, 15142],
    "ppo-100k-v1": [6050, 6050, 6050, 6050, 9872, 6050],
    "alphazero-100k-v1": [36002, 36002, 36002, 36002, 51701, 36002],
    "td-general-100k-v1": [93050, 93050, 93050, 93050, 93050, 93050],
    "ppo-plain-1m-v1": [285273, 285273, 285273, 285273, 285273, 285273],
    "dqn-1m-v1": [285273, 285273, 285273, 285273, 285273, 285273],
    "ppo-cells-1m-v1": [15142, 15142, 15142, 15142, 15142, 15142],
    "ppo-1m-v1": [6050, 6050, 6050, 6050, 9872, 6050],
    "td-general-1m-v1": [93050, 93050, 93050, 93050, 93050, 93050],
}


def upgrade_outcome(outcome: Data, settings: Data) -> Data:
    """Return the data of a benchmark's `result.json` in the newest format.

    Format 1 left the run's versions and config, which are its `settings`, in the run's folder.
    Each of our learners that had no key for its optimiser used Adam. A subclass of ours is known by
    its `Settings`, and any other algorithm counted its own steps.
    """
    if outcome.get("format", 1) != 1:
        return outcome
    ours = {"config.settings.games", "config.settings.minibatch", "config.settings.learning_rate"}
    algorithm = settings.get("config.algorithm")
    is_learner = bool(algorithm) and (not names_code(str(algorithm)) or ours <= settings.keys())
    return outcome | {
        "format": 2,
        "settings": settings,
        "self_counted": bool(algorithm) and not is_learner,
        "optimiser": settings.get("config.settings.optimiser", "adam") if is_learner else None,
    }


def upgrade_published_entry(published: Data) -> Data:
    """Return the data of a published entry with its outcomes in the newest format."""
    if published.get("format", 1) != 1:
        return published
    weights, runs = _PUBLISHED_WEIGHTS.get(published["entry"]["label"]), []
    for run in published["runs"]:
        outcome = upgrade_outcome(run["outcome"], published["settings"] | run.get("settings", {}))
        counted = {"weights": weights[run["task"]]} if weights else {}
        runs.append(run | {"outcome": counted | outcome})
    return published | {"format": 2, "runs": runs}


# Tuning folders


def upgrade_tuning(manifest: Data) -> Data:
    """Return the data of `tuning.json` in the newest format.

    Format 1 held the tuning file itself, and the absolute path of the folder that it was in.
    """
    if manifest.get("format", 1) != 1:
        return manifest
    rest = {key: value for key, value in manifest.items() if key not in ("config", "config_folder")}
    outside = {"data": manifest["config"], "folder": manifest["config_folder"]}
    return rest | {"format": 2, "code": _comparable_hashes(rest["code"]), "outside_config": outside}


# Minari datasets


_AGENTS = "random optimal greedy greedy-v0 ppo ppo-v0 best best-v0 best-v1 general general-v0 mcts"
_SHIPPED_NAMES = {"opponent": _AGENTS.split(), "sheet": ["mini", "level1", "level2", "level3"]}


def upgrade_env_keywords(keywords: Data) -> Data:
    """Return the stored keywords of the Gymnasium environment, with their meaning unchanged.

    Minari passes these keywords straight to the environment. Since format 2 they always include
    `dtype` and `illegal`. Format 1 relied on the defaults of its time for those, and wrote the
    names of shipped agents and sheets without a prefix.
    """
    if "dtype" in keywords and "illegal" in keywords:
        return keywords
    upgraded = {"dtype": "int8", "illegal": "replace"} | keywords
    for key, names in _SHIPPED_NAMES.items():
        if isinstance(name := keywords.get(key), str) and name.partition("@")[0] in names:
            upgraded[key] = shipped(name)
    return upgraded


# Game records


def upgrade_record(fields: Data) -> Data:
    """Return the fields of a record with the keys that format 2 added.

    Format 1 stored neither the fingerprints of checkpoints nor the replaced agents.
    """
    is_format_1 = fields.get("format") in (1, "1")
    return {"fingerprints": None, "replaced": []} | fields if is_format_1 else fields
