"""The game behind the APIs of other libraries, and two of our own. None imports torch."""

import warnings

import gymnasium
import pettingzoo

from ..formats.errors import InputError
from ..game.observations.parts import OBSERVATION_PARTS
from ..game.sheets.loading import sheet_dict
from . import echt_spitze_v0, echt_spitze_v1, text
from .batch import GameBatch
from .simulator import Simulator

__all__ = [
    "OBSERVATION_PARTS",
    "GameBatch",
    "InputError",
    "Simulator",
    "echt_spitze_v0",
    "echt_spitze_v1",
    "sheet_dict",
    "text",
]

for _version in (0, 1):
    _id, _module = f"EchtSpitze-v{_version}", f"{__name__}.echt_spitze_v{_version}"
    pettingzoo.register("aec", _id, entry_point=f"{_module}:env")
    pettingzoo.register("parallel", _id, entry_point=f"{_module}:parallel_env")
    # The Gymnasium environment has opponents, so its code is in `agents`, which is imported when
    # one is made. Datasets store `kwargs`, so the defaults that a replay depends on are spelt out.
    gymnasium.register(
        _id,
        entry_point="echt_spitze.agents.single_agent.gymnasium_envs:SeatEnv",
        vector_entry_point="echt_spitze.agents.single_agent.gymnasium_envs:SeatVectorEnv",
        kwargs={"version": _version, "dtype": "float32", "illegal": "raise"},
        order_enforce=False,  # It checks the order itself, and a wrapper would hide its picture.
        disable_env_checker=True,
    )
gymnasium.register(
    "EchtSpitzeText-v0",
    entry_point="echt_spitze.agents.single_agent.text_env:TextEnv",
    order_enforce=False,
    disable_env_checker=True,
)
# Gymnasium assumes that version 1 replaces version 0, but both versions are here to stay.
warnings.filterwarnings("ignore", ".*EchtSpitze-v0 is out of date", DeprecationWarning)
