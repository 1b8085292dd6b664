"""A user's own agent and algorithm, named as `module:attribute`."""

import importlib
import json
import sys

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from echt_spitze.agents import load_agent
from echt_spitze.app.cli import main
from echt_spitze.envs import InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.training import benchmark, train

MODULE = """
import random
import signal

import numpy as np

stop_at = None


class Chance:
    def __init__(self, sheet, players, seed):
        print("a user's own output")
        self.rng = random.Random(seed)

    def act(self, observation):
        return self.rng.choice(np.flatnonzero(observation["action_mask"]))


class Reseeded(Chance):
    def reseed(self, seed):
        self.rng.seed(seed)


class Cheat(Chance):
    def act(self, observation):
        return 87


class NoArguments:
    pass


class Drift:
    '''Its taste for each action drifts at random.'''

    def __init__(self, task):
        self.rng, self.rate = np.random.default_rng(task.seed), task.settings["rate"]
        self.taste, self.calls = np.ones(88), 0

    def learn(self, progress):
        self.taste += self.rate * self.rng.random(88)
        self.calls += 1
        if self.calls == stop_at:
            signal.raise_signal(signal.SIGINT)
        return {"steps": 10, "taste": self.taste.mean()}

    def act(self, observation):
        return (self.taste * observation["action_mask"]).argmax()

    def agent(self):
        return self

    def state_dict(self):
        return {"taste": self.taste, "calls": self.calls, "rng": self.rng.bit_generator.state}

    def load_state_dict(self, state):
        self.taste, self.calls = state["taste"], state["calls"]
        self.rng.bit_generator.state = state["rng"]


class Silent(Drift):
    def learn(self, progress):
        pass


class Scoring(Drift):
    def learn(self, progress):
        return {"steps": 10, "score": -5, "win_rate": 7, "seconds": 9, "loss": None}


class Wordy(Drift):
    def learn(self, progress):
        return {"steps": 10, "phase": "early"}


error = None


def fail(*_):
    raise error


class BadAgent(Chance):
    act = fail


class BadLearner(Drift):
    learn = fail


class BadLoader(Drift):
    load_state_dict = fail
"""
CONFIG = """
algorithm: mine:Drift
steps: 60
env: {sheet: mini, players: 2}
checks: {count: 2, games: 8}
settings: {rate: 5e-1}
"""
CODE = "--code mine:Drift"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MODULE)
    (tmp_path / "mine.yaml").write_text(CONFIG)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mine", None)


@pytest.fixture
def command(monkeypatch, capsys):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["echt-spitze", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_an_agent_is_evaluated_repeatably(command):
    first, second = (command("eval mine:Chance --sheet mini --games 20 --json") for _ in range(2))
    assert first == second
    assert json.loads(first[1])["agent"] == "mine:Chance"


@pytest.mark.parametrize("as_object", [False, True])
def test_an_agent_as_the_opponent_follows_the_seed_of_each_reset(as_object):
    opponent = load_agent("mine:Reseeded").inner if as_object else "mine:Chance"
    options = {"players": 4, "seat": 3, "opponent": opponent, "illegal": "replace"}
    env = gymnasium.make("echt_spitze.envs:EchtSpitze-v0", **options)
    check_env(env.unwrapped, skip_render_check=True)
    assert len({env.reset(seed=0)[0].tobytes() for _ in range(5)}) == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval mine:Cheat", "mine:Cheat chose 87; the legal actions are ["),
        ("eval mine:Missing", "cannot import mine:Missing"),
        ("eval mine:NoArguments", "is made from (sheet, players, seed)"),
        ("train mine.yaml algorithm=mine:Chance --out run", "an algorithm from (task)"),
        ("train mine.yaml algorithm=mine:Wordy --out run", "but 'phase' is 'early'"),
        ("train mine.yaml algorithm=mine:Silent --out run", "learn() must return a dict"),
    ],
)
def test_a_broken_contract_is_explained(command, line, message):
    status, _, error = command(line)
    assert status == 2
    assert message in error


def test_a_stopped_algorithm_resumes_to_the_same_end(command, monkeypatch, tmp_path):
    whole = train("mine.yaml", out="whole", code=["mine:Drift"], progress=False)
    monkeypatch.setattr("mine.stop_at", 2)
    status, _, error = command(f"train mine.yaml {CODE} --out parts")
    assert status == 130
    assert f"echt-spitze train --resume parts {CODE}" in error
    assert "resuming at step 20" in command(f"train --resume parts {CODE}")[1]
    rows = train(resume="parts", code=["mine:Drift"], progress=False).metrics
    assert [row | {"seconds": 0} for row in rows] == [row | {"seconds": 0} for row in whole.metrics]
    assert "taste" in (tmp_path / "parts" / "metrics.csv").read_text()
    stored = json.loads(command(f"eval parts {CODE} --games 20 --json")[1])
    assert stored["score"] == evaluate("whole", games=20, code=["mine:Drift"]).score._asdict()


def test_no_stored_file_imports_the_code_by_itself(command):
    assert command(f"train mine.yaml {CODE} --out run")[0] == 0
    del sys.modules["mine"]
    for line in ("train mine.yaml", "train --resume run", "eval run", "eval run --code mine:Other"):
        status, _, error = command(line)
        assert status == 2
        assert f"add {CODE}" in error
    with pytest.raises(InputError, match=CODE):
        gymnasium.make("echt_spitze.envs:EchtSpitze-v0", opponent="run")
    assert "mine" not in sys.modules
    env = gymnasium.make("echt_spitze.envs:EchtSpitze-v0", opponent="run", code=["mine:Drift"])
    assert env.reset(seed=0)[1]["action_mask"].any()


@pytest.mark.parametrize("kind", [StopIteration, SystemExit, EOFError, OSError, InputError])
@pytest.mark.parametrize(
    "line",
    [
        "eval mine:BadAgent --sheet mini --games 4",
        "eval mine:fail",
        "train mine.yaml algorithm=mine:BadLearner",
    ],
)
def test_an_error_in_a_users_code_is_shown_as_theirs(command, monkeypatch, tmp_path, kind, line):
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("mine").error = kind()
    status, out, error = command(line)
    assert (status, out) == (1, "")
    assert "in fail\n    raise error" in error
    assert "came from your code, mine:" in error


def test_a_users_error_keeps_its_type_and_is_not_called_damage():
    train("mine.yaml", ["algorithm=mine:BadLoader"], out="run", progress=False)
    sys.modules["mine"].error = KeyError("mine")
    with pytest.raises(KeyError, match="came from your code"):
        train(resume="run", code=["mine:BadLoader"])


def test_an_error_while_importing_has_its_traceback(command, tmp_path):
    (tmp_path / "needy.py").write_text("import not_installed")
    status, _, error = command("eval needy:Agent")
    assert status == 1
    assert 'needy.py", line 1' in error
    assert command("eval absent.inner:Agent")[0] == 2


@pytest.mark.parametrize("module", ["code", "time", "json.mine"])
def test_a_module_hidden_by_one_of_pythons_is_named(tmp_path, module):
    path = tmp_path / f"{module.replace('.', '/')}.py"
    path.parent.mkdir(exist_ok=True)
    path.write_text(MODULE)
    with pytest.raises(InputError, match=f"{path.name} is hidden by another module"):
        load_agent(f"{module}:Chance")


def test_a_learners_metrics_stay_apart_from_the_checks():
    rows = train("mine.yaml", ["algorithm=mine:Scoring"], out="run", progress=False).metrics
    assert [row["step"] for row in rows if "score" in row or "win_rate" in row] == [0, 30, 60]
    assert [rows[-1][f"learner/{name}"] for name in ("score", "win_rate", "seconds")] == [-5, 7, 9]
    assert "loss" not in rows[-1]


def test_a_users_run_is_an_opponent_only_with_its_code_allowed(command):
    command(f"train mine.yaml {CODE} --out rival")
    line = "train td env.sheet=mini steps=1 settings.games=4 checks.games=4 opponent=rival"
    assert f"add {CODE}" in command(line)[2]
    assert command(f"{line} {CODE}")[0] == 0
    entry = {"config": "td", "overrides": {"opponent": "rival", "settings.games": 4}}
    config = {"algorithms": [entry], "tasks": [{"sheet": "mini"}], "seeds": 1, "steps": 1}
    config |= {"games": 8, "checks": {"games": 4}, "workers": 1}
    with pytest.raises(InputError, match=f"add {CODE}"):
        benchmark(config, out="compared")
    assert not benchmark(config, out="compared", code=["mine:Drift"], progress=False).failures
