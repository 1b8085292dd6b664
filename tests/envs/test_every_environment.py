"""Checks of the behaviour that all environments share."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

from echt_spitze.agents.sb3 import make_vec_env
from echt_spitze.envs import GameBatch, InputError, echt_spitze_v1
from echt_spitze.game.state import KEEP

ID = "echt_spitze.envs:EchtSpitze-v1"
COPIERS = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


class AEC:
    """A driver of one solo game. Each kind of environment has such a class."""

    make = staticmethod(echt_spitze_v1.env)

    def __init__(self, **options):
        self.env = self.make(players=1, sheet="level1@0-49", **options)

    def reset(self, seed=None):
        self.env.reset(seed=seed)
        return self.env.last()[0]["observation"].tobytes()

    def step(self, action):
        """Take an action, and return whether it was replaced."""
        self.env.step(action)
        return self.env.last()[4]["replaced"]

    def sample(self):
        return self.env.action_space("player_0").sample()


class Parallel(AEC):
    make = staticmethod(echt_spitze_v1.parallel_env)

    def reset(self, seed=None):
        return self.env.reset(seed=seed)[0]["player_0"]["observation"].astype(np.int8).tobytes()

    def step(self, action):
        return self.env.step({"player_0": action})[4]["player_0"]["replaced"]


class Batch(AEC):
    make = staticmethod(lambda **options: GameBatch(1, **options))

    def reset(self, seed=None):
        return self.env.reset(seed=seed).observation.tobytes()

    def step(self, action):
        self.env.step([action])
        return self.env.replaced[0]

    def sample(self):
        return self.env.sample()[0]


class Gymnasium(AEC):
    make = staticmethod(lambda **options: gymnasium.make(ID, **options))

    def reset(self, seed=None):
        return self.env.reset(seed=seed)[0].astype(np.int8).tobytes()

    def step(self, action):
        return self.env.step(action)[4]["replaced"]

    def sample(self):
        return self.env.action_space.sample()


class Vector(Gymnasium):
    make = staticmethod(lambda **options: gymnasium.make_vec(ID, 1, **options))

    def step(self, action):
        return self.env.step([action])[4]["replaced"][0]

    def sample(self):
        return self.env.action_space.sample()[0]


class SB3(Gymnasium):
    make = staticmethod(lambda **options: make_vec_env(1, **options))

    def reset(self, seed=None):
        if seed is not None:
            self.env.seed(seed)
        return self.env.reset().astype(np.int8).tobytes()

    def step(self, action):
        return self.env.step(np.array([action]))[3][0]["replaced"]


@pytest.fixture(params=[AEC, Parallel, Batch, Gymnasium, Vector, SB3])
def kind(request):
    return request.param


@pytest.mark.parametrize("action", [KEEP, 88, -1])
def test_an_illegal_action_raises_with_advice_unless_replacing_was_asked_for(kind, action):
    strict, lenient = kind(), kind(illegal="replace")
    assert strict.reset(seed=0) == lenient.reset(seed=0)
    message = rf'^{action} is not a legal .* are \[\d.* action mask .* illegal="replace"'
    with pytest.raises(InputError, match=message):
        strict.step(action)
    assert lenient.step(action)
    assert not lenient.step(KEEP)


@pytest.mark.parametrize("copier", COPIERS)
def test_samples_are_legal_in_an_environment_and_in_its_copy(kind, copier):
    game = kind()
    game.reset(seed=0)
    twin = copier(game)
    for each in (twin, game):
        assert len({each.sample() for _ in range(60)}) > 3
        assert not any(each.step(each.sample()) for _ in range(12))


@pytest.mark.parametrize("copier", COPIERS)
def test_copies_that_are_reset_at_once_play_different_dice(kind, copier):
    game = kind()
    first = game.reset(seed=0)
    copies = [copier(game) for _ in range(3)]
    assert len({each.reset() + each.reset() for each in (game, *copies)}) == 4
    assert copier(game).reset(seed=0) == first


def test_a_copy_that_has_moved_carries_on_the_sequence_of_games(kind):
    game = kind()
    game.reset(seed=0)
    twin = copy.deepcopy(game)
    twin.step(twin.sample())
    assert twin.reset() == game.reset()


def test_a_seed_and_sheet_weights_give_the_same_games_everywhere(kind):
    games = kind(), AEC()
    for game in games:
        game.env.set_sheet_weights(np.arange(50) % 7 == 3)
    first, second = ([game.reset(seed) for seed in (5, None, None)] for game in games)
    assert first == second
    assert first[0] != AEC().reset(seed=5)


def test_a_pickled_action_space_leaves_its_environment_behind():
    game = Gymnasium()
    game.reset(seed=0)
    stored = pickle.dumps(game.env.action_space)
    assert b"single_agent" not in stored
    assert pickle.loads(stored) == gymnasium.spaces.Discrete(88)
