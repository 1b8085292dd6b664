"""Tests of `EchtSpitzeText-v0`."""

import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from echt_spitze.agents import TextAgent, load_agent, solve
from echt_spitze.envs import InputError, text
from echt_spitze.evaluation import evaluate
from helpers import DATA

ID = "echt_spitze.envs:EchtSpitzeText-v0"


def middle_move(prompt):
    moves = prompt.split("LEGAL MOVES\n")[1].split("\n\n")[0].splitlines()
    return f"Let me see.\nAnswer: {moves[len(moves) // 2]}"


@pytest.mark.parametrize("options", [{}, {"sheet": "mini@0-3", "reward": "regret"}])
def test_gymnasiums_own_checks(options, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", module="gymnasium")
        check_env(gymnasium.make(ID, **options))


@pytest.mark.parametrize(
    "options",
    [
        {"sheet": "mini@0-9", "players": 1},
        {"sheet": "level2", "players": 3, "opponent": "random", "reward": "margin"},
        {"sheet": DATA / "crowded.yaml", "players": 4, "seat": 2},
    ],
)
def test_it_is_the_gymnasium_environment_in_words(options):
    env = gymnasium.make(ID, **options)
    plain = gymnasium.make("echt_spitze.envs:EchtSpitze-v1", **options)
    (prompt, info), (seen, _), is_over = env.reset(seed=3), plain.reset(seed=3), False
    env.action_space.seed(0)
    while not is_over:
        assert prompt == text.describe(seen)
        assert prompt in env.observation_space
        assert len(prompt) < env.observation_space.max_length / 2
        assert (info["moves"], info["unreadable"]) == (list(text.legal_moves(seen)), False)
        reply = f"H\u00f6rt, h\u00f6rt!\n{env.action_space.sample()}"
        assert reply in env.action_space
        seen, *expected, plain_info = plain.step(text.read_move(seen, reply))
        prompt, *outcome, info = env.step(reply)
        assert (outcome, info["scores"]) == (expected, plain_info["scores"])
        is_over = outcome[1]
    assert prompt.endswith("The game is over.") and info["moves"] == []


@pytest.mark.parametrize("sheet, seed", [("mini", 0), ("mini@0-9", 1)])
def test_the_rewards_of_regret_sum_to_minus_the_regret_of_eval(sheet, seed):
    env, total, is_over = gymnasium.make(ID, sheet=sheet, reward="regret"), 0, False
    prompt, _ = env.reset(seed=seed)
    while not is_over:
        prompt, reward, is_over, _, info = env.step(middle_move(prompt))
        total += reward
    result = evaluate(
        TextAgent(middle_move), sheet=sheet, players=1, games=1, seed=seed, regret=True
    )
    assert info["scores"] == [result.score.mean]
    assert -total == pytest.approx(result.perfect_play.given_away.mean, abs=1e-9)
    assert total < -5


def give_up_with_points(env, agent):
    """Play well until there are points to lose. Return the rewards so far, and the last step."""
    twin = gymnasium.make(
        "echt_spitze.envs:EchtSpitze-v1", sheet="mini", players=agent.setup.players
    )
    (seen, info), total = twin.reset(seed=0), 0
    env.reset(seed=0)
    while info["scores"][info["seat"]] < 5:
        names = {action: name for name, action in text.legal_moves(seen).items()}
        total += env.step(names[action := agent.act(seen)])[1]
        seen, *_, info = twin.step(action)
    return total, seen, env.step("I had better not say.")


@pytest.mark.parametrize(
    "players, reward, lowest",
    [(1, "score", 0), (2, "score", 0), (2, "win", -1), (3, "win", -0.5), (2, "margin", -51)],
)
def test_an_unreadable_reply_ends_the_game_with_the_lowest_total(players, reward, lowest):
    env = gymnasium.make(ID, sheet="mini", players=players, reward=reward, render_mode="ansi")
    total, _, last = give_up_with_points(env, load_agent("greedy", "mini", players))
    prompt, penalty, terminated, truncated, info = last
    assert total + penalty == lowest
    assert (terminated, truncated, info["unreadable"], info["moves"]) == (True, False, True, [])
    assert prompt.endswith("The game is over.") and env.render().endswith("The game is over.")
    with pytest.raises(InputError, match="call reset"):
        env.step("Answer: pass")
    assert not env.reset()[1]["unreadable"]


def test_under_regret_an_unreadable_reply_loses_what_perfect_play_expects():
    env, optimal = gymnasium.make(ID, sheet="mini", reward="regret"), load_agent("optimal", "mini")
    total, seen, last = give_up_with_points(env, optimal)
    assert (total, last[1]) == (0, -np.nanmax(optimal.action_values(seen)))
    at_once = [(env.reset(), env.step(None)[1])[1] for _ in range(200)]
    assert np.mean(at_once) == pytest.approx(-solve("mini"), abs=0.3)


def test_a_copy_plays_on_alike():
    env = gymnasium.make(ID, sheet="mini", reward="regret")
    reply = middle_move(env.reset(seed=0)[0])
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
    assert len({twin.step(reply)[:2] for twin in twins}) == 1
    assert not any(twin.step(twin.action_space.sample())[4]["unreadable"] for twin in twins)


@pytest.mark.parametrize("mode, options", [("sync", {}), ("async", {"context": "spawn"})])
def test_gymnasiums_vector_environments_deliver_the_prompts(mode, options):
    envs = gymnasium.make_vec(ID, 1, mode, options, sheet="mini", players=1)
    env = gymnasium.make(ID, sheet="mini", players=1)
    prompts = envs.reset(seed=0)[0]
    following = envs.step([middle_move(prompts[0])])[0]
    envs.close()
    assert prompts == (env.reset(seed=0)[0],)
    assert following == (env.step(middle_move(prompts[0]))[0],)


def test_bad_input_is_refused():
    for options, message in [
        ({"reward": "regrets"}, "did you mean 'regret'"),
        ({"reward": "regret", "sheet": "level1"}, "cannot solve .* 5 x 5"),
        ({"reward": "regret", "sheet": "mini", "players": 2}, "only solo play"),
    ]:
        with pytest.raises(InputError, match=message):
            gymnasium.make(ID, **options)
    env = gymnasium.make(ID, sheet="mini")
    with pytest.raises(InputError, match="call reset"):
        env.step("Answer: keep")
    prompt = env.reset(seed=0)[0]
    with pytest.raises(InputError, match="a reply must be text, not 60"):
        env.step(60)
    assert not env.step(middle_move(prompt))[2]
