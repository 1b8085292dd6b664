"""Tests of `TextAgent`, which plays by a function from prompts to replies."""

import json

import numpy as np
import pytest

from echt_spitze.agents import TextAgent, load_agent
from echt_spitze.envs import GameBatch, InputError, echt_spitze_v1, text
from echt_spitze.evaluation import evaluate, tournament

SOLO = {"sheet": "mini", "players": 1, "games": 3}


def first_move(prompt):
    return "Answer: " + prompt.split("LEGAL MOVES\n")[1].split("\n")[0]


class Greedy:
    """Notes greedy's move as the reply to each prompt that it meets."""

    observation_version = 1

    def __init__(self, sheet, players):
        self.greedy, self.replies = load_agent("greedy", sheet, players), {}

    def act(self, observation):
        action = self.greedy.act(observation)
        names = {action: name for name, action in text.legal_moves(observation).items()}
        self.replies[text.describe(observation)] = f"Hmm.\n**Answer:** {names[action].upper()}."
        return action


@pytest.mark.parametrize("sheet, players", [("mini", 1), ("level2@test", 3)])
def test_greedys_moves_through_text_give_the_same_games(sheet, players, tmp_path):
    noting = Greedy(sheet, players)
    agents = [noting, TextAgent(lambda prompt: noting.replies[prompt]), "greedy"]
    games = []
    for index, agent in enumerate(agents):
        evaluate(agent, sheet=sheet, players=players, games=3, record=tmp_path / str(index))
        records = sorted((tmp_path / str(index)).glob("*.json"))
        games.append([json.loads(path.read_text())["actions"] for path in records])
    assert games[0] == games[1] == games[2] and len(games[0]) == 3


def test_the_batch_form_plays_alike_and_gets_many_prompts_at_once():
    sizes = []

    def model(prompts):
        sizes.append(len(prompts))
        return map(first_move, prompts)

    assert evaluate(TextAgent(model, batch=True), **SOLO) == evaluate(TextAgent(first_move), **SOLO)
    assert max(sizes) == 3
    with pytest.raises(InputError, match="a list of 3 replies"):
        evaluate(TextAgent(lambda prompts: "one", batch=True), **SOLO)


def test_unreadable_replies_follow_illegal_and_are_counted():
    def stubborn():
        return TextAgent(lambda prompt: "Answer: keep", name="stubborn")

    with pytest.raises(InputError, match=r"stubborn.*unreadable reply 'Answer: keep'.*replace"):
        evaluate(stubborn(), **SOLO)
    counted = evaluate(agent := stubborn(), illegal="replace", **SOLO).illegal
    assert (counted.moves, counted.replaced) == (agent.replies, agent.unreadable)
    assert 0 < agent.unreadable < agent.replies
    ratings = tournament([stubborn(), "greedy"], sheet="mini", games=4, illegal="replace").ratings
    assert list(ratings) == ["greedy-v0", "stubborn"]


def test_it_plays_in_the_environments():
    env, agent = echt_spitze_v1.env(1, "mini"), TextAgent(first_move)
    env.reset(seed=0)
    with pytest.raises(InputError, match="unreadable reply 'no idea'"):
        env.step(TextAgent(lambda prompt: "no idea").act(env.last()[0]))
    assert agent.act(env.last()[0]) == env.last()[0]["action_mask"].argmax()
    step = GameBatch(4, sheet="mini@test").reset(seed=0)
    assert np.array_equal(agent.act_batch(step), step.action_mask.argmax(axis=1))


def test_the_log_keeps_every_reply_even_if_the_model_then_fails(tmp_path):
    def fails_at_the_third_call(prompt):
        return first_move(prompt) if agent.replies < 2 else 1 / 0

    agent = TextAgent(fails_at_the_third_call, log=tmp_path / "log.jsonl")
    with pytest.raises(ZeroDivisionError):
        evaluate(agent, **SOLO)
    evaluate(again := TextAgent(lambda _: None, log=agent.log), illegal="replace", **SOLO)
    lines = [json.loads(line) for line in agent.log.read_text().splitlines()]
    assert len(lines) == 2 + again.replies
    assert lines[0]["reply"] == first_move(lines[0]["prompt"]) == f"Answer: {lines[0]['move']}"
    assert lines[-1]["reply"] is lines[-1]["move"] is None


def test_the_log_is_never_appended_to_another_kind_of_file(tmp_path):
    (tmp_path / "mine.yaml").write_text("name: mine")
    with pytest.raises(InputError, match="left alone"):
        TextAgent(first_move, log=tmp_path / "mine.yaml")
