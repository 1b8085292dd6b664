"""The names that the page shows for the players."""

import re
from collections.abc import Collection, Sequence

from ...game.records import PERSON, Record
from .agent_list import RESERVED_NAMES

_FILE_ENDING = re.compile(r"([/\\]best)?\.safetensors(?=(@\d+)?$)|[/\\]+$")


def short_name(name: str, others: Collection[str] = ()) -> str:
    """Return the shortest end of a checkpoint's path that tells it from `others` and our agents.

    For example, `/home/runs/mine/best.safetensors` becomes `mine`. A name that is no path stays.
    """
    taken = {*RESERVED_NAMES, "best", "latest", "general", "greedy", "ppo"}
    taken.update(ending for other in others if other != name for ending in _endings(other))
    return next((ending for ending in _endings(name) if ending not in taken), name)


def seat_names(record: Record, step: int | None = None) -> list[str]:
    """Return what to call each seat's present player, or its player at action number `step`."""
    present = _distinct(record.names)
    if step is None:
        return present
    shown, earlier = list(present), _distinct(record.names_at(step))
    for seat in {old.seat for old in record.replaced if step < old.until}:
        shown[seat] = earlier[seat] + " (earlier)" * (earlier[seat] in present)
    return shown


def _distinct(names: Sequence[str]) -> list[str]:
    """Call the only person "You", and give the seats that share a name their numbers."""
    person = "You" if names.count(PERSON) == 1 else "Player"
    shown = [person if name == PERSON else short_name(name, names) for name in names]
    numbered = {name for name in shown if shown.count(name) > 1}
    return [
        name if name not in numbered else f"{name} {n}" if name == "Player" else f"{name} ({n})"
        for n, name in enumerate(shown, 1)
    ]


def _endings(path: str) -> list[str]:
    """Return the last part of a path, its last two parts, and so on."""
    parts = re.split(r"[/\\]", _FILE_ENDING.sub("", path))
    return [ending for n in range(len(parts)) if (ending := "/".join(parts[-n - 1 :]))]
