"""Migrations of what a Minari dataset stores about its environment."""

from typing import Any

from ..names import shipped

_AGENTS = "random optimal greedy greedy-v0 ppo ppo-v0 best best-v0 best-v1 general general-v0 mcts"
_SHIPPED_NAMES = {"opponent": _AGENTS.split(), "sheet": ["mini", "level1", "level2", "level3"]}


def upgrade_env_keywords(keywords: dict[str, Any]) -> dict[str, Any]:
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
