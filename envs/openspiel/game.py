"""What OpenSpiel needs to know of a setup: its kind of game, its limits and its observers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyspiel

from ...formats.errors import InputError
from ...game.scoring import MARGIN, SCORE, WIN, reward_code, score
from ...game.setup import GameSetup
from ...game.sheets.model import FACES
from ...game.state import ACTIONS, SEATS
from ..simulator import Simulator
from .memory import MOST_MARKS, Memory
from .observer import Observer
from .state import GameState

NAME = "echt_spitze"
DEFAULTS = {"players": 2, "sheet": "level1", "reward": "default"}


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
    def __init__(self, params: Mapping[str, Any]) -> None:
        self.setup = setup = GameSetup(params["sheet"], params["players"])
        players, name = setup.players, None if params["reward"] == "default" else params["reward"]
        self.simulator, reward = (
            Simulator(players, setup.source, name),
            reward_code(name, players),
        )
        self.rounds = int(setup.sheet_rules["rounds"].max())
        self.first_state, self.empty_memory = (
            self.simulator.initial(1),
            Memory(self.rounds, players),
        )
        zero_sum = reward == WIN or (reward == MARGIN and players == 2)
        lowest, highest = _utility_range(setup, reward)
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=max(FACES, len(setup.sheet_rules)),
            num_players=players,
            min_utility=lowest,
            max_utility=highest,
            utility_sum=0.0 if zero_sum else None,
            max_game_length=self.rounds * (players + 1 + MOST_MARKS * players),
        )
        super().__init__(game_type(zero_sum), info, params)

    def new_initial_state(self) -> GameState:
        return GameState(self)

    def max_chance_nodes_in_history(self) -> int:
        """A pool's sheet, then in each round all the dice and two of them again."""
        return self.setup.is_pool + self.rounds * (self.setup.players + 4)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Observer:
        """Without a kind of observation, OpenSpiel passes the parameters in its place."""
        if not isinstance(kind, pyspiel.IIGObservationType):
            kind, params = pyspiel.IIGObservationType(perfect_recall=False), params or kind
        own = kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params or not (own and kind.public_info):
            raise InputError("an observer sees what one player does, and takes no parameters")
        return Observer(self.new_initial_state(), kind.perfect_recall)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return Game, (self.get_parameters(),)


def _utility_range(setup: GameSetup, reward: int) -> tuple[float, float]:
    if reward == WIN:
        return -1 / (setup.players - 1), 1
    every: Any = np.int64(-1)  # all goals, as the type that `score` is compiled for
    most = max(  # a full sheet with every large bonus, and a point for each icon
        score(rules, rules["spaces"], every, every) + int(rules["bubbles"]).bit_count()
        for rules in setup.sheet_rules
    )
    return 0 if reward == SCORE else -most, most
