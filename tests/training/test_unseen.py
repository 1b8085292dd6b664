"""Benchmarks with test sheets, the output for a paper, and adding to one."""

import json
import re
import shutil

import numpy as np
import pytest

from echt_spitze.agents import solve
from echt_spitze.envs import InputError, sheet_dict
from echt_spitze.game.setup import GameSetup
from echt_spitze.training import BenchmarkResult, benchmark
from echt_spitze.training.experiments.benchmark.reading import load_benchmark
from echt_spitze.training.experiments.report import page
from echt_spitze.training.experiments.scoring import scores
from helpers import ROOT, TINY_BENCHMARK, csv_rows, tiny_run

SHORT = [sheet_dict(f"mini@{n}") | {"solo_rounds": 3} for n in range(5)]
ENTRY = TINY_BENCHMARK["algorithms"][0] | {"label": "a_b & 50%"}
CONFIG = TINY_BENCHMARK | {
    "algorithms": [ENTRY],
    "tasks": [
        {"sheet": SHORT[:2], "players": 1, "test": SHORT[2:]},
        {"sheet": "mini@0", "players": 2, "test": "mini@1-2"},
    ],
    "steps": 500,
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    result = benchmark(CONFIG, out=tmp_path_factory.mktemp("unseen"), progress=False)
    assert not result.failures
    return result


@pytest.fixture
def quickly(without_workers, monkeypatch):
    monkeypatch.setattr(page, "draw_figures", lambda results: {})


def test_each_sheet_is_scaled_by_itself_and_the_gap_is_their_difference(finished):
    rows = [row for row in csv_rows(finished.folder / "sheets.csv") if row["players"] == "1"]
    tops = {row["played"]: float(row["top"]) for row in rows}
    assert tops == pytest.approx({sheet["name"]: solve(sheet) for sheet in SHORT})

    def scaled(split, seeds):
        own = [row for row in rows if row["split"] == split and int(row["seed"]) in seeds]
        score, zero, one = (
            np.array([r[k] for r in own], float) for k in ("score", "random", "top")
        )
        assert [float(row["scaled"]) for row in own] == pytest.approx((score - zero) / (one - zero))
        return np.mean((score - zero) / (one - zero))

    run, task = finished.runs[0], csv_rows(finished.folder / "tasks.csv")[0]
    assert run["scaled"] == pytest.approx(scaled("train", [100]))
    assert run["test_scaled"] == pytest.approx(scaled("test", [100]))
    gap = scaled("train", [100, 101]) - scaled("test", [100, 101])
    assert float(task["gap"]) == pytest.approx(gap)


def test_with_rivals_the_scale_ends_at_a_margin_of_zero_against_general(finished):
    run = finished.runs[-1]
    assert (run["test"], run["scaled_to"]) == ("mini@1-2", "general-v0")
    assert 0 <= run["test_win_rate_greedy"] < 0.5
    rows = [row for row in csv_rows(finished.folder / "sheets.csv") if row["players"] == "2"]
    assert {row["top"] for row in rows} == {"0.0"}
    for row in rows:
        lost = float(row["margin_best"]) / float(row["random"])
        assert float(row["scaled"]) == pytest.approx(1 - lost)


def test_tasks_that_differ_only_in_their_test_sheets_share_their_runs(quickly, tmp_path):
    tasks = [{"sheet": SHORT[:2], "players": 1, "test": [sheet]} for sheet in SHORT[2:4]]
    apart = [tasks[0], CONFIG["tasks"][1], tasks[1]]  # The first run ends before its twin starts.
    first, _, second = benchmark(CONFIG | {"tasks": apart, "seeds": 1}, out=tmp_path / "both").runs
    (alone,) = benchmark(CONFIG | {"tasks": tasks[1:], "seeds": 1}, out=tmp_path / "alone").runs
    assert second["seconds"] == first["seconds"] != alone["seconds"]
    assert second["test_score"] == alone["test_score"] != first["test_score"]


def test_the_output_for_a_paper_equals_the_csvs(finished):
    table = (finished.folder / "tables" / "unseen.tex").read_text()
    rows = csv_rows(finished.folder / "tasks.csv")
    wanted = [float(row[key]) for row in rows for key in ("test_scaled", "scaled", "gap")]
    assert [float(n) for n in re.findall(r"\$(.*?)\$", table)] == pytest.approx(wanted, abs=5e-4)
    assert table.count(r"a\_b \& 50\%") == 2
    by_task = re.findall(r"\$(.*?)\$", (finished.folder / "tables" / "tasks.tex").read_text())
    assert float(by_task[0]) == pytest.approx(float(rows[0]["test_score"]), abs=5e-4)
    for name in ("unseen", "profiles", "regret"):
        assert (finished.folder / "figures" / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    settings = csv_rows(finished.folder / "settings.csv")[0]
    assert (settings["config.settings.layers"], settings["numpy"]) == ("[8]", np.__version__)
    assert settings["cpu"]


def test_algorithms_and_seeds_can_be_added_without_running_the_rest_again(
    finished, quickly, tmp_path
):
    folder = shutil.copytree(finished.folder, tmp_path / "more")
    kept = {path: path.stat().st_mtime_ns for path in folder.rglob("result.json")}
    more = CONFIG | {"algorithms": [ENTRY | {"label": "new"}, ENTRY]}
    assert (
        len(benchmark(overrides=["seeds=[102, 102]"], resume=folder, progress=False).runs) == 2 * 3
    )
    runs = benchmark(more, out=folder, progress=False).runs
    assert len(runs) == 2 * 2 * 3
    assert [run["score"] for run in runs[:3]] == [run["score"] for run in runs[3:6]]
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    with pytest.raises(InputError, match="steps was 500 and is now 600"):
        benchmark(more | {"steps": 600}, out=folder)


def test_differences_are_paired_by_seed_and_use_the_test_sheets(
    finished, quickly, tmp_path, capsys
):
    folder = shutil.copytree(finished.folder, tmp_path / "two")
    runs = benchmark(
        CONFIG | {"algorithms": [ENTRY, TINY_BENCHMARK["algorithms"][0] | {"config": "dqn"}]},
        out=folder,
    ).runs
    printed = capsys.readouterr().err
    assert all(f"{run['test_score']:.2f}" not in printed for run in runs)
    scaled = np.reshape([run["test_scaled"] for run in runs], (2, 2, 2))  # Task, entry and seed.
    behind = scaled[:, 1] - scaled[:, 0]
    rows = csv_rows(folder / "pairs.csv") + csv_rows(folder / "differences.csv")
    found = [float(row["difference"]) for row in rows if row["label"] == "dqn"]
    assert found == pytest.approx([behind.mean(), *behind.mean(axis=1)])

    (folder / runs[0]["folder"] / "result.json").unlink()
    assert BenchmarkResult.load(folder)._results.difference(1, 0).mean == pytest.approx(
        behind[:, 1].mean()
    )


def test_sheets_without_a_scale_are_counted(finished, quickly, tmp_path):
    folder = shutil.copytree(finished.folder, tmp_path / "flat")
    path = next(folder.glob("yardsticks/1-*/optimal/result.json"))
    outcome = json.loads(path.read_text())
    outcome["by_sheet"]["test_score"][0] = 0
    path.write_text(json.dumps(outcome))
    assert "leave out 1 test sheet," in benchmark(resume=folder, progress=False).report.read_text()
    row = csv_rows(folder / "tasks.csv")[0]
    assert (row["sheets_left_out"], row["test_sheets_left_out"]) == ("0", "1")


def test_a_stored_manifest_cannot_name_code_as_its_reference(finished, tmp_path):
    manifest = json.loads((finished.folder / "benchmark.json").read_text())
    manifest["tasks"][0]["reference"] = "unwanted:Code"
    (tmp_path / "benchmark.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="reference: unknown value"):
        benchmark(resume=tmp_path)


def test_bad_test_sheets_are_named():
    def load(sheet, test):
        return load_benchmark(CONFIG | {"tasks": [{"sheet": sheet, "test": test}]})

    with pytest.raises(InputError, match=r"tasks.test: .* reversed"):
        load("mini", "mini@9-1")
    with pytest.raises(InputError, match="limit is 1,000 test sheets"):
        load("mini", "mini@0-1000")


def test_an_entry_that_has_seen_a_test_sheet_is_refused(tmp_path):
    def start(entry, sheet):
        task = {"sheet": sheet, "players": 1, "test": [SHORT[0] | {"name": "renamed"}, SHORT[1]]}
        benchmark(CONFIG | {"algorithms": [entry], "tasks": [task]}, out=tmp_path / "out")

    with pytest.raises(InputError, match="trains on 1 of the test sheets, such as 'renamed'"):
        start(ENTRY, [SHORT[0], SHORT[4]])
    solo = {"env.players": 1, "steps": 100}
    first = tiny_run("ppo-plain", tmp_path / "first", solo | {"env.sheet": SHORT[:1]})
    later = solo | {"env.sheet": SHORT[4:], "init": first.folder}
    second = tiny_run("ppo-plain", tmp_path / "second", later)
    with pytest.raises(InputError, match=r"second.*trained on 1 of the test sheets"):
        start({"config": "ppo-plain", "overrides": {"init": second.folder}}, SHORT[4:])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "sheet, places",
    [
        ("mini@0-4095", range(100)),
        (["mini@0-999", "level1@0-99"], [*range(50), *range(1000, 1050)]),
        (["mini", "mini@0-199", "level1@0-8"], [*range(91), *range(201, 210)]),
        ([f"mini@{number}" for number in range(199)], range(0, 199, 2)),
        (["mini@0-2", "mini@7"], range(4)),
    ],
)
def test_the_scored_training_sheets_are_spread_over_a_lists_parts(sheet, places):
    assert scores.spread_places(GameSetup(sheet, 1).source) == list(places)


def test_solving_is_announced_and_survives_a_stop(finished, quickly, tmp_path, monkeypatch, capsys):
    solved, optimum = [], scores.optimum

    def stop_at_the_third(setup):
        solved.append(setup.sheet.name)
        if len(solved) == 3:
            raise KeyboardInterrupt
        return optimum(setup)

    folder = shutil.copytree(finished.folder, tmp_path / "stopped")
    job = next(folder.glob("yardsticks/1-*/optimal"))
    shutil.rmtree(job)
    splits = {"train": GameSetup(SHORT[:2], 1), "test": GameSetup(SHORT[2:], 1)}
    monkeypatch.setattr(scores, "optimum", stop_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        scores.optima_by_sheet("optimal", splits, 10, job)
    scores.optima_by_sheet("optimal", splits, 10, shutil.copytree(job, tmp_path / "job"))
    assert solved == ["mini@0", "mini@1", "mini@2", "mini@2", "mini@3", "mini@4"]
    assert benchmark(resume=folder).runs == finished.runs
    assert re.search("solving the sheets of .*: 2 of 5 done", capsys.readouterr().err)


def test_a_sheet_past_the_solvers_default_limit_is_scaled_to_general():
    large = ROOT / "examples" / "four.yaml"
    tasks = [{"sheet": sheet, "players": 1} for sheet in (large, [large, "mini"])]
    manifest = load_benchmark(CONFIG | {"tasks": tasks}).manifest
    assert [task.top for task in manifest.tasks] == ["general-v0", "strongest"]


def test_the_shipped_smoke_test_is_scaled_to_the_optimum():
    manifest = load_benchmark("unseen-smoke").manifest
    assert {(task.top, len(task.scored["test"])) for task in manifest.tasks} == {("optimal", 100)}
