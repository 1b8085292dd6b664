"""Training on pools of sheets."""

import shutil

import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import read_checkpoint
from echt_spitze.envs import GameBatch, InputError, sheet_dict
from echt_spitze.evaluation import evaluate
from echt_spitze.game.sheets.loading import load_sheets
from echt_spitze.training import train
from echt_spitze.training.config.resolving import load_config
from helpers import DATA, outcome_of, tiny_run

OWN = """
from echt_spitze.agents.checkpoint import read_checkpoint
from echt_spitze.envs import GameBatch

class Own:
    def __init__(self, task):
        self.games = GameBatch(2, task.players, task.sheet, version=task.version)
        self.size = self.games.reset(seed=0).observation.shape[1]

    def learn(self, progress):
        return {"steps": 600, "size": self.size}

    def agent(self):
        return self

    def act(self, seen):
        assert len(seen["observation"]) == self.size
        return seen["action_mask"].argmax()

    def state_dict(self):
        return None

    def load_state_dict(self, state):
        pass
"""


@pytest.mark.parametrize("config", ["ppo", "ppo-plain", "dqn", "sb3"])
def test_a_moved_run_resumes_exactly_and_plays_any_sheet(config, tmp_path):
    shutil.copy(DATA / "crowded.yaml", tmp_path)
    pool = {"env.sheet": ["mini@0-5", tmp_path / "crowded.yaml", sheet_dict("mini")]}
    whole = tiny_run(config, tmp_path / "whole", pool)
    tiny_run(config, tmp_path / "stopped", pool, callback=lambda row: row["step"] < 300)
    (tmp_path / "crowded.yaml").unlink()
    moved = (tmp_path / "stopped").rename(tmp_path / "moved")
    assert train(resume=moved, progress=False).steps == whole.steps
    np.testing.assert_equal(outcome_of(moved), outcome_of(whole.folder))

    assert evaluate(moved, sheet="level3", games=4).sheet == sheet_dict("level3")["name"]
    for agent, version in ((load_agent(moved), 1), (load_agent(moved, "level2@7"), 0)):
        now = GameBatch(3, 2, "level2@7", version=version).reset(seed=0)
        assert now.action_mask[range(3), agent.act_batch(now)].all()


def test_ppo_learns_to_beat_greedy_on_sheets_that_it_never_saw(tmp_path):
    overrides = {"env.sheet": "mini@0-255", "env.players": 1, "steps": 6e4, "settings.games": 64}
    run = train("ppo", overrides | {"checks.count": 1}, out=tmp_path / "run", progress=False)
    learnt, greedy = (evaluate(a, sheet="mini@valid", players=1) for a in (run.best, "greedy"))
    assert evaluate(run.folder).score == learnt.score  # It plays the checks' sheets.
    assert learnt.score.low > greedy.score.high


@pytest.mark.parametrize(
    "env, checked",
    [
        ({"sheet": "level1@3-9"}, "level1@valid"),
        ({"sheet": ["mini@1", "mini@2"]}, "mini@1 + mini@2"),
        ({"sheet": "mini@1", "version": 1}, "mini@1"),
    ],
)
def test_where_the_checks_play(env, checked):
    assert load_config({"env": env}).checks_setup.source.name == checked


def test_test_sheets_are_kept_out_of_training_and_checks(command):
    command("sheet mini@test3 --save saved.yaml")
    mixed = ["mini@0-3", "mini@test3"]
    for sheet, checked in (("mini@test", "mini@valid"), (mixed, "mini@0-3"), ("saved.yaml", None)):
        with pytest.warns(UserWarning, match="trains on test sheets"):
            resolved = load_config({"env": {"sheet": sheet}})
        assert checked is None or resolved.checks_setup.source.name == checked
    with pytest.raises(InputError, match=r"checks.sheet: .* may not use test sheets"):
        load_config({"env": {"sheet": "mini@0-3"}, "checks": {"sheet": "mini@test"}})


@pytest.mark.parametrize(
    "overrides, message",
    [
        (["env.sheet=mini@9-3"], "env.sheet: .* reversed"),
        (["env.sheet=maxi@0-3"], "no family"),
        (["env.sheet=[]"], "1 to 100,000 sheets, not 0"),
        (["env.sheet=mini@0-100000"], "not 100,001"),
        (["env.sheet=mini@0-3", "env.version=0"], "needs version 1"),
        (["env.sheet=mini", "checks.sheet=mini@valid"], "needs env.version: 1"),
    ],
)
def test_a_bad_pool_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        load_config("ppo", overrides)


def test_a_network_that_needs_version_1_gets_it():
    cells = {"settings.network": "cells", "env.sheet": "mini"}
    assert load_config("ppo", cells | {"checks.sheet": "mini@valid"}).task.version == 1
    with pytest.raises(InputError, match=r"env\.version: the network cells needs version 1"):
        load_config("ppo", cells | {"env.version": 0})


def test_a_checkpoint_records_the_sheets_of_every_init(tmp_path):
    init = None
    for number in range(3):
        keys = {"env.sheet": [f"mini@{number}"], "init": init, "steps": 1}
        init = tiny_run("ppo-plain", tmp_path / f"{number}", keys).folder
    latest = train(resume=init, overrides={"steps": 200}, progress=False).latest
    seen = read_checkpoint(latest).has_seen(load_sheets("mini@0-3"))
    assert seen.tolist() == [True, True, True, False]


def test_only_version_1_checkpoints_leave_their_sheet(tmp_path):
    old, new = (tiny_run("ppo", tmp_path / f"{v}", {"env.version": v}).folder for v in (0, 1))
    assert evaluate(new, old, games=4).sheet == evaluate(old, new, games=4).sheet
    assert evaluate(new, sheet="mini@0-3", games=4).games == 4
    for sheet in ("mini@0", "mini@0-3"):
        with pytest.raises(InputError, match=r"env\.version=1"):
            load_agent(old, sheet)


@pytest.mark.parametrize("sheet, size", [("mini", 1299), ("mini@0-3", 2005)])
def test_a_users_algorithm_gets_the_pool_and_the_version(tmp_path, monkeypatch, sheet, size):
    (tmp_path / "own_on_pools.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    config = {"algorithm": "own_on_pools:Own", "steps": 600, "env": {"sheet": sheet}}
    run = train(config, {"checks.games": 2}, out=tmp_path / "run", progress=False)
    assert run.metrics[-1]["size"] == size
    played = "level1" if size == 2005 else "mini"
    assert evaluate(run.folder, sheet=played, games=2, code=["own_on_pools:Own"]).games == 2
