"""What a release promised: its names, its stored files, its observations and its frozen agents.

Never rewrite a file in `fixtures/` to make these pass. Add the new version beside it.
"""

import importlib
import json
import shutil

import numpy as np
import pytest

from echt_spitze.agents import load_agent, solve
from echt_spitze.envs import GameBatch, echt_spitze_v0, sheet_dict
from echt_spitze.training import benchmark, train
from helpers import ROOT, csv_rows
from recordings import FIXTURES, LATER_MATCHES, MATCHES, play

STORED = FIXTURES / "format-1"
GAMES = json.loads((FIXTURES / "games-of-agents.json").read_text())
PUBLIC = {
    "envs": "GameBatch InputError OBSERVATION_PARTS Simulator echt_spitze_v0 echt_spitze_v1 "
    "sheet_dict text",
    "envs.openspiel": "AgentBot",
    "envs.pgx": "State act_randomly make",
    "envs.text": "describe find_move legal_moves read_move",
    "networks": "Cells Relational",
    "networks.tensors": "Tensors join_logits split_observations",
    "agents": "Agent Algorithm Task TextAgent load_agent solve",
    "agents.sb3": "make_vec_env",
    "evaluation": "Estimate Evaluation Tournament evaluate tournament",
    "training": "BenchmarkResult DQN Learner PPO PQN Soap TrainResult TuneResult benchmark "
    "train tune",
}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_public_names_are_those_that_the_docs_list(name):
    module, page = importlib.import_module(f"echt_spitze.{name}"), ROOT / "docs/stability.md"
    assert sorted(module.__all__) == PUBLIC[name].split()
    assert all(hasattr(module, each) and f"`{each}`" in page.read_text() for each in module.__all__)
    reference = (ROOT / "docs/reference.md").read_text()
    assert all(f"echt_spitze.{name}.{each}" in reference for each in module.__all__)


def test_the_recorded_game_gives_every_seat_the_same_observations():
    record = json.loads((STORED / "record.json").read_text())
    stored = np.load(FIXTURES / "record-observations-v0.npz")
    env = echt_spitze_v0.env(players=2, sheet="mini", reward="margin")
    env.reset(options={"rolls": record["rolls"]})
    for step, action in enumerate([*record["actions"], None]):
        for seat, agent in enumerate(env.possible_agents):
            seen = env.observe(agent) | {"reward": env.rewards[agent]}
            np.testing.assert_equal(seen, {key: stored[key][step, seat] for key in seen})
        env.step(action)


@pytest.mark.parametrize("players", [1, 2, 3, 4])
def test_recorded_games_on_pools_give_the_same_version_1_observations(players, monkeypatch):
    monkeypatch.chdir(STORED)
    stored = np.load("observations-v1.npz")
    games = GameBatch(4, players, stored[f"{players} pool"].tolist())
    now = games.reset(seed=1)
    recorded = stored[f"{players} observations"], stored[f"{players} actions"]
    for seen, actions in zip(*recorded, strict=True):
        bits = np.hstack([now.observation, now.action_mask])
        np.testing.assert_equal(np.packbits(bits, axis=1), seen)
        now = games.step(actions)


def test_the_pool_file_has_the_same_sheets():
    sheets = [*(f"mini@{number}" for number in range(3)), sheet_dict(STORED / "sheet.yaml")]
    stored, listed = (GameBatch(64, 1, pool) for pool in (STORED / "sheets.pool.json", sheets))
    np.testing.assert_equal(stored.reset(seed=0), listed.reset(seed=0))
    assert set(stored.sheet_index) == {0, 1, 2, 3}


@pytest.mark.parametrize("name", GAMES)
def test_an_agent_still_plays_the_game_that_it_played(name, monkeypatch):
    monkeypatch.chdir(FIXTURES)
    agent, sheet, players = name.split()
    env, agent = echt_spitze_v0.env(int(players), sheet), load_agent(agent, sheet, int(players))
    env.reset(seed=0)
    changed = 0
    for action in map(int, GAMES[name].split()):
        changed += agent.act(env.last()[0]) != action
        env.step(action)
    assert env.last()[2]
    assert changed <= (2 if agent.weights else 0)  # another CPU may round a near tie the other way


@pytest.mark.parametrize("name, sheet, players", MATCHES + LATER_MATCHES)
def test_shipped_agents_make_the_recorded_moves_on_the_recorded_observations(name, sheet, players):
    file = "moves-v0.npz" if (name, sheet, players) in MATCHES else "moves-later-agents.npz"
    stored, key = np.load(FIXTURES / file), f"{name} {sheet} {players}"
    moves, digest = play(name, sheet, players, stored[key])
    assert digest == stored[f"{key} hash"]
    near_ties = 0 if name == "greedy-v0" else 4  # another CPU may round them the other way
    assert (moves != stored[key]).sum() <= near_ties


def test_the_sheet_has_the_same_rules():
    assert solve(STORED / "sheet.yaml") == pytest.approx(10.504573)


def test_the_configs_run(tmp_path):
    assert train(STORED / "config.yaml", out=tmp_path / "run", progress=False).steps >= 2000
    result = benchmark(STORED / "benchmark.yaml", out=tmp_path / "benchmark", progress=False)
    assert [(run["label"], run["status"]) for run in result.runs] == [
        ("narrow width=1", "finished")
    ] * 2


@pytest.mark.parametrize("algorithm", ["ppo", "td", "dqn", "sb3", "soap", "alphazero", "pool"])
def test_a_stopped_run_carries_on_with_its_metrics(algorithm, tmp_path):
    folder = shutil.copytree(STORED / f"run-{algorithm}", tmp_path / "run")
    before = csv_rows(folder / "metrics.csv")
    assert 0 < int(before[-1]["step"]) < 2000 <= train(resume=folder, progress=False).steps
    assert csv_rows(folder / "metrics.csv")[: len(before)] == before


@pytest.mark.parametrize("name", ["benchmark", "benchmark-pools"])
def test_a_stopped_benchmark_carries_on_with_its_results(name, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / "benchmark")
    finished = csv_rows(folder / "results.csv")[0]
    assert not list(folder.rglob("seed-101"))
    assert not benchmark(resume=folder, progress=False).failures
    assert finished.items() <= csv_rows(folder / "results.csv")[0].items()


def test_the_games_of_eval_keep_their_columns(command, tmp_path):
    command("eval greedy-v0 random --sheet mini --games 2 --csv games.csv")
    pairs = zip(csv_rows(STORED / "games.csv"), csv_rows(tmp_path / "games.csv"), strict=True)
    assert all(old.items() <= new.items() for old, new in pairs)


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("subclass", "Stateful", {"rollouts": 5, "recent": 1.2605, "value_loss": 0.0818}),
        ("convolution", "Convolution", {"value_loss": 0.0202}),
    ],
)
def test_a_users_stopped_run_ends_as_it_did_in_its_release(
    name, code, expected, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(FIXTURES / "format-2")
    folder = shutil.copytree(FIXTURES / "format-2" / f"run-{name}", tmp_path / "run")
    last = train(resume=folder, code=f"stored_subclass:{code}", progress=False).metrics[-1]
    assert {key: last[key] for key in expected} == pytest.approx(expected, rel=0.02)
