"""These tests cover `tune`: its file, its output, pruning, and resuming."""

import json
import signal

import pytest

from echt_spitze.agents import load_agent
from echt_spitze.envs import InputError
from echt_spitze.training import PPO, TuneResult, train, tune
from echt_spitze.training.tuning import search
from helpers import csv_rows

FILE = """
config: ppo-plain
overrides:
  env: {sheet: mini@0-7, players: 1}
  steps: 256
  checks: {count: 2, games: 20}
  settings.games: 8
search:
  settings.learning_rate: {low: 3e-4, high: 1e-2, log: true}
  settings:
    horizon: {low: 8, high: 16}
    layers: [[4], [4, 4]]
trials: 3
"""


class Dial:
    """This algorithm learns nothing. It plays `greedy` if `x` is above one half, else `random`."""

    def __init__(self, task):
        self.task = task

    def learn(self, progress):
        if self.task.settings["x"] < 0:
            raise RuntimeError("x is negative")
        return {"steps": 1}

    def agent(self):
        name = "greedy" if self.task.settings["x"] > 0.5 else "random"
        return load_agent(name, self.task.sheet, self.task.players, 0)

    def state_dict(self):
        return None

    def load_state_dict(self, state):
        pass


def dial(values, trials, **more):
    fixed = {"env.sheet": "mini", "env.players": 1, "steps": 4, "checks.games": 20}
    config = {"config": Dial, "overrides": fixed, "search": {"settings.x": values}}
    return config | {"trials": trials, "workers": 1} | more


def without_times(result):
    return [row | {"seconds": None} for row in result.trials]


@pytest.fixture
def quickly(without_workers, monkeypatch):
    monkeypatch.setattr("echt_spitze.training.experiments.tuning.plot.plot_trials", lambda *_: b"")


def test_the_command_writes_a_config_that_trains_to_the_best_trials_score(command, tmp_path):
    (tmp_path / "search.yaml").write_text(FILE)
    status, output, errors = command("tune search.yaml workers=2 --out out")
    assert status == 0
    assert "2 processes" in errors and "mini@valid" in errors
    assert "echt-spitze train out/best.yaml" in output
    rows = csv_rows(tmp_path / "out/trials.csv")
    assert [(row["trial"], row["status"]) for row in rows] == [(n, "finished") for n in "012"]
    assert all(3e-4 <= float(row["settings.learning_rate"]) <= 1e-2 for row in rows)
    assert all(int(row["settings.horizon"]) in range(8, 17) for row in rows)
    assert all(json.loads(row["settings.layers"]) in ([4], [4, 4]) for row in rows)
    assert (tmp_path / "out/trials.png").read_bytes().startswith(b"\x89PNG")

    result = TuneResult.load("out")
    assert result.score == max(float(row["score"]) for row in rows)
    assert train(result.best, out="again", progress=False).metrics[-1]["score"] == result.score
    assert len(repr(result).splitlines()) == 5 and f"{result.score:.2f}" in repr(result)
    assert "<table" in result._repr_html_() and "data:image/png" in result._repr_html_()

    status, _, errors = command("tune search.yaml overrides.steps=300 --out out")
    assert status == 2
    assert "steps was 256 and is now 300" in errors and "--rerun" in errors


def test_poor_trials_are_pruned_and_a_stop_changes_nothing(quickly, monkeypatch, tmp_path):
    config = dial({"low": 0.2, "high": 1}, 9)
    whole = tune(config, out=tmp_path / "whole", progress=False)
    pruned = [row for row in whole.trials if row["status"] == "pruned"]
    assert pruned and all(row["settings.x"] < 0.5 and row["steps"] == 2 for row in pruned)
    assert whole.values["settings.x"] > 0.5

    on_check = search.Search._on_check

    def stop_in_the_fifth_trial(self, number, report):
        if number == 4:
            signal.raise_signal(signal.SIGTERM)
            raise KeyboardInterrupt
        return on_check(self, number, report)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(search.Search, "_on_check", stop_in_the_fifth_trial)
        tune(config, ["trials=7"], out=tmp_path / "cut", progress=False)
    assert [row["status"] for row in TuneResult.load(tmp_path / "cut").trials][4:] == ["running"]
    resumed = tune(overrides={"trials": 9}, resume=tmp_path / "cut", progress=False)
    assert without_times(resumed) == without_times(whole)


def test_no_values_are_trained_twice_and_a_failure_is_recorded(quickly, tmp_path):
    result = tune(dial([1, -1, 0], 4, seeds=2), out=tmp_path, progress=False)
    by_value = {row["settings.x"]: row for row in result.trials[:3]}
    assert [by_value[x]["steps"] for x in (0, 1)] == [8, 8]
    assert by_value[-1]["error"] == "RuntimeError: x is negative"
    assert result.trials[3] | {"trial": 0} == by_value[result.trials[3]["settings.x"]] | {
        "trial": 0
    }
    assert sorted(path.name for path in tmp_path.glob(f"{by_value[1]['folder']}/seed-*")) == [
        "seed-0",
        "seed-1",
    ]


def test_a_search_whose_trials_all_fail_gives_up_and_can_be_mended(quickly, tmp_path):
    with pytest.raises(InputError, match=r"no trial has finished.*x is negative"):
        tune(dial({"low": -2.0, "high": -1.0}, 50), out=tmp_path, progress=False)
    assert len(csv_rows(tmp_path / "trials.csv")) == 5
    assert len(tune(dial([1], 1), out=tmp_path, progress=False).trials) == 1


def test_a_subclass_is_tuned_on_its_own_settings_by_the_margin(quickly, tmp_path):
    class Weighted(PPO):
        class Settings(PPO.Settings):
            weight: float = 0.0

    fixed = {"algorithm": Weighted, "env.sheet": "mini", "steps": 64, "checks.games": 4}
    fixed |= {"settings": {"games": 8, "horizon": 8, "layers": [4]}}
    config = {"config": "ppo-plain", "overrides": fixed, "trials": 1}
    with pytest.raises(InputError, match="did you mean 'weight'"):
        tune(config | {"search": {"settings.wieght": [1, 2]}}, out=tmp_path)
    result = tune(config | {"search": {"settings.weight": {"low": 0, "high": 1}}}, out=tmp_path)
    assert 0 < result.values["settings.weight"] < 1
    assert result.score == result.trials[0]["margin"] < 0


def test_a_shipped_search_runs_by_its_name(tmp_path, without_workers):
    small = {"steps": 100, "env.sheet": "mini@0-1", "checks.games": 4}
    result = tune("ppo-plain", {"trials": 1, "overrides": small}, out=tmp_path, progress=False)
    assert len(result.values) == 7


def test_a_training_config_is_no_tuning_file():
    with pytest.raises(InputError, match="quick: no such tuning file"):
        tune("quick")


@pytest.mark.parametrize(
    "lines, cause",
    [
        ("search: {settings.epochz: [1]}", "line 3.*did you mean 'epochs'"),
        ("search: {settings.epochs: [1, 0]}", "line 3: settings.epochs: must be greater"),
        ("search: {settings.epochs: [2, 2.0]}", "line 3.*a value is repeated"),
        ("search: {settings.epochs: []}", "line 3.*must be a list of values"),
        ("search: {settings.epochs: 3}", "line 3.*must be a list of values"),
        ("search: {settings.epochs: {min: 1, max: 2}}", "line 3.*or a range such as"),
        ("search: {settings.epochs: {low: 1}}", "line 3.*high: this key is missing"),
        ("search: {settings.epochs: {low: 1, hihg: 2}}", "line 3.*did you mean 'high'"),
        ("search: {settings.epochs: {low: 1, high: 2.5}}", "line 3.*must be a whole number"),
        ("search: {settings.epochs: {low: 4, high: 2}}", "line 3.*low must be below high"),
        ("search: {settings.entropy: {low: 0, high: 1, log: true}}", "line 3.*must be above 0"),
        ("search: {opponent: {low: self, high: pool}}", "line 3.*only numbers have a range"),
        ("search: {settings.games: [8, 4096], settings.horizon: [8, 4096]}", "games"),
        ("search: {seed: [1, 2]}", "line 3.*the same for every trial"),
        ("search: {env.sheet: [mini, level1]}", "line 3.*scored on different sheets"),
        ("search: {opponent: [os:getcwd]}", "line 3 needs the code os:getcwd"),
        ("search: {}", "line 3: search"),
        ("search: {keep: [0]}\nseeds: [100]", "line 4.*seeds below 100"),
        ("search: {keep: [0]}\noverrides: {seed: 100}", "line 4.*seeds below 100"),
        ("search: {keep: [0]}\noverrides: {env.sheet: mini@test}", "line 4.*tuned on test sheets"),
        ("search: {keep: [0]}\noverrides: {checks.sheet: mini@test}", "line 4.*test sheets"),
        ("search: {keep: [0]}\nsteps: 100", "line 4.*belongs under overrides"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*trains on test sheets")
def test_a_bad_search_is_refused_before_any_training(tmp_path, lines, cause):
    (tmp_path / "mine.yaml").write_text(f"config: ppo\ntrials: 2\n{lines}\n")
    with pytest.raises(InputError, match=f"mine.yaml.*{cause}"):
        tune(tmp_path / "mine.yaml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
