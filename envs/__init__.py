"""The game: sheets, rules, observations and environments. Nothing here imports torch."""

import pettingzoo

from . import echt_spitze_v0
from .batch import GameBatch
from .errors import InputError
from .observation import OBSERVATION_PARTS

__all__ = ["OBSERVATION_PARTS", "GameBatch", "InputError", "echt_spitze_v0"]

pettingzoo.register("aec", "EchtSpitze-v0", entry_point=f"{__name__}.echt_spitze_v0:env")
