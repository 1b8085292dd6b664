"""These tests run the two examples of changed learners."""

import numpy as np
import pytest

from echt_spitze.training import benchmark, train
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.runs.loop import Run
from helpers import ROOT, outcome_of, tiny_run

MAGNET, LEVEL_REPLAY = "magnet:Magnet", "level_replay:LevelReplay"
POOL = {"env.sheet": "mini@0-7", "env.players": 1}


@pytest.fixture(autouse=True)
def examples_can_be_imported(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")


@pytest.mark.parametrize(
    ("name", "more"),
    [(MAGNET, {}), (LEVEL_REPLAY, POOL), (LEVEL_REPLAY, POOL | {"settings.priority": "regret"})],
)
def test_an_example_resumes_exactly(name, more, tmp_path):
    overrides = {"algorithm": name} | more
    whole = tiny_run("ppo-plain", tmp_path / "whole", overrides)
    cut = tiny_run("ppo-plain", tmp_path / "cut", overrides, callback=lambda row: row["step"] < 256)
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
    assert weights / weights[0] == pytest.approx(1 / np.arange(1, 9))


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
