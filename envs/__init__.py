"""The game: sheets, rules, observations and environments. Nothing here imports torch."""

import warnings

import gymnasium
import pettingzoo

from ..formats.errors import InputError
from ..game.observations.parts import OBSERVATION_PARTS
from ..game.sheets.loading import sheet_dict
from . import echt_spitze_v0, echt_spitze_v1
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
]

for _version in (0, 1):
    _id, _module = f"EchtSpitze-v{_version}", f"{__name__}.echt_spitze_v{_version}"
    pettingzoo.register("aec", _id, entry_point=f"{_module}:env")
    pettingzoo.register("parallel", _id, entry_point=f"{_module}:parallel_env")
    # This view has opponents, so it lives with the agents. They are imported only when it is made.
    gymnasium.register(
        _id,
        entry_point="echt_spitze.agents.single_agent.gymnasium_envs:SeatEnv",
        vector_entry_point="echt_spitze.agents.single_agent.gymnasium_envs:SeatVectorEnv",
        kwargs={"version": _version},
        order_enforce=False,  # it checks for itself, and wrappers would hide it from notebooks
        disable_env_checker=True,
    )
# Gymnasium takes a higher number for a replacement, but both versions stay.
warnings.filterwarnings("ignore", ".*EchtSpitze-v0 is out of date", DeprecationWarning)
