"""Games played by an independent implementation of the rules replay exactly."""

import numpy as np
import pytest

from echt_spitze.envs import echt_spitze_v0
from echt_spitze.game.observations.decoding import decode
from echt_spitze.game.rules import hide_from
from helpers import REFERENCE_GAMES, legal, sheet_of


def replay(game):
    env = echt_spitze_v0.env(players=game["players"], sheet=sheet_of(game))
    env.reset(seed=0, options={"rolls": game["rolls"]})
    for seat, mask, action in game["steps"]:
        yield env, seat, int(mask, 16)
        env.step(action)
    yield env, None, 0


@pytest.mark.parametrize("game", REFERENCE_GAMES)
def test_seats_legal_actions_and_scores_match(game):
    for env, seat, mask in replay(game):
        assert sum(1 << action for action in legal(env)) == mask
        assert seat is None or env.agent_selection == f"player_{seat}"
    assert all(env.terminations.values())
    assert not any(env.truncations.values())
    assert env.last()[4]["scores"] == game["scores"]


@pytest.mark.parametrize("game", REFERENCE_GAMES)
def test_every_observation_decodes_to_what_its_seat_knows(game):
    for env, _, _ in replay(game):
        setup = env._setup
        views, seats = decode(setup, env.state().reshape(game["players"], -1))
        assert seats.tolist() == list(range(game["players"]))
        for seat, view in enumerate(views):
            known = env._games.states.copy()
            hide_from(setup.rules, known[0], seat)
            assert view.tobytes() == known.tobytes()
            assert not np.delete(view["fresh"], seat).any()
