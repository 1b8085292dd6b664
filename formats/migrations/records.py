"""This module upgrades the game records that older releases wrote."""

from typing import Any


def upgrade_record(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of a record with the keys that format 2 added.

    Format 1 stored neither the fingerprints of checkpoints nor the agents that were replaced.
    """
    is_format_1 = fields.get("format") in (1, "1")
    return {"fingerprints": None, "replaced": []} | fields if is_format_1 else fields
