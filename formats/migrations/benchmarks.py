"""These functions upgrade the data of a stored benchmark, which is its file `benchmark.json`."""

from typing import Any

# Format 1 was written while this key of a training config had another default.
_DEFAULTS_OF_FORMAT_1 = {"settings.optimiser": "adam"}


def upgrade_benchmark(plan: dict[str, Any]) -> dict[str, Any]:
    """Return the data of `benchmark.json` in the newest format."""
    return _benchmark_1_to_2(plan) if plan.get("format") == 1 else plan


def _benchmark_1_to_2(plan: dict[str, Any]) -> dict[str, Any]:
    """Format 2 has hashes in place of a digest, and states what format 1 left to the code.

    A benchmark of format 1 counted its seconds on the wall clock, and it was scored on the first
    sheets of each training pool. Its hashes are not known, so they are taken when it is resumed.
    """
    unhashed = {"code": dict.fromkeys(plan["code"]), "files": None}
    entries = [
        entry | unhashed | {"earlier_defaults": _DEFAULTS_OF_FORMAT_1} for entry in plan["entries"]
    ]
    tasks = [
        task | {"scored_places": list(range(len(task.get("scored", {}).get("train", []))))}
        for task in plan["tasks"]
    ]
    kept = {key: value for key, value in plan.items() if key not in ("digest", "code")}
    return kept | {"format": 2, "clock": "wall", "entries": entries, "tasks": tasks}
