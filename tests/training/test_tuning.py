"""`tune`: its file, its output, pruning, and resuming."""

import json
import shutil

import pydantic
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.envs import InputError, sheet_dict
from echt_spitze.training import PPO, TuneResult, train, tune
from echt_spitze.training.experiments.tuning import job, sampling
from echt_spitze.training.experiments.tuning.records import Dimension
from helpers import csv_rows, tiny_run
from recordings import FIXTURES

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
    """Takes `x` steps at a time. It plays `greedy` if `x` is above one half, else `random`."""

    def __init__(self, task):
        self.task = task

    def learn(self, progress):
        if self.task.settings["x"] < 0:
            raise RuntimeError("x is negative")
        return {"steps": int(self.task.settings["x"]) or 1}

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

    train_from_template = job.train_from_template

    def stop_after_the_run(template, *rest):
        run = train_from_template(template, *rest)
        if template.name == str(pruned[0]["trial"]):
            raise KeyboardInterrupt
        return run

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(job, "train_from_template", stop_after_the_run)
        tune(config, [f"trials={pruned[0]['trial'] + 1}"], out=tmp_path / "cut", progress=False)
    assert TuneResult.load(tmp_path / "cut").trials[-1]["status"] == "running"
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


def test_several_workers_train_the_same_values_once(quickly, tmp_path):
    result = tune(dial([1], 3, workers=3), out=tmp_path, progress=False)
    assert [(row["status"], row["folder"]) for row in result.trials] == [
        ("finished", "trials/0")
    ] * 3
    assert len(list(tmp_path.rglob("latest.safetensors"))) == 1


def test_a_trial_over_the_budget_wins_only_if_all_are(quickly, tmp_path):
    result = tune(dial([0, 50], 2), out=tmp_path / "mixed", progress=False)
    assert result.values == {"settings.x": 0}
    assert {row["settings.x"]: row["over_budget"] for row in result.trials} == {0: False, 50: True}
    assert "over budget" in repr(result) and "learn()" in repr(result)
    result = tune(dial([50], 1), out=tmp_path / "all", progress=False)
    assert "(over budget)" in result.best.read_text()


def test_invalid_combinations_never_end_a_search(quickly, tmp_path):
    class Paired(PPO):
        class Settings(PPO.Settings):
            one: int = 0
            other: int = 0

            @pydantic.model_validator(mode="after")
            def are_equal(self):
                if self.one != self.other:
                    raise ValueError("they must be equal")
                return self

    fixed = {"algorithm": Paired, "env.sheet": "mini", "steps": 64, "checks.games": 4}
    fixed |= {"settings": {"games": 8, "horizon": 8, "layers": [4]}, "checks.count": 1}
    space = {"settings.one": [1, 2, 3], "settings.other": [3, 1, 2]}
    config = {"config": "ppo-plain", "overrides": fixed, "search": space, "trials": 9, "workers": 1}
    trials = tune(config, out=tmp_path, progress=False).trials
    assert len(trials) == 9
    assert {row["settings.one"] for row in trials if row["status"] == "finished"} == {1, 2, 3}


@pytest.mark.parametrize("log", [False, True])
def test_a_wide_range_gives_whole_numbers_without_listing_them(log, quickly, tmp_path):
    tune(dial([1], 1), out=tmp_path, progress=False)
    stored = TuneResult.load(tmp_path)
    wide = {"settings.x": Dimension(low=1, high=10**15, log=log)}
    manifest, trials = stored._manifest.model_copy(update={"dimensions": wide}), []
    for number in range(sampling.RANDOM_TRIALS + 1):
        fields = {"number": number, "values": sampling.next_values(manifest, trials)}
        trials.append(stored._records[0].model_copy(update=fields | {"figures": {"score": number}}))
    drawn = {trial.values["settings.x"] for trial in trials}
    assert len(drawn) == len(trials) and all(type(x) is int and 1 <= x <= 10**15 for x in drawn)


@pytest.mark.parametrize("key", ["env.sheet", "checks.sheet"])
@pytest.mark.filterwarnings("ignore:.*trains on test sheets")
def test_a_test_sheet_is_known_by_its_rules(key, tmp_path):
    config = dial([1], 1)
    config["overrides"] |= {"env.version": 1, key: sheet_dict("level2@test7") | {"name": "Mine"}}
    with pytest.raises(InputError, match="test sheets"):
        tune(config, out=tmp_path)


def test_a_moved_search_needs_nothing_outside_and_holds_no_absolute_path(quickly, tmp_path):
    home = tmp_path / "home"
    starts = [str(tiny_run("ppo-plain", home / name, {"steps": 1}).folder) for name in "ab"]
    small = "settings: {games: 8, horizon: 8}\nchecks: {count: 1, games: 4}"
    (home / "base.yaml").write_text(f"extends: ppo-plain\nopponent: a\n{small}")
    config = {"config": home / "base.yaml", "overrides": {"env.sheet": "mini", "steps": 64}}
    tune(config | {"search": {"init": starts}, "trials": 1}, out=home / "out", progress=False)
    moved = shutil.move(home / "out", tmp_path / "moved")
    shutil.rmtree(home)
    files = [path for path in moved.rglob("*") if path.is_file()]
    assert not [path for path in files if str(tmp_path).encode() in path.read_bytes()]
    resumed = tune(None, ["trials=2"], resume=moved, progress=False)
    assert {row["init"] for row in resumed.trials} == {"home/a", "home/b"}
    again = tune(moved / "tuning.yaml", out=tmp_path / "again", progress=False)
    assert [row["margin"] for row in again.trials] == [row["margin"] for row in resumed.trials]


@pytest.mark.filterwarnings("ignore:.*another release")
def test_a_search_of_an_earlier_release_opens_and_goes_on(quickly, tmp_path):
    old = FIXTURES / "format-1/tuning"
    opened = TuneResult.load(old)
    scores = [float(row["score"]) for row in csv_rows(old / "trials.csv")]
    assert [row["score"] for row in opened.trials] == scores and opened.score == max(scores)
    folder = shutil.copytree(old, tmp_path / "old")
    resumed = tune(None, ["trials=3"], resume=folder, progress=False)
    assert [row["score"] for row in resumed.trials[:2]] == scores
    assert resumed.trials[2]["status"] == "finished"
    assert "/home/user" not in (folder / "tuning.json").read_text()
    folder = shutil.copytree(old, tmp_path / "same")
    assert len(tune(old.with_suffix(".yaml"), out=folder, progress=False).trials) == 2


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
        ("search: {keep: [0]}\nscheduler: tcp://127.0.0.1:1", "line 4.*a file may not name one"),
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
