"""Tests of `Simulator`."""

import itertools
import os
import pickle

import numpy as np
import pytest

from echt_spitze.agents import solve
from echt_spitze.envs import InputError, Simulator, echt_spitze_v1, sheet_dict
from echt_spitze.game.state import PASS, ROLL_AGAIN
from helpers import EVERY_SETTING

SETTINGS = [*EVERY_SETTING, ("level3@0-5", 3)]
GAMES = int(os.environ.get("SIMULATOR_GAMES", 3))  # Each setup plays this many games.


def random_actions(sim, states, rng):
    return (sim.legal(states) * rng.random((len(states), 88))).argmax(axis=1)


def along_games(sim, games=4):
    """Return every distinct state of some random games, with chance nodes and final states."""
    rng, seen = np.random.default_rng(0), [sim.initial(games)]
    while (sim.seat(seen[-1]) != sim.OVER).any():
        seen.append(sim.roll(seen[-1], rng.integers(6, size=(games, 6))))
        seen.append(sim.step(seen[-1], random_actions(sim, seen[-1], rng)))
    return np.unique(np.concatenate(seen), axis=0)


@pytest.mark.parametrize("sheet, players", SETTINGS)
def test_games_equal_those_of_the_aec_environment(sheet, players):
    reward, rng = "margin" if players == 3 else None, np.random.default_rng(players)
    sim = Simulator(players, sheet, reward, version=1)
    env = echt_spitze_v1.env(players, sheet, reward=reward)
    for game in range(GAMES):
        rolls = rng.integers(6, size=(40, 2, 6))
        env.reset(seed=game, options={"rolls": rolls[..., : players + 2]})
        state = sim.initial(1, [env.infos["player_0"]["sheet"]])
        round_, totals = -1, np.zeros(players)
        while True:
            while sim.seat(state) == sim.CHANCE:
                is_first = sim.due(state).sum() == players + 2
                round_ += is_first
                state = sim.roll(state, [rolls[round_, 0 if is_first else 1]])
            seen = [env.observe(agent)["observation"] for agent in env.possible_agents]
            assert (sim.observe(state.repeat(players, axis=0), range(players)) == seen).all()
            assert np.allclose(sim.returns(state), totals)
            observation, _, is_over, _, info = env.last()
            assert (sim.legal(state) == observation["action_mask"]).all()
            assert (sim.scores(state) == info["scores"]).all()
            assert sim.sheet_index(state) == info["sheet"]
            if is_over:
                break
            assert env.agent_selection == f"player_{sim.seat(state)[0]}"
            actions = random_actions(sim, state, rng)
            state = sim.step(state, actions)
            env.step(actions[0])
            totals += [env.rewards[agent] for agent in env.possible_agents]
        assert sim.seat(state) == sim.OVER


def expectimax(sim, states):
    """Return each solo state's final score under perfect play. Equal states are valued once."""
    _, firsts, back = np.unique(states.view(f"V{states[0].nbytes}"), True, True)
    states = states[firsts]
    values, due = sim.returns(states)[:, 0], sim.due(states)
    deciding, actions = sim.legal(states).nonzero()
    throws = np.array([[*faces, 0, 0, 0] for faces in itertools.product(range(6), repeat=3)])
    rolling, throw = (due.any(axis=1)[:, None] & (~due @ throws.T == 0)).nonzero()
    children = [sim.step(states[deciding], actions), sim.roll(states[rolling], throws[throw])]
    if len(deciding) or len(rolling):
        chosen, rolled = np.split(expectimax(sim, np.concatenate(children)), [len(deciding)])
        values[deciding] = values[rolling] = 0
        np.maximum.at(values, deciding, chosen)
        np.add.at(values, rolling, rolled / 6 ** due[rolling].sum(axis=1))
    return values[back.ravel()]


def test_expectimax_on_the_simulator_equals_the_solver():
    sheet = sheet_dict("mini") | {"solo_rounds": 2}
    sim = Simulator(1, sheet)
    assert expectimax(sim, sim.initial(1))[0] == pytest.approx(solve(sheet), abs=1e-5)


def test_no_call_changes_its_arguments_or_a_state_that_it_is_not_for():
    sim, rng = Simulator(3, "mini"), np.random.default_rng(0)
    states = along_games(sim)
    seats, before = sim.seat(states), states.copy()
    assert set(seats) == {sim.OVER, sim.CHANCE, 0, 1, 2}
    assert (sim.legal(states).any(axis=1) == (seats >= 0)).all()
    assert (sim.due(states).any(axis=1) == (seats == sim.CHANCE)).all()
    stepped = sim.step(states, np.where(seats >= 0, random_actions(sim, states, rng), -7))
    rolled = sim.roll(states, np.where(sim.due(states), 5, 99))
    assert ((stepped != states).any(axis=1) == (seats >= 0)).all()
    assert ((rolled != states).any(axis=1) == (seats == sim.CHANCE)).all()
    assert (states == before).all()


def test_states_can_be_indexed_joined_hashed_and_pickled():
    sim = Simulator(2, "mini@0-3")
    states = along_games(sim)
    masks = sim.legal(states)
    assert sim.sheet_index(sim.initial(6)).tolist() == [0, 1, 2, 3, 0, 1]
    assert (sim.legal(states[::-2]) == masks[::-2]).all()
    assert (sim.legal(np.asfortranarray(states)) == masks).all()
    assert (sim.legal([states[9], states[4]]) == masks[[9, 4]]).all()
    assert (sim.legal(np.frombuffer(states[9].tobytes(), np.int64)) == masks[9]).all()
    other, copies = pickle.loads(pickle.dumps((sim, states)))
    assert (other.legal(copies) == masks).all()
    assert len(sim.restore(sim.observe(sim.roll(states[:0], np.zeros((0, 6), int))))) == 0


@pytest.mark.parametrize("sheet, players", [("mini", 1), ("level2", 4), ("mini@0-3", 2)])
def test_a_restored_state_has_what_its_observer_knows_and_no_more(sheet, players):
    sim = Simulator(players, sheet)
    states = along_games(sim)
    states = states[sim.seat(states) != sim.CHANCE]
    for seat in range(players):
        observations = sim.observe(states, seat)
        restored = sim.restore(observations)
        assert (sim.observe(restored, seat) == observations).all()
        public = sim.legal(states)[:, PASS] == 0
        assert (restored == states)[public].all()
        assert (restored == states).all() == (players == 1)


def test_a_rival_who_had_marked_is_asked_again_after_restoring():
    sim = Simulator(2, "mini")
    state = sim.roll(sim.initial(1), [[5] * 6])  # Every die shows a joker.
    for action in (0, 10, 60, 63):  # Both seats draft, the dice are kept, and seat 0 marks.
        state = sim.step(state, [action])
    state = sim.step(state, [PASS])  # Seat 0 gives up its extra mark.
    assert sim.seat(state) == 1
    assert sim.seat(sim.step(state, [PASS])) == sim.CHANCE
    assert sim.seat(sim.step(sim.restore(sim.observe(state)), [PASS])) == 0


def test_dice_in_the_air_show_no_face():
    sim = Simulator(1, "mini")
    states = sim.roll(sim.initial(2), [[5, 0, 0, 0, 0, 0], [5, 3, 3, 0, 0, 0]])
    states = sim.step(sim.step(states, [0, 0]), [ROLL_AGAIN] * 2)
    assert sim.due(states).tolist() == [[False, True, True, False, False, False]] * 2
    first, second = sim.observe(states)
    assert (first == second).all()
    with pytest.raises(InputError, match="chance node"):
        sim.restore(first)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda sim, s: sim.step(s, [0, 87]), r"state 1: 87 is not a legal .* are \[0, 5, 10"),
        (lambda sim, s: sim.step(s, [-1, 0]), "state 0: -1 is not a legal"),
        (lambda sim, s: sim.step(s, [0, 2**62]), "state 1: .* is not a legal"),
        (lambda sim, s: sim.step(s, [0.0, 0.0]), "2 integers"),
        (lambda sim, s: sim.step(s, None), "2 integers"),
        (lambda sim, s: sim.roll(sim.initial(1), [[0, 6, 0, 0, 0, 0]]), r"faces\[0, 1\] .* not 6"),
        (lambda sim, s: sim.roll(sim.initial(1), [[-1] * 6]), r"faces\[0, 0\] .* not -1"),
        (lambda sim, s: sim.roll(s, np.zeros((2, 4), int)), r"shape \(2, 6\)"),
        (lambda sim, s: sim.roll(s, np.zeros((2, 6))), "integers"),
        (lambda sim, s: sim.observe(s, [0, 2]), r"seats\[1\] must be from 0 to 1"),
        (lambda sim, s: sim.initial(2, [0, 1]), r"sheets\[1\] must be from 0 to 0"),
        (lambda sim, s: sim.initial(10**9), "games must be"),
        (lambda sim, s: Simulator(2, "level1").legal(s), "other rules"),
        (lambda sim, s: Simulator(3, "mini").seat(s), "other rules"),
        (lambda sim, s: sim.legal(s ^ np.eye(*s.shape, 3, int)), "has been changed"),
        (lambda sim, s: sim.legal(np.zeros_like(s)), "has been changed"),
        (lambda sim, s: sim.legal(s.astype(float)), "rows that a Simulator gave"),
        (lambda sim, s: sim.legal([s[0], s[1, 1:]]), "rows that a Simulator gave"),
        (lambda sim, s: Simulator(2, "level1").restore(sim.observe(s)), "not from 'Level 1"),
    ],
)
def test_bad_input_is_refused(call, message):
    sim = Simulator(2, "mini")
    states = sim.roll(sim.initial(2), np.zeros((2, 6), int))
    with pytest.raises(InputError, match=message):
        call(sim, states)
