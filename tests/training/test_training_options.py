"""What all learners share: regret, sampling opponents and stopping mid-batch."""

from dataclasses import replace

import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.agents.solver.induction import optimum
from echt_spitze.envs import InputError
from echt_spitze.game.setup import GameSetup
from echt_spitze.training import train
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.learners.backends.cpu import Backend
from echt_spitze.training.runs.loop import Run
from helpers import outcome_of

STEPPING = {"settings.network": "plain", "settings.layers": [8], "settings.horizon": 8}
SMALL = {
    "ppo": STEPPING,
    "dqn": STEPPING,
    "pqn-cells": STEPPING,
    "sb3": {"settings.layers": [8], "settings.horizon": 8},
    "alphazero": STEPPING | {"settings.simulations": 2},
    "td": {"settings.width": 8},
}


def small(name, overrides):
    common = {"env.sheet": "mini", "settings.games": 8, "settings.minibatch": 32, "steps": 400}
    return common | {"checks.count": 1, "checks.games": 4} | SMALL[name] | overrides


def learner_of(name, overrides):
    return Run(load_config(name, small(name, overrides))).algorithm


@pytest.mark.parametrize("name", SMALL)
def test_regret_changes_no_weight_and_resumes_exactly(name, tmp_path):
    def run(folder, regret, **options):
        overrides = small(name, {"env.players": 1, "regret": regret})
        return train(name, overrides, out=tmp_path / folder, progress=False, **options)

    usual, whole = run("usual", False), run("whole", True)
    cut = run("cut", True, callback=lambda row: row["step"] < 100)
    assert cut.steps < train(resume=cut.folder, progress=False).steps
    np.testing.assert_equal(outcome_of(cut.folder), outcome_of(whole.folder))
    np.testing.assert_equal(outcome_of(usual.folder)[0], outcome_of(whole.folder)[0])
    totals = [row["total_regret"] for row in whole.metrics[1:]]
    assert totals[0] > 0 and totals == sorted(set(totals))
    assert any("regret" in row for row in whole.metrics)
    assert "total_regret" not in usual.metrics[-1]


def test_regret_is_the_sum_of_each_moves_exact_loss_on_its_own_sheet():
    learner = learner_of("dqn", {"env.sheet": "mini@0-3", "env.players": 1, "regret": True})
    rollouts, optimal = [], load_agent("optimal", "mini@0-3")
    learner.after_rollout = rollouts.append
    logged = [learner.learn(0.0) for _ in range(6)]
    observations, actions, ended, regrets = (
        np.concatenate([getattr(rollout, name) for rollout in rollouts])
        for name in ("observations", "actions", "ended", "regrets")
    )
    values = optimal.action_values(observations.reshape(actions.size, -1))
    losses = np.nanmax(values, axis=1) - values[np.arange(actions.size), actions.ravel()]
    assert regrets.ravel() == pytest.approx(losses)
    assert logged[-1]["total_regret"] == pytest.approx(losses.sum())
    first = next(index for index, metrics in enumerate(logged) if "regret" in metrics)
    steps, games = np.nonzero(ended[: 8 * (first + 1)])
    assert len(set(games)) == len(games)
    assert logged[first]["regret"] == pytest.approx(regrets.cumsum(0)[steps, games].mean())


def test_a_games_regret_is_on_average_the_gap_to_the_optimum():
    metrics = learner_of("td", {"env.players": 1, "regret": True, "settings.games": 512}).learn(0.0)
    gap = optimum(GameSetup("mini", 1)) - metrics["training_score"]
    assert metrics["regret"] == pytest.approx(gap, abs=0.5)
    assert metrics["total_regret"] == pytest.approx(512 * metrics["regret"])


@pytest.mark.parametrize(
    ("name", "overrides", "message"),
    [
        ("td", {"env.reward": "win"}, "env.reward.*own objective"),
        ("td", {"settings.inputs": "graph"}, "width.*fixed size"),
        ("td", {"env.sheet": "mini@0-3"}, "width.*fixed size"),
        ("td", {"env.players": 1, "settings.replays": 9}, "replays.*exact"),
        ("ppo", {"settings.network": "cells"}, "layers.*network_settings"),
        ("dqn", {"settings.network_settings.width": 8}, "network_settings.*layers"),
        ("alphazero", {"settings.network": "torch.nn:Linear"}, "layers.*network_settings"),
        ("ppo", {"sample_opponent": True}, "sample_opponent.*'self'"),
        ("ppo", {"sample_opponent": True, "opponent": "greedy"}, "sample_opponent.*'greedy"),
    ],
)
def test_a_key_that_the_learner_would_ignore_is_refused(name, overrides, message):
    with pytest.raises(InputError, match=message):
        learner_of(name, overrides)


def test_regret_is_refused_on_random_sheets():
    with pytest.raises(InputError, match=r"regret.*random_sheets"):
        load_config(
            "td", ["env.sheet=mini", "env.players=1", "regret=true", "settings.random_sheets=1"]
        )


@pytest.mark.parametrize("opponent", ["ppo", "pool"])
@pytest.mark.parametrize("sample", [False, True])
def test_a_training_opponent_samples_its_moves_if_asked(opponent, sample):
    overrides = {"env.sheet": "level1", "opponent": opponent, "sample_opponent": sample}
    learner = learner_of("ppo", overrides)
    views = learner._collector.games.views(learner._collector.rows).repeat(20)
    moves = learner._collector.opponents[0].choose(views).reshape(-1, 20)
    assert (moves != moves[:, :1]).any() == sample


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize("share", [0.3, 1.0])
def test_a_large_batch_is_undone_when_the_run_must_stop(name, share, monkeypatch):
    monkeypatch.setattr(Backend, "large_batch", 0)
    unbroken, stopped = (learner_of(name, {"opponent": "pool"}) for _ in range(2))
    assert unbroken.learn(0.0) == stopped.learn(0.0)
    asked = []
    unbroken.task = replace(unbroken.task, should_stop=lambda steps: asked.append(steps))
    expected = unbroken.learn(0.5)
    answers = iter([False] * (int(share * len(asked)) - 1))
    task, stopped.task = stopped.task, replace(stopped.task, should_stop=lambda _: next(answers, 1))
    assert stopped.learn(0.5) == {"steps": 0}
    stopped.task = task
    assert stopped.learn(0.5) == expected
    np.testing.assert_equal(stopped.agent().weights.arrays, unbroken.agent().weights.arrays)


def test_a_large_batch_of_alphazero_ends_with_the_budget(tmp_path):
    overrides = small("alphazero", {"settings.horizon": 4096, "steps": 100})
    assert train("alphazero", overrides, out=tmp_path / "steps", progress=False).steps == 104
    overrides = small("alphazero", {"settings.simulations": 10_000, "seconds": 0.01})
    del overrides["steps"]
    with pytest.warns(UserWarning, match="learnt nothing"):
        assert train("alphazero", overrides, out=tmp_path / "seconds", progress=False).steps == 0


@pytest.mark.parametrize(
    ("name", "more"),
    [*((name, {}) for name in SMALL), ("ppo", {"settings.group": 2}), ("td", {"regret": True})],
)
def test_a_batch_that_would_end_far_past_the_budget_is_shortened(name, more, tmp_path):
    overrides = small(name, {"env.players": 1, "settings.games": 32} | more)
    overrides |= {} if name == "td" else {"settings.horizon": 32}
    first = learner_of(name, overrides).learn(0.0)["steps"]
    budget = int(1.3 * first)
    result = train(name, overrides | {"steps": budget}, out=tmp_path, progress=False)
    assert budget <= result.steps <= 1.05 * budget
    assert not result.self_counted


def test_a_batch_that_ends_within_five_percent_of_the_budget_is_whole(tmp_path):
    assert train("ppo", small("ppo", {"steps": 305}), out=tmp_path, progress=False).steps == 320
