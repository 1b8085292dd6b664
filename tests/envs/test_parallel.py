"""Tests of the Parallel environment. `FUZZ_EXAMPLES=1000` compares 1,000 games with AEC ones."""

import copy
import os
import pickle
import warnings

import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import parallel_api_test, parallel_seed_test

from echt_spitze.agents import load_agent
from echt_spitze.envs import InputError, echt_spitze_v0, echt_spitze_v1
from echt_spitze.game.state import DRAFT, EXTRA, KEEP, MARK, OVER, PASS

SHEETS = {echt_spitze_v0: "level3", echt_spitze_v1: ["mini@0-9", "level1", "level2"]}


def options_of(observation):
    return np.flatnonzero(observation["action_mask"]).tolist()


def steps(env, seed):
    """Play at random, and yield what the seats see, and their actions, before each step."""
    rng, (seen, infos) = np.random.default_rng(seed), env.reset(seed=seed)
    while env.agents:
        actions = {agent: rng.choice(options_of(seen[agent])) for agent in env.agents}
        yield seen, infos, actions
        seen, *_, infos = env.step(actions)


@pytest.mark.parametrize("module", SHEETS)
@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_pettingzoos_own_checks(module, players):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "the reset option 'options'")
        parallel_api_test(module.parallel_env(players, SHEETS[module]), num_cycles=1000)
    parallel_seed_test(lambda: module.parallel_env(players, SHEETS[module]), num_cycles=30)
    parallel_seed_test(lambda: module.parallel_env(players, illegal="replace"), num_cycles=30)


def test_it_is_registered():
    env = pettingzoo.make("parallel", "EchtSpitze-v1", players=3, sheet="mini@0-9")
    assert env.reset(options={"sheet": 4})[1]["player_2"]["sheet"] == 4


@pytest.mark.parametrize("options, dtype", [({}, np.float32), ({"dtype": np.int8}, np.int8)])
def test_observations_are_floats_unless_another_type_is_asked_for(options, dtype):
    env = echt_spitze_v0.parallel_env(2, "mini", **options)
    space = env.observation_space("player_0")
    assert space["observation"].dtype == env.state_space.dtype == dtype
    for seen, _, _ in steps(env, 0):
        assert seen["player_0"]["observation"].dtype == env.state().dtype == dtype
        assert seen["player_0"]["action_mask"].dtype == space["action_mask"].dtype == np.int8
    with pytest.raises(InputError, match="dtype must be a NumPy type"):
        echt_spitze_v1.parallel_env(dtype="text")


def test_games_equal_the_aecs_on_the_same_dice_and_choices():
    unmarked_rounds = 0
    for seed in range(int(os.environ.get("FUZZ_EXAMPLES", 24))):
        module, players = [*SHEETS][seed % 2], seed // 2 % 4 + 1
        arguments = players, SHEETS[module], ("score", "margin", "win")[seed % 3 * (players > 1)]
        parallel, aec = module.parallel_env(*arguments), module.env(*arguments)
        rng, (seen, infos) = np.random.default_rng(seed), parallel.reset(seed=seed)
        decisions, paid, taken = {agent: [] for agent in seen}, dict.fromkeys(seen, 0), 0
        marking = set()
        while parallel.agents:
            actions = {agent: rng.choice(options_of(seen[agent])) for agent in seen}
            for agent in (agent for agent in seen if options_of(seen[agent]) != [PASS]):
                decisions[agent].append((seen[agent], infos[agent], paid[agent], actions[agent]))
                paid[agent] = 0
                marking |= {infos[agent]["round"]} if infos[agent]["phase"] == MARK else set()
            seen, rewards, over, cut_short, infos = parallel.step(actions)
            paid, taken = {agent: paid[agent] + rewards[agent] for agent in seen}, taken + 1
        assert all(over.values()) and not any(cut_short.values())
        rounds = infos["player_0"]["round"] + 1
        assert taken == rounds * (players + 1 + 3)
        unmarked_rounds += rounds - len(marking)

        aec.reset(seed=seed)
        for agent in aec.agent_iter():
            observation, reward, terminated, _, info = aec.last()
            last = seen[agent], infos[agent], paid[agent], None
            own, own_info, own_reward, action = last if terminated else decisions[agent].pop(0)
            assert np.array_equal(own["observation"], observation["observation"])
            assert options_of(own) == (options_of(observation) or [PASS])
            assert np.array_equal(own_info.pop("action_mask"), own["action_mask"])
            assert (own_info, own_reward) == (info, pytest.approx(reward))
            aec.step(action)
        assert not any(decisions.values())
    assert unmarked_rounds


@pytest.mark.parametrize("players", [2, 4])
def test_a_seats_marks_show_to_nobody_else_until_the_third_step(players):
    env, extras = echt_spitze_v0.parallel_env(players, "level2"), 0
    for step, (_, infos, actions) in enumerate(steps(env, 0)):
        if step % (players + 4) != players + 1:
            continue
        twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
        moves = actions, actions | {"player_0": PASS}
        for _ in range(2):
            results = [twin.step(own) for twin, own in zip(twins, moves, strict=True)]
            for agent in env.agents[1:]:
                assert data_equivalence(*([part[agent] for part in each] for each in results))
            extras += results[0][4]["player_0"]["phase"] == EXTRA
            moves = [{a: options_of(own)[0] for a, own in each[0].items()} for each in results]
        assert infos["player_0"]["phase"] == MARK
    assert extras


@pytest.mark.parametrize("players", [1, 3])
def test_our_agents_play_as_in_the_aec_game(players):
    greedy = load_agent("greedy", "mini", players)
    parallel, aec = (
        echt_spitze_v0.parallel_env(players, "mini"),
        echt_spitze_v0.env(players, "mini"),
    )
    seen, _ = parallel.reset(seed=1)
    while parallel.agents:
        actions = {agent: greedy.act(own) for agent, own in seen.items()}
        assert greedy.act_batch([*seen.values()]).tolist() == [*actions.values()]
        seen, *_, infos = parallel.step(actions)
    aec.reset(seed=1)
    while not aec.last()[2]:
        aec.step(greedy.act(aec.last()[0]))
    assert infos["player_0"]["scores"] == aec.last()[4]["scores"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"player_0": KEEP}, r"60 is not a legal action for player_0; the legal actions are \[\d"),
        ({"player_1": 0}, r"for player_1; the legal actions are \[87\]"),
        ({"player_1": None}, "None is not a legal action"),
        ({"player_0": 2**70}, "is not a legal action"),
        ({"player_2": PASS}, "unknown agent 'player_2'"),
    ],
)
def test_a_refused_step_moves_no_seat(change, message):
    env = echt_spitze_v0.parallel_env()
    _, _, actions = next(steps(env, 0))
    before = env.state()
    with pytest.raises(InputError, match=message):
        env.step(actions | change)
    with pytest.raises(InputError, match="player_0 has a decision to make"):
        env.step({"player_1": PASS})
    assert np.array_equal(env.state(), before)
    assert env.state_space.contains(before)


def test_illegal_actions_can_be_replaced_and_the_game_is_drawn_at_every_step():
    env = echt_spitze_v0.parallel_env(2, "mini", render_mode="ansi", illegal="replace")
    with pytest.raises(InputError, match="call reset"):
        env.step({})
    env.reset(seed=0)
    while env.agents:
        assert "round" in env.render()
        infos = env.step(dict.fromkeys(env.agents, -1))[4]
        assert [info["replaced"] for info in infos.values()] == [1, 1]
    assert any(infos["player_0"]["scores"])
    with pytest.raises(InputError, match="game is over"):
        env.step({})


def test_copies_of_an_info_keep_its_mask():
    info = echt_spitze_v0.parallel_env().reset(seed=0)[1]["player_0"]
    for twin in (info, copy.deepcopy(info), pickle.loads(pickle.dumps(copy.deepcopy(info)))):
        assert data_equivalence(dict(twin.items()), {**info})
        assert "action_mask" in dict(twin.items())


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_the_final_info_survives_a_wrapper_that_merges_the_next_games_into_it(is_wrapped):
    env = echt_spitze_v1.parallel_env(1, "mini@0-9")
    env.reset(seed=0)
    while env.agents:
        final = env.step({"player_0": env.action_space("player_0").sample()})[4]["player_0"]
    if is_wrapped:
        final["terminal_observation"] = None  # SuperSuit sets this key before it calls `reset`.
    seen, infos = env.reset()
    merged = {**final, **infos["player_0"]}
    assert merged["phase"] == (OVER if is_wrapped else DRAFT)
    assert merged["scores"] == (final["scores"] if is_wrapped else [0])
    assert np.array_equal(merged["action_mask"], seen["player_0"]["action_mask"])
    assert env.reset()[1]["player_0"]["phase"] == DRAFT
