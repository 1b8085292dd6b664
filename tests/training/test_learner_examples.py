"""The examples of changed and new learners."""

import re

import numpy as np
import pytest
from torch import nn

from echt_spitze.training import benchmark, train
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.runs.loop import Run
from helpers import ROOT, outcome_of, tiny_run

MAGNET, LEVEL_REPLAY = "magnet:Magnet", "level_replay:LevelReplay"
GROUPS, FUTURE, DAGGER = (
    "group_baseline:GroupBaseline",
    "future_critic:FutureCritic",
    "dagger:DAgger",
)
POOL = {"env.sheet": "mini@0-7", "env.players": 1}


@pytest.fixture(autouse=True)
def examples_can_be_imported(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")


@pytest.mark.parametrize(
    ("name", "more"),
    [
        (MAGNET, {}),
        (LEVEL_REPLAY, POOL),
        (LEVEL_REPLAY, POOL | {"settings.priority": "regret"}),
        (GROUPS, {}),
        (FUTURE, {"settings.network": "cells"}),
        (DAGGER, POOL),
    ],
)
def test_an_example_resumes_exactly(name, more, tmp_path):
    overrides = {"algorithm": name} | more
    config = {"settings": {"network": "plain"}}
    whole = tiny_run(config, tmp_path / "whole", overrides)
    cut = tiny_run(config, tmp_path / "cut", overrides, callback=lambda row: row["step"] < 256)
    assert cut.steps < train(resume=cut.folder, code=[name], progress=False).steps
    np.testing.assert_equal(outcome_of(cut.folder), outcome_of(whole.folder))


@pytest.mark.parametrize(
    ("name", "baseline"), [(MAGNET, "ppo-100k-v1"), (LEVEL_REPLAY, "ppo-cells-100k-v1")]
)
def test_an_examples_config_starts_from_a_tuned_baseline(name, baseline):
    config = load_config(ROOT / "examples" / f"{name.partition(':')[0]}.yaml", (), [name]).config
    assert config.algorithm == name
    assert load_config(baseline).config.settings.items() <= config.settings.items()


def test_a_stronger_magnet_keeps_the_policy_nearer(tmp_path):
    def distance(attraction):
        overrides = {"algorithm": MAGNET, "settings.attraction": attraction, "steps": 2000}
        return tiny_run("ppo-plain", tmp_path / str(attraction), overrides).metrics[-1]["magnet_kl"]

    assert 0 < distance(10) < distance(0) / 2


def test_level_replay_favours_the_sheets_with_the_highest_scores():
    overrides = POOL | {"algorithm": LEVEL_REPLAY, "settings.games": 64, "settings.staleness": 0}
    learner = Run(load_config("ppo-plain", overrides)).algorithm
    learner.learn(0.0)
    weights = learner.state_dict()["sheet_weights"][np.argsort(-learner.scores)]
    assert weights / weights[0] == pytest.approx(np.arange(1.0, 9) ** -10)


def test_level_replay_keeps_unseen_sheets_out_of_the_ranking():
    overrides = POOL | {"algorithm": LEVEL_REPLAY, "env.sheet": "mini@0-99", "settings.games": 4}
    learner = Run(load_config("ppo-plain", overrides)).algorithm
    learner.learn(0.0)
    weights, seen = learner.state_dict()["sheet_weights"], learner.ages > 0
    assert weights[seen].sum() == pytest.approx(seen.mean()) and 0 < seen.mean() < 0.1
    assert (weights[~seen] == 0.01).all()


def with_batch_norm(size, players):
    class Normalised(nn.Sequential):
        def forward(self, observations):
            return super().forward(observations).split([88, players], 1)

    return Normalised(nn.BatchNorm1d(size), nn.Linear(size, 88 + players))


def test_the_magnet_follows_the_networks_buffers_too():
    overrides = POOL | {"algorithm": MAGNET, "settings.network": with_batch_norm}
    learner = Run(load_config("ppo", overrides | {"settings.games": 4})).algorithm
    learner.learn(0.0)
    learner.after_rollout(None)
    ours, magnets = (each.module[0].running_mean for each in (learner.network, learner.magnet))
    assert ours.any() and magnets.numpy() == pytest.approx(0.1 * ours.numpy())


@pytest.mark.parametrize("name", [GROUPS, FUTURE, DAGGER])
def test_a_new_algorithm_is_short_and_learns(name, tmp_path):
    text = (ROOT / "examples" / f"{name.partition(':')[0]}.py").read_text()
    assert len(text.splitlines()) < 50 and not re.search(r"\._[a-z]", text)
    overrides = POOL | {"algorithm": name, "steps": 8000, "checks.count": 1, "checks.games": 100}
    overrides |= {"checks.sheet": "mini@0-7", "settings.games": 32, "settings.minibatch": 128}
    result = train({} if name == DAGGER else "ppo-cells", overrides, out=tmp_path, progress=False)
    assert result.metrics[-1]["score"] > max(18, result.metrics[0]["score"] + 3)
    assert result.privileged == (name == FUTURE)


def test_both_examples_run_in_a_benchmark_beside_the_unchanged_learner(tmp_path):
    small = {"settings.games": 8, "settings.layers": [8]}
    entries = [
        {"config": "ppo-plain", "label": name, "overrides": small | {"algorithm": name}}
        for name in ("ppo", MAGNET, LEVEL_REPLAY)
    ]
    config = {
        "algorithms": entries,
        "tasks": [{"sheet": "mini@0-3", "players": 1, "test": ["mini@test0", "mini@test1"]}],
    }
    config |= {"seeds": 1, "steps": 700, "games": 20, "checks": {"count": 1, "games": 4}}
    result = benchmark(
        config | {"workers": 1}, out=tmp_path, code=[MAGNET, LEVEL_REPLAY], progress=False
    )
    assert len({run["algorithm"] for run in result.runs}) == 3
    logs = [path.read_text() for path in tmp_path.rglob("metrics.csv")]
    assert [sum(name in log for log in logs) for name in ("magnet_kl", "effective_sheets")] == [
        1,
        1,
    ]
