"""A benchmark's scale, and entries that are scored without training."""

import json
import shutil

import pytest

from echt_spitze.envs import InputError
from echt_spitze.training import benchmark
from echt_spitze.training.experiments.report import page
from helpers import TINY_BENCHMARK, csv_rows, tiny_run

SOLO = {"sheet": "mini@0-1", "players": 1, "test": "mini@2-3"}
SMALL = TINY_BENCHMARK | {"tasks": [SOLO], "seeds": 1, "steps": 200, "games": 40}
OWN = """
from echt_spitze.agents import load_agent

def make(sheet, players, seed):
    return load_agent("random", sheet, players, seed)
"""


@pytest.fixture(autouse=True)
def quickly(without_workers, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "draw_figures", lambda results: {})
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def run(*entries, out="out", rerun=False, **keys):
    result = benchmark(SMALL | {"algorithms": entries} | keys, out=out, rerun=rerun, progress=False)
    assert not result.failures
    return result


def checkpoint(out, players=1, **keys):
    shutil.rmtree(out, ignore_errors=True)
    keys = {"env.sheet": "mini@0-1", "env.players": players, "steps": 100} | keys
    return tiny_run("ppo-plain", out, keys)


@pytest.mark.parametrize(
    "sheet, players, top",
    [
        ("mini", 1, "optimal"),
        ("level1", 1, "best-v0"),
        ("level1@3", 1, "general-v0"),
        ("mini", 2, "best-v0"),
        ("mini", 3, "best-v0"),
        ("mini@0-1", 2, "general-v0"),
    ],
)
def test_the_strongest_reference_is_scaled_to_one(sheet, players, top):
    (row,) = run(top, tasks=[{"sheet": sheet, "players": players}]).runs
    assert (row["scaled_to"], row["scaled"]) == (top, pytest.approx(1))
    assert row["margin_best"] == (None if players == 1 else pytest.approx(0))


def test_each_sheet_of_a_mixed_pool_has_its_own_top():
    def rows(agent, sheet):
        folder = run(agent, tasks=[{"sheet": sheet, "players": 1}], out=agent + "-out").folder
        return csv_rows(folder / "sheets.csv")

    shipped, generated, solved = rows("general-v0", ["level1", "level1@3", "mini"])
    assert float(solved["top"]) == pytest.approx(29.898096)
    assert generated["top"] == generated["score"]
    alone = run("best-v0", tasks=[{"sheet": "level1", "players": 1}], games=14)  # The same deals.
    assert float(shipped["top"]) == pytest.approx(alone.runs[0]["score"])


def test_a_margin_has_no_floor_and_win_rates_stand_beside_it():
    class Passes:
        def __init__(self, sheet, players, seed):
            pass

        def act(self, observation):
            return observation["action_mask"].nonzero()[0][-1]

    passes, greedy = run({"agent": Passes}, "greedy", tasks=[SOLO | {"players": 2}]).runs
    assert passes["test_win_rate_best"] == passes["test_win_rate_greedy"] == 0
    assert passes["test_scaled"] < 0 < greedy["test_scaled"] < 1
    assert greedy["test_win_rate_best"] < greedy["test_win_rate_greedy"] == 0.5


def test_the_exact_regret_is_reported_on_solved_sheets():
    tasks = [SOLO, SOLO | {"test": "level1@2-3"}]
    result = run("random", "greedy", tasks=tasks, games=400)
    random, greedy, _, unsolved = result.runs
    optimum = sum(float(row["top"]) for row in csv_rows(result.folder / "sheets.csv")[2:4]) / 2
    for row in (random, greedy):
        assert row["test_regret"] == pytest.approx(optimum - row["test_score"], abs=1.5)
    assert (unsolved["regret"], unsolved["test_regret"]) == (greedy["regret"], None)


def test_a_checkpoint_gets_the_result_that_its_run_got(tmp_path):
    (own,) = run(TINY_BENCHMARK["algorithms"][0], out="first").runs
    latest = shutil.copy(tmp_path / "first" / own["folder"] / "latest.safetensors", "copy.st")
    result = run(latest)
    (fixed,) = result.runs
    assert (fixed["label"], fixed["steps"], fixed["test_score"]) == (
        latest,
        None,
        own["test_score"],
    )
    assert result.summary[0]["looks_ahead"] is result.summary[0]["game_network"] is False
    (tmp_path / latest).unlink()  # The folder has its own copy.
    again = benchmark(None, ["seeds=2"], resume="out", progress=False).runs[1]
    assert again["test_score"] == own["test_score"]


def test_each_task_takes_the_first_checkpoint_that_can_play_it():
    checkpoint("solo"), checkpoint("pair", players=2)
    with pytest.warns(UserWarning, match="'solo' cannot play 1 of the tasks"):
        both = {"agent": ["solo", "pair"], "label": "both"}
        result = run("solo", both, tasks=[SOLO, SOLO | {"players": 2}])
    found = [(row["label"], row["runs"], row["iqm"] is None) for row in result.summary]
    assert found == [("both", 2, False), ("solo", 1, True)]


def test_a_replaced_checkpoint_is_noticed():
    checkpoint("mine")
    first = run("mine")
    assert run("mine").runs == first.runs
    checkpoint("mine", seed=1)
    with pytest.raises(InputError, match="its agent has changed"):
        run("mine")
    assert run("mine", rerun=True).runs != first.runs
    trained = TINY_BENCHMARK["algorithms"][0] | {"label": "mine"}
    with pytest.raises(InputError, match="it is no longer a fixed agent"):
        run(trained)
    assert run(trained, rerun=True).runs[0]["steps"] > 0


def test_a_users_agent_gets_each_seed_and_no_file_can_import_it(command, tmp_path):
    (tmp_path / "own_agent.py").write_text(OWN)
    config = SMALL | {"algorithms": [{"agent": "own_agent:make"}], "seeds": 2}
    (tmp_path / "b.yaml").write_text(json.dumps(config))
    assert "needs the code own_agent:make" in command("benchmark b.yaml --out out")[2]
    assert command("benchmark b.yaml --out out --code own_agent:make")[0] == 0
    assert len({row["test_score"] for row in csv_rows(tmp_path / "out/results.csv")}) == 2
    assert "needs the code own_agent:make" in command("benchmark --resume out")[2]


@pytest.mark.parametrize(
    "entry, cause",
    [
        ({"agent": "gredy"}, "did you mean 'greedy'"),
        ({"agent": "best"}, "it can play none of the tasks"),
        ({"agent": "seen"}, "trained on 2 of the test sheets"),
        ({"agent": "greedy", "config": "ppo"}, "either a `config` to train or an `agent`"),
        ({"label": "empty"}, "either a `config` to train or an `agent`"),
        ({"agent": "greedy", "overrides": {"init": "x"}}, "it has no keys to change"),
    ],
)
def test_a_bad_entry_is_refused_before_anything_is_written(entry, cause, tmp_path):
    if entry == {"agent": "seen"}:
        checkpoint("seen", **{"env.sheet": "mini@0-9"})
    with pytest.raises(InputError, match=cause):
        run(entry)
    assert not (tmp_path / "out").exists()
