import copy
import os
import pickle
import random
import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import generate_playthrough, ismcts, mcts
from open_spiel.python.observation import make_observation

from echt_spitze.agents import load_agent
from echt_spitze.envs import InputError, echt_spitze_v0, sheet_dict, text
from echt_spitze.envs.openspiel import AgentBot
from helpers import EVERY_SETTING, REFERENCE_GAMES

SOME_SETTINGS = [("level1", 2), ("level2", 1), ("level3", 1), ("mini", 3), ("mini", 4)]
SETTINGS = EVERY_SETTING if "EVERY_SETTING" in os.environ else SOME_SETTINGS


def load(sheet="mini", players=2, **others):
    return pyspiel.load_game("echt_spitze", {"sheet": sheet, "players": players, **others})


def along_a_game(game, seed):
    state, rng = game.new_initial_state(), random.Random(seed)
    while not state.is_terminal():
        yield state.clone()
        state.apply_action(rng.choice(state.legal_actions()))
    yield state


def known_to(state, seat):
    strings = state.information_state_string(seat), state.observation_string(seat)
    return strings, state.information_state_tensor(seat), state.observation_tensor(seat)


@pytest.mark.parametrize("sheet, players", SETTINGS)
def test_openspiels_own_checks_pass(sheet, players):
    pyspiel.random_sim_test(load(sheet, players), 1, serialize=True, verbose=False)


@pytest.mark.parametrize("players, reward", [(2, "margin"), (3, "margin"), (2, "score")])
def test_they_pass_on_a_pool_with_other_rewards(players, reward):
    game = load("mini@0-7", players, reward=reward)
    pyspiel.random_sim_test(game, 1, serialize=True, verbose=False)
    assert game.new_initial_state().chance_outcomes() == [(place, 1 / 8) for place in range(8)]


def test_a_game_equals_the_aec_environments_with_a_chance_node_for_each_die():
    record = next(
        game for game in REFERENCE_GAMES if game["sheet"] == "level2" and game["players"] > 1
    )
    players, rolls = record["players"], record["rolls"]
    state, env = load("level2", players).new_initial_state(), echt_spitze_v0.env(players, "level2")
    env.reset(options={"rolls": rolls})
    rounds = iter(rolls)
    for seat, _, action in record["steps"]:
        while state.is_chance_node():
            (first, second), common = next(rounds), set(range(players + 2))
            for face in first:
                assert state.chance_outcomes() == [(side, 1 / 6) for side in range(6)]
                state.apply_action(face)
        seen = env.last()[0]
        assert state.current_player() == seat
        assert state.legal_actions_mask() == seen["action_mask"].tolist()
        assert state.observation_tensor() == seen["observation"].tolist()
        env.step(action)
        state.apply_action(action)
        common -= {action // 10}
        for slot in sorted(common) if action == 61 else ():
            state.apply_action(second[slot])
    assert state.returns() == [env.rewards[agent] for agent in env.possible_agents]


def test_resampling_changes_rivals_secret_marks_and_nothing_that_the_seat_knows():
    sampler, changed = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0), 0
    for state in list(along_a_game(load(players=3), 0))[:45]:
        for seat in range(3):
            other = state.resample_from_infostate(seat, sampler)
            assert known_to(other, seat) == known_to(state, seat)
            assert other.current_player() == state.current_player()
            changed += other.history() != state.history()
    assert changed > 5


def test_an_information_state_recalls_all_that_its_seat_has_seen_and_done():
    game, pasts, tensors = load(), {}, {}
    for seed in range(30):
        state, rng, past = game.new_initial_state(), random.Random(seed), []
        while len(past) < 5:  # With few choices, different games reach the same states.
            if state.current_player() == 1:
                key = state.information_state_string()
                tensor = np.array(state.information_state_tensor()).tobytes()
                assert pasts.setdefault(key, list(past)) == past
                assert tensors.setdefault(tensor, key) == key
            legal = state.legal_actions()
            action = rng.choice(legal) if 87 in legal else 5 if state.is_chance_node() else legal[0]
            past += [(key, action)] if state.current_player() == 1 else []
            state.apply_action(action)
    assert 20 < len(pasts) == len(tensors) < 30 * 5


def test_copies_carry_on_independently():
    game = load("mini@3-4")
    for state in list(along_a_game(pickle.loads(pickle.dumps(game)), 1))[:24:3]:
        before = known_to(state, 1)
        stored = pyspiel.serialize_game_and_state(game, state)
        loaded = pyspiel.deserialize_game_and_state(stored)[1]
        for twin in (loaded, copy.deepcopy(state), pickle.loads(pickle.dumps(state))):
            assert (twin.history(), known_to(twin, 1)) == (state.history(), before)
            twin.apply_action(twin.legal_actions()[0])
        assert known_to(state, 1) == before


def test_bad_input_is_refused_and_changes_nothing():
    first, *_, last = states = list(along_a_game(load(), 0))
    for state, action in ((first, 6), (states[4], 87), (last, 0)):
        before = str(state), state.history()
        with pytest.raises(InputError, match="legal actions"):
            state.apply_action(action)
        assert (str(state), state.history()) == before
    with pytest.raises(InputError, match="players must be"):
        load(players=5)
    with pytest.raises(InputError, match="take no parameters"):
        make_observation(load(), params={"depth": 1})
    assert make_observation(load(), pyspiel.IIGObservationType(False, False)) is None


def test_openspiel_writes_a_playthrough():
    lines = generate_playthrough.playthrough("echt_spitze(sheet=mini@0-1,players=1)", None, seed=0)
    assert "IsTerminal() = True" in lines and '"re-roll"' in lines


ODD_NAME = "50% [Game]#.yaml" if sys.platform == "win32" else "50% [Game]|#\n.yaml"


@pytest.mark.parametrize("name", ["a, b.yaml", "a=(b.yaml", ODD_NAME, "12", "True"])
def test_a_state_pickles_whatever_the_sheets_path(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(str(sheet_dict("mini@5")))
    game = pickle.loads(pickle.dumps(load(name)))
    state = list(along_a_game(game, 0))[12]
    assert str(pickle.loads(pickle.dumps(state))) == str(state)


def test_the_strings_use_the_words_of_the_prompts():
    for state in along_a_game(load("mini@0-3"), 0):
        if (seat := state.current_player()) >= 0:
            seen = np.array(state.observation_tensor())
            assert state.observation_string() in text.describe(seen)
            names = {state.action_to_string(action): action for action in state.legal_actions()}
            assert names == text.legal_moves(seen)
            name, action = names.popitem()
            assert name in state.child(action).information_state_string(seat).splitlines()[-1]


def test_our_agents_play_as_bots():
    game, bots = load(), [AgentBot(load_agent(name, "mini", 2, 0)) for name in ("random", "greedy")]
    returns = [pyspiel.evaluate_bots(game.new_initial_state(), bots, seed) for seed in range(4)]
    assert returns == [[-1, 1]] * 4


def test_openspiels_ismcts_beats_random_play(tmp_path):
    (path := tmp_path / "short.yaml").write_text(str(sheet_dict("mini") | {"round_limit": 2}))
    game, rng = load(str(path), reward="margin"), np.random.RandomState(0)
    bot = ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 4, 25, random_state=rng)
    sampler = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0)  # The bot's own sampler is not seeded.
    bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, sampler))
    bots = [pyspiel.make_uniform_random_bot(0, 0), bot]
    margins = [pyspiel.evaluate_bots(game.new_initial_state(), bots, seed)[1] for seed in range(6)]
    assert np.mean(margins) > 1
