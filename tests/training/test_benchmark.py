"""A benchmark's config, its report, and runs that fail or stop."""

import re
import shutil
import signal

import numpy as np
import psutil
import pytest

from echt_spitze.envs import InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.training import PPO, BenchmarkResult, benchmark
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.experiments.benchmark.reading import load_benchmark
from echt_spitze.training.experiments.benchmark.schedule import Benchmark
from echt_spitze.training.experiments.report import page
from echt_spitze.training.experiments.report.latex import latex_text
from echt_spitze.training.experiments.report.results import bounded_mean
from echt_spitze.training.runs.first_files import config_and_copies
from helpers import TINY_BENCHMARK, csv_rows, wait_for, without_times

LABEL = "=<script>td</script> $x$"
FAULTY = """
import os

def Raises(task):
    raise RuntimeError("no <b>luck</b>")

def Crashes(task):
    os._exit(3)
"""
POOLED = """
import multiprocessing, os, pathlib, time
from concurrent.futures import ProcessPoolExecutor
from echt_spitze.agents import load_agent

class Pooled:
    def __init__(self, task):
        self.task, self.pool = task, ProcessPoolExecutor(1)
        pathlib.Path(f"{self.pool.submit(os.getpid).result()}.pid").touch()
        Pooled.kept = self

    def learn(self, progress):
        with multiprocessing.Pool(1) as pool:
            pool.apply_async(time.sleep, [3600])
            time.sleep(0.1)
        return {"steps": 500}

    def agent(self):
        return load_agent("greedy", self.task.sheet, self.task.players)

    def state_dict(self):
        return None

    def load_state_dict(self, state):
        pass

class Crashes(Pooled):
    def learn(self, progress):
        os._exit(3)
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    grid = {"config": "td", "label": LABEL, "grid": {"settings.width": [4, 8]}}
    grid["overrides"] = {"settings.games": 8}
    config = TINY_BENCHMARK | {"algorithms": [TINY_BENCHMARK["algorithms"][0], grid], "seeds": 5}
    config["tasks"] = [{"sheet": "mini", "players": players} for players in (1, 2)]
    return benchmark(config, out=tmp_path_factory.mktemp("benchmark"), progress=False)


def test_there_is_a_row_for_each_run_scaled_from_random_to_the_optimum(finished):
    rows = csv_rows(finished.folder / "results.csv")
    assert len(rows) == 3 * 2 * 5
    assert {row["status"] for row in rows} == {"finished"}
    assert {row["sheet"] for row in rows} == {"mini"}
    assert {row["label"] for row in rows} == {"ppo-plain", *(f"'{LABEL} width={w}" for w in (4, 8))}
    solo = [run for run in finished.runs if run["players"] == 1]
    low, high = (extreme(solo, key=lambda run: run["score"]) for extreme in (min, max))
    span = (high["score"] - low["score"]) / (high["scaled"] - low["scaled"])
    assert low["scaled_to"] == "optimal"
    assert span == pytest.approx(29.9 - 4.2, abs=3)
    assert all(run["win_rate_best"] is not None for run in finished.runs if run["players"] == 2)


def test_a_runs_folder_is_an_ordinary_one_but_its_deals_are_not_those_of_eval(finished):
    run = finished.runs[0]
    latest = finished.folder / run["folder"] / "latest.safetensors"
    assert 0 < evaluate(latest, games=TINY_BENCHMARK["games"]).score.mean != run["score"]


def test_the_report_stands_alone_and_keeps_labels_as_text(finished):
    html = finished.report.read_text()
    assert "&lt;script&gt;td" in html
    assert "<script" not in html
    assert re.findall(r'(?:src|href)="(\w+)', html) == ["data"] * 8
    figures = [path.read_text() for path in finished.folder.glob("figures/*.svg")]
    assert len(figures) == 8
    assert all("$x$" in figure and "<script" not in figure for figure in figures)


def test_the_summary_has_intervals_and_says_who_knows_the_game(finished):
    scaled = {row["label"]: np.zeros((2, 5)) for row in finished.summary}
    for run in finished.runs:
        scaled[run["label"]][run["players"] - 1, run["seed"] - 100] = run["scaled"]
    for row in finished.summary:
        own = scaled[row["label"]]
        assert row["iqm"] == pytest.approx(np.sort(own, None)[2:-2].mean())
        assert row["iqm_low"] < row["iqm"] < row["iqm_high"]
        assert own.std(1).min() / 10 < row["iqm_high"] - row["iqm_low"] < own.std(1).max() * 5
        assert row["looks_ahead"] == row["game_network"] == (row["label"] != "ppo-plain")
    pairs = csv_rows(finished.folder / "pairs.csv")
    assert len(pairs) == 6
    for row in pairs:
        one, other = (scaled[row[key].lstrip("'")] for key in ("label", "other"))
        signs = np.sign(one[:, :, None] - other[:, None, :])
        assert float(row["probability"]) == pytest.approx((signs.mean() + 1) / 2)


def test_a_folder_opens_without_a_write_and_shows_itself_briefly(finished):
    before = {path: path.stat().st_mtime_ns for path in finished.folder.rglob("*")}
    opened = BenchmarkResult.load(finished.folder)
    assert opened == finished
    title, _, *entries = repr(opened).splitlines()
    assert "30 of 30 runs" in title
    assert entries[0].startswith(opened.summary[0]["label"])
    assert f"{opened.summary[0]['iqm']:.3f}" in entries[0]
    assert len(entries) >= 3
    html = opened._repr_html_()
    assert "<table" in html and "data:image/png" in html and "<script" not in html
    assert before == {path: path.stat().st_mtime_ns for path in finished.folder.rglob("*")}


@pytest.mark.parametrize(
    "label, latex",
    [
        ("λ≤Ω", r"\ensuremath{\lambda}\ensuremath{\leq}\ensuremath{\Omega}"),
        ("ne\u0301e β₂", r"n\'{e}e \ensuremath{\beta}\textsubscript{2}"),
        ("[a_b]", r"{}[a\_b]"),
        ("中", r"\ifdefined\Umathchar 中\else{}[U+4E2D]\fi{}"),
    ],
)
def test_a_label_needs_no_latex_package(label, latex):
    assert latex_text(label) == latex


def test_a_moved_benchmark_redoes_only_what_is_missing(finished, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(page, "draw_figures", lambda results: {})
    moved = shutil.copytree(finished.folder, tmp_path / "déjà vu")
    shutil.rmtree(moved / finished.runs[3]["folder"])
    kept = {path: path.stat().st_mtime_ns for path in moved.rglob("*.safetensors")}
    damaged = moved / finished.runs[4]["folder"]
    for name in ("config.yaml", "result.json"):
        (damaged / name).unlink()
    del kept[damaged / "latest.safetensors"]  # Resuming saves this one again.
    resumed = benchmark(resume=moved)
    assert without_times(resumed) == without_times(finished)
    assert resumed.runs[4]["seconds"] == finished.runs[4]["seconds"]
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert "running on 1 process," in capsys.readouterr().err  # It has kept its `workers`.


def test_a_folder_is_never_given_to_another_benchmark(finished):
    with pytest.raises(InputError, match="holds a different benchmark"):
        benchmark(TINY_BENCHMARK, out=finished.folder)
    with pytest.raises(InputError, match="only workers or scheduler"):
        benchmark(None, ["games=9"], resume=finished.folder)


def test_a_stop_leaves_a_report_and_the_same_command_carries_on(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "draw_figures", lambda results: {})
    store, advice = Benchmark.record, r"1 of 4 runs.*benchmark\(resume="

    def store_and_stop(self, job, outcome):
        if job.key.entry is not None:
            signal.raise_signal(signal.SIGTERM)
        return store(self, job, outcome)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match=advice):
        patch.setattr(Benchmark, "record", store_and_stop)
        benchmark(TINY_BENCHMARK, out=tmp_path, progress=False)
    assert "3 runs still to do" in (tmp_path / "report.html").read_text()
    result = benchmark(TINY_BENCHMARK, out=tmp_path, progress=False)
    assert [run["status"] for run in result.runs] == ["finished"] * 4
    assert [row["iqm_low"] for row in result.summary] == [None, None]  # too few seeds


def test_a_failed_run_is_shown_and_the_rest_go_on(tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(FAULTY)
    monkeypatch.syspath_prepend(tmp_path)
    entries = ["faulty:Raises", "faulty:Crashes", TINY_BENCHMARK["algorithms"][1]]
    config = TINY_BENCHMARK | {"algorithms": entries, "seeds": 1}
    result = benchmark(config, out=tmp_path / "out", progress=False)
    assert [(run["status"], run["error"]) for run in result.runs] == [
        ("failed", "RuntimeError: no <b>luck</b>"),
        ("failed", "its process exited with status 3"),
        ("finished", None),
    ]
    assert "no &lt;b&gt;luck" in result.report.read_text()
    with pytest.raises(InputError, match="needs the code faulty:"):
        benchmark(resume=result.folder)


@pytest.mark.parametrize(
    ("name", "more"), [("smoke", []), ("standard", ["alphazero", "ppo-cells"])]
)
def test_the_shipped_benchmarks_hold_their_learners(name, more):
    entries = load_benchmark(name).entries
    assert [each.label for each in entries] == ["ppo", "ppo-plain", "dqn", "sb3", "td", *more]
    assert [each.configs[0].config.settings["optimiser"] for each in entries[:2]] == [
        "soap",
        "adam",
    ]


def test_entries_that_share_a_config_are_labelled_by_their_code():
    class Mine(PPO):
        pass

    entries = ["ppo", {"config": "ppo", "overrides": {"algorithm": Mine}}]
    entries = load_benchmark(TINY_BENCHMARK | {"algorithms": entries}).entries
    assert [entry.label for entry in entries] == ["ppo", "ppo Mine"]


@pytest.mark.parametrize("count", ["10", "1e1", "10.0"])
def test_a_count_of_seeds_is_read_like_any_other(count):
    assert load_benchmark("smoke", [f"seeds={count}"]).config.seeds == list(range(100, 110))


@pytest.mark.parametrize("players, reward", [(1, "score"), (2, "margin")])
def test_a_stored_config_takes_the_reward_of_each_task(players, reward, tmp_path):
    (tmp_path / "best.yaml").write_text(f"env: {{players: {players}, reward: {reward}}}")
    tasks = [{"sheet": "mini", "players": count} for count in (1, 2)]
    config = TINY_BENCHMARK | {"algorithms": [tmp_path / "best.yaml"], "tasks": tasks}
    (entry,) = load_benchmark(config).entries
    assert [each.config.reward for each in entry.configs] == ["score", "margin"]


@pytest.mark.parametrize(
    "text, rewards",
    [
        ("extends: ppo-plain-100k-v1\nopponent: greedy\nenv: {reward: score}", ["score", "score"]),
        ("opponent: greedy\nenv: {players: 1, reward: score}", ["score", "score"]),
        ("extends: ppo-plain-100k-v1\nenv: {reward: score}", ["score", "score"]),
        (None, ["score", "margin"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*drag the game out")
def test_an_entry_keeps_the_reward_that_its_user_chose(text, rewards, tmp_path):
    stored = config_and_copies(load_config("ppo", ["env.players=1", "opponent=greedy"]))
    (tmp_path / "mine.yaml").write_text(text or stored["config.yaml"])
    tasks = [{"sheet": "mini", "players": count} for count in (1, 2)]
    config = TINY_BENCHMARK | {"algorithms": [tmp_path / "mine.yaml"], "tasks": tasks}
    (entry,) = load_benchmark(config).entries
    assert [each.config.reward for each in entry.configs] == rewards


def test_the_callers_budget_replaces_the_files():
    assert load_benchmark("standard", ["steps=1e3"]).entries[0].configs[0].config.seconds is None


@pytest.mark.parametrize(
    "lines, cause",
    [
        ("algorithms: [dqm]", "line 3.*did you mean 'dqn'"),
        ("algorithms: [td, td]", "line 3.*two entries are called 'td'"),
        ("algorithms: [{config: td, overrides: {seed: 3}}]", "line 3.*the benchmark sets this"),
        ("algorithms: [{config: td, grid: {settings.widht: [3]}}]", "line 3.*mean 'width'"),
        ("algorithms: [{config: td, grid: {settings.width: 3}}]", "line 3.*must be a list"),
        (f"algorithms: [{{config: td, grid: {{a: &n {[*range(99)]}, b: *n}}}}]", "limit of 100"),
        ("algorithms: [os:getcwd]", "line 3 needs the code os:getcwd"),
        ("<<: {algorithms: [os:getcwd]}", "line 3 needs the code os:getcwd"),
        ("algorithms: [{config: td, overrides: {opponent: os:getcwd}}]", "needs the code"),
        ("algorithms: [td]\nseeds: [1, 1]", "line 4.*a seed is repeated"),
        ("algorithms: [td]\nseeds: 1e9", "line 4.*a count from 1 to 100"),
        ("algorithms: [td]\nseconds: 3", "either steps or seconds"),
        ("algorithms: [td]\nscheduler: tcp://127.0.0.1:1", "line 4.*a file may not name one"),
    ],
)
def test_a_fault_is_named_with_its_place_and_leaves_no_folder(tmp_path, lines, cause):
    (tmp_path / "mine.yaml").write_text(f"tasks: [{{sheet: mini}}]\nsteps: 10\n{lines}\n")
    with pytest.raises(InputError, match=f"mine.yaml.*{cause}"):
        benchmark(tmp_path / "mine.yaml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_report_gives_the_steps_taken_and_the_device(finished):
    taken = {run["steps"] for run in finished.runs if run["label"] == "ppo-plain"}
    assert taken == {1024}
    overall = finished.report.read_text().partition("<h2>Learning curves")[0]
    assert ">1,024<" in overall
    assert {run["device"] for run in finished.runs} == {"cpu"}
    stored = (finished.folder / finished.runs[0]["folder"] / "config.yaml").read_text()
    assert "device: cpu" in stored and "clock: cpu" in stored


def test_an_interval_over_seeds_ends_where_its_metric_does():
    rare = np.array([0, 0, 0, 0, 0.5])
    assert bounded_mean(rare, "win_rate_best")[:2] == (0.1, 0)
    assert bounded_mean(1 - rare, "win_rate_best").high == 1
    assert bounded_mean(1 - rare, "score").high > 1


def test_a_users_process_pools_neither_hang_it_nor_outlive_it(tmp_path, monkeypatch):
    def has_ended(pid):
        try:
            return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    (tmp_path / "pooled.py").write_text(POOLED)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    config = TINY_BENCHMARK | {"algorithms": ["pooled:Crashes", "pooled:Pooled"], "seeds": 1}
    result = benchmark(config, out="out", progress=False)
    assert [run["error"] for run in result.runs] == ["its process exited with status 3", None]
    children = [int(path.stem) for path in tmp_path.glob("*.pid")]
    assert len(children) >= 2
    wait_for(lambda: all(map(has_ended, children)))
