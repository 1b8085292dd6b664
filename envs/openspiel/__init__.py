"""The game in OpenSpiel. Importing this package registers `echt_spitze`."""

import pyspiel

from .bot import AgentBot
from .game import Game, game_type

__all__ = ["AgentBot"]

pyspiel.register_game(game_type(), Game)
