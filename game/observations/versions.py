"""The versions of the observation.

Inside the package there is one observation, which shows the whole sheet. Users know it as version
1. Version 0 is its first `SIZES[0]` entries, so the public classes make it by asking for fewer.
"""

from ...formats.errors import InputError, whole_number
from ..setup import GameSetup
from .parts import SIZES


def chosen_version(setup: GameSetup, version: int | None) -> int:
    """Return the checked `version`. The default is 0 for one sheet and 1 for a pool."""
    if version is None:
        return int(setup.is_pool)
    if whole_number("version", version, 0, 1) == 0 and setup.is_pool:
        raise InputError(
            f"'{setup.source.name}' is a pool, which needs version 1 (echt_spitze_v1, or "
            "EchtSpitze-v1): version 0's observation does not show the whole sheet"
        )
    return int(version)


def observation_size(setup: GameSetup, version: int | None) -> int:
    """Return the length of an observation in the version that `chosen_version` gives."""
    return SIZES[chosen_version(setup, version)]
