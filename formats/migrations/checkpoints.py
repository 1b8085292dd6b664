"""Migrations of checkpoints. Each function takes stored data of format 1 and returns format 2."""

from typing import Any

import numpy as np

from ..users_code import names_code


def upgrade_checkpoint_header(header: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a checkpoint's JSON header, into which the reader has put the array `sheets`."""
    return _with_network_version(_with_all_sheets(header)) | {"format": 2}


def upgrade_checkpoint_weights(arrays: dict[str, Any]) -> dict[str, Any]:
    """Remove the prefix that `torch.compile` added to the names of a user's weights."""
    return {name.replace("_orig_mod.", ""): array for name, array in arrays.items()}


def upgrade_checkpoint_state(state: Any, algorithm: str, saved_at: float) -> Any:
    """Upgrade the state for resuming. `saved_at` is the file's time, in seconds since 1970."""
    if not isinstance(state, dict):
        return state
    if "ledger" in state:
        state = state | {"ledger": _with_row_times(state["ledger"], saved_at)}
    if "algorithm" in state and not names_code(algorithm):
        state = state | {"algorithm": _with_sheet_numbers(state["algorithm"])}
    return state


def _with_all_sheets(header: dict[str, Any]) -> dict[str, Any]:
    """Move a single `sheet` into `sheets`. The sheets of earlier runs were not recorded."""
    rest = dict(header)
    if (sheet := rest.pop("sheet", None)) is not None:
        rest["sheets"] = {"training": sheet, "checks": None}
    return rest | {"sheets": rest["sheets"] | {"earlier": []}}


def _with_network_version(header: dict[str, Any]) -> dict[str, Any]:
    """Note in a user's network which observations it reads. Only the environment said so."""
    network = header["network"]
    if not (network and names_code(network["kind"])):
        return header
    version = int(header["environment"] == "EchtSpitze-v1")
    return header | {"network": network | {"shape": network["shape"] | {"version": version}}}


def _with_row_times(ledger: dict[str, Any], saved_at: float) -> dict[str, Any]:
    """Give the rows of metrics the times that they lacked, by counting back from the save."""
    if ledger.get("times"):
        return ledger
    start = saved_at - ledger["seconds"]
    return ledger | {"times": [start + row["seconds"] for row in ledger["rows"]]}


def _with_sheet_numbers(learner: dict[str, Any]) -> dict[str, Any]:
    """Put stored games on sheet 0. Before there were pools, a game did not record its sheet."""
    games = {name: learner[name] for name in ("arena", "replay") if name in learner}
    return learner | {
        name: {"sheets": np.zeros(stored["states"].shape[:-1], np.int64)} | stored
        for name, stored in games.items()
    }
