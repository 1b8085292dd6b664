"""Tell whether a run has overrun its budget, and how to prevent that."""

from collections.abc import Collection

from ...agents.contracts import OVERRUN

LIMIT = f"{OVERRUN:.0%}"  # How far a run may end past its budget.
_BATCH_KEYS = ("settings.games", "settings.horizon")


def overrun(taken: float, budget: float) -> float:
    """Return the share of the budget by which a run ended past it, or 0 if that is allowed."""
    return taken / budget - 1 if taken > budget * (1 + OVERRUN) else 0.0


def how_to_shrink(config_keys: Collection[str]) -> str:
    """Return advice on making a batch smaller, for a config with these dotted keys."""
    if keys := [key for key in _BATCH_KEYS if key in config_keys]:
        return f"lower {' or '.join(keys)}, so that a batch is a small part of the budget"
    return "take fewer steps in each call of learn(), or return when task.should_stop says so"
