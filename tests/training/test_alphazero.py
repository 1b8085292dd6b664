"""The learner `alphazero`, and the agents that its checkpoints give."""

import json
from dataclasses import replace

import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import read_checkpoint, write_checkpoint
from echt_spitze.envs import InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.game.state import STATE
from echt_spitze.training import train
from echt_spitze.training.learners.alphazero import SearchedMoves, seat_returns
from helpers import assert_plays_fair, outcome_of, tiny_run

PLAIN = {"settings.network": "plain", "settings.simulations": 3}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return tiny_run("alphazero", tmp_path_factory.mktemp("runs") / "az", PLAIN | {"steps": 100})


def returns_of(movers, values, rewards, td_lambda, gamma=1.0, ended=(), unaware=()):
    """Return the value targets along one game's steps."""
    views, steps = np.zeros((len(movers), 1), STATE), np.arange(len(movers))[:, None]
    views["seat"][:, 0] = movers
    values, rewards = (np.array(array, np.float32)[:, None] for array in (values, rewards))
    rollout = SearchedMoves(
        views, None, values, np.isin(steps, unaware), rewards, np.isin(steps, ended)
    )
    return seat_returns(rollout, td_lambda, gamma)[:, 0].tolist()


def test_each_seat_is_discounted_at_its_own_decisions_and_nothing_crosses_a_games_end():
    rewards = [[0, 0], [0, 0], [0, 0], [8, 8], [100, 100]]
    returns = returns_of([0, 0, 0, 1, 0], [[99, 99]] * 5, rewards, 1, gamma=0.5, ended=[3])
    assert returns == [[2, 4], [4, 4], [8, 4], [8, 8], [99, 99]]


def test_a_secret_mark_is_not_valued_by_a_rival_who_cannot_see_it():
    steps = [0, 1, 1], [[0, 0], [2, -2], [6, -6]], [[0, 0], [1, -1], [0, 0]]
    assert returns_of(*steps, td_lambda=0)[0] == [2, -2]
    assert returns_of(*steps, td_lambda=0, unaware=[1])[0] == [7, -7]


def test_it_learns_and_its_search_improves_on_its_policy(tmp_path):
    quick = {"env.players": 1, "steps": 12_000, "settings.games": 128, "settings.horizon": 8}
    quick |= {"settings.network": "plain", "settings.layers": [64]}
    folder = tiny_run("alphazero", tmp_path / "run", quick).folder
    alone, searching = (evaluate(name, games=100) for name in (folder, f"{folder}@16"))
    assert alone.score.low > 10  # `random` scores 4.2.
    assert searching.perfect_play.given_away.high < alone.perfect_play.given_away.low


@pytest.mark.parametrize(
    "overrides",
    [
        PLAIN | {"env.players": 3, "opponent": "pool", "settings.gamma": 0.9},
        PLAIN | {"env.sheet": "mini@0-5", "env.reward": "win", "opponent": "mcts@4"},
        {"env.players": 4, "settings.horizon": 2, "steps": 64, "settings.simulations": 2},
        {"env.sheet": "mini@0-5", "env.players": 1, "settings.horizon": 2, "steps": 64},
    ],
)
def test_a_stopped_run_resumes_exactly_and_its_checkpoint_searches(overrides, tmp_path):
    overrides = {"steps": 384} | overrides
    whole = tiny_run("alphazero", tmp_path / "whole", overrides)
    stopped = tiny_run("alphazero", tmp_path / "run", overrides, callback=lambda r: not r["step"])
    assert stopped.steps < train(resume=stopped.folder, progress=False).steps == whole.steps
    np.testing.assert_equal(outcome_of(stopped.folder), outcome_of(whole.folder))
    sheet = "mini@99" if "env.sheet" in overrides else None
    assert evaluate(f"{whole.folder}@2", sheet=sheet, games=1).agent.endswith("whole@2")


def test_its_search_sees_no_dice_to_come_and_no_secret_marks(run):
    assert_plays_fair(load_agent(f"{run.folder}@8", seed=0))


def test_a_run_keeps_its_own_copy_of_a_searching_opponent(run, tmp_path):
    config = run.folder.parent / "against.yaml"
    config.write_text(json.dumps({"algorithm": "ppo", "opponent": "az@2"}))
    folder = tiny_run(config, tmp_path / "run", {"steps": 100}).folder
    assert "opponent: opponent.safetensors@2" in (folder / "config.yaml").read_text()
    assert train(overrides=["steps=200"], resume=folder, progress=False).steps >= 200


def test_a_search_that_cannot_be_made_is_refused(run, tmp_path):
    stored = read_checkpoint(run.best)
    stored.weights.arguments["search"]["considered"] = 1000
    write_checkpoint(tmp_path / "edited", replace(stored, state=None))
    refusals = {
        f"{run.folder}@0": "simulations must be a whole number from 1 to 10,000",
        "mcts@10001": "simulations must be",
        f"{tmp_path}/edited@8": "considered",
        f"{tmp_path}/missing@8": "missing@8: no such agent",
        "best@8": "only mcts and checkpoints of alphazero",
        "greedy@8": "only mcts and checkpoints of alphazero",
    }
    for name, message in refusals.items():
        with pytest.raises(InputError, match=message):
            load_agent(name)


def test_a_users_file_with_a_shipped_name_must_be_told_apart(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mcts").write_bytes(run.best.read_bytes())
    with pytest.raises(InputError, match=r"\./mcts"):
        load_agent("mcts")
    assert load_agent("./mcts").weights.kind == "plain"
