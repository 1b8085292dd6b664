"""This module upgrades the training configs that older releases stored.

A config that states an old `format` keeps the meaning that it had under that format. Every run
folder's config states its format. A config without `format` is read as the newest one, so it gets
today's defaults.

To change a default, raise `CONFIG_FORMAT`, and add a function that writes the old default into
configs of the format before.
"""

from collections.abc import Callable
from typing import Any

CONFIG_FORMAT = 2

Data = dict[str, Any]


def keep_adam_for_ppo(config: Data) -> Data:
    """Pin `adam`, which was the default optimiser of `ppo` in format 1.

    The earliest run folders have no `optimiser` key, and their checkpoints hold Adam's state.
    """
    settings = config.get("settings") or {}
    if str(config.get("algorithm", "ppo")).strip() != "ppo" or not isinstance(settings, dict):
        return config
    return config | {"settings": {"optimiser": "adam"} | settings}


# These are the functions that take a config from each format to the next one. The defaults of
# `device` and `checks.opponent` changed in format 2 as well. They need no function, because run
# folders always stored both keys, and the old defaults were faults that a new run should not keep.
_CONFIG_UPGRADES: dict[int, list[Callable[[Data], Data]]] = {1: [keep_adam_for_ppo]}


def upgrade_config(config: Data, stated_format: int) -> Data:
    """Return a training config in the newest format that means what `config` meant."""
    for number in range(stated_format, CONFIG_FORMAT):
        for upgrade in _CONFIG_UPGRADES[number]:
            config = upgrade(config)
    return config | {"format": CONFIG_FORMAT}
