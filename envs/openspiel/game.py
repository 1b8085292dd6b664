"""The game's type, limits and observers in OpenSpiel."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pyspiel

from ...formats.errors import InputError, brief
from ...game.scoring import MARGIN, SCORE, WIN, reward_code, score
from ...game.setup import GameSetup
from ...game.sheets.model import FACES
from ...game.state import ACTIONS, MAX_MARKS, SEATS
from ..simulator import Simulator
from .memory import Memory
from .observer import Observer
from .state import GameState

NAME = "echt_spitze"
DEFAULTS = {"players": 2, "sheet": "level1", "reward": "default"}

# OpenSpiel pickles a state with the game's name, such as `echt_spitze(sheet=mine.yaml)`, and has no
# way to quote a value there. A path that it would misread is percent-encoded behind a prefix.
_MISREAD = re.compile(r"[,=()\n]|^[-+.\d]*$|^([Tt]rue|[Ff]alse)$")
_ENCODED = "percent-encoded:"


def game_type(zero_sum: bool = True) -> pyspiel.GameType:
    kinds = pyspiel.GameType
    return kinds(
        short_name=NAME,
        long_name="Echt Spitze",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM if zero_sum else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=SEATS,
        min_num_players=1,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=DEFAULTS,
    )


class Game(pyspiel.Game):
    """The OpenSpiel game, with the parameters `players`, `sheet` and `reward`."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        sheet = params["sheet"]
        if sheet.startswith(_ENCODED):
            sheet = unquote(sheet.removeprefix(_ENCODED))
        elif _MISREAD.search(sheet):
            params = {**params, "sheet": _ENCODED + quote(sheet)}
        self.setup = setup = GameSetup(sheet, params["players"])
        players, name = setup.players, None if params["reward"] == "default" else params["reward"]
        self.simulator = Simulator(players, setup.source, name)
        reward = reward_code(name, players)
        self.rounds = int(setup.sheet_rules["rounds"].max())
        self.first_state = self.simulator.initial(1)
        self.empty_memory = Memory(self.rounds, players)
        zero_sum = reward == WIN or (reward == MARGIN and players == 2)
        lowest, highest = _utility_range(setup, reward)
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=max(FACES, len(setup.sheet_rules)),
            num_players=players,
            min_utility=lowest,
            max_utility=highest,
            utility_sum=0.0 if zero_sum else None,
            max_game_length=self.rounds * (players + 1 + MAX_MARKS * players),
        )
        super().__init__(game_type(zero_sum), info, params)

    def new_initial_state(self) -> GameState:
        return GameState(self)

    def max_chance_nodes_in_history(self) -> int:
        """Count one chance node for a pool's sheet, and one for each die rolled or re-rolled."""
        return self.setup.is_pool + self.rounds * (self.setup.players + 4)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Observer | None:
        """Return an observer of what one player knows, or None for any other kind of observation.

        When OpenSpiel names no kind, it passes the parameters as the first argument.
        """
        if not isinstance(kind, pyspiel.IIGObservationType):
            kind, params = pyspiel.IIGObservationType(perfect_recall=False), params or kind
        if params:
            raise InputError(f"this game's observers take no parameters, but got {brief(params)}")
        if not (kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER):
            return None
        return Observer(self.new_initial_state(), kind.perfect_recall)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return Game, (self.get_parameters(),)


def _utility_range(setup: GameSetup, reward: int) -> tuple[float, float]:
    if reward == WIN:
        return -1 / (setup.players - 1), 1
    every: Any = np.int64(-1)  # Every goal's bit, in the type that `score` takes.
    # No score exceeds a full sheet with every large bonus, plus a point for each icon.
    most = max(
        score(rules, rules["spaces"], every, every) + int(rules["bubbles"]).bit_count()
        for rules in setup.sheet_rules
    )
    return 0 if reward == SCORE else -most, most
