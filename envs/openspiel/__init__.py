"""This package provides the game to OpenSpiel. Importing it registers `echt_spitze`."""

import pyspiel

from .bot import AgentBot
from .game import Game, game_type

__all__ = ["AgentBot"]

pyspiel.register_game(game_type(), Game)
