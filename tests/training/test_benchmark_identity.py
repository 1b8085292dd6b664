"""A benchmark reuses only results that its config would still give."""

import importlib
import json
import shutil
import sys
from types import ModuleType

import pytest

from echt_spitze.envs import InputError, sheet_dict
from echt_spitze.formats.shared_code import CodeSnapshot
from echt_spitze.training import PPO, BenchmarkResult, benchmark
from echt_spitze.training.experiments import identity
from echt_spitze.training.experiments.report import page
from helpers import TINY_BENCHMARK, csv_rows, tiny_run
from recordings import FIXTURES

STORED = FIXTURES / "format-1"
PLAIN = TINY_BENCHMARK["algorithms"][0]
SMALL = TINY_BENCHMARK | {"algorithms": [PLAIN], "seeds": 1, "steps": 100, "games": 20}
FIXED = """
from echt_spitze.agents import load_agent

class Fixed:
    def __init__(self, task): self.task = task
    def learn(self, progress): return {{"steps": {steps}}}
    def agent(self): return load_agent("greedy", self.task.sheet, self.task.players)
    def state_dict(self): return None
    def load_state_dict(self, state): pass
"""
CELL = """
from echt_spitze.training import PPO

class Mine(PPO):
    def loss(self, batch):
        loss, metrics = super().loss(batch)
        return loss, metrics | {{"mark": {mark}}}
"""


@pytest.fixture(autouse=True)
def without_figures(monkeypatch, tmp_path):
    monkeypatch.setattr(page, "draw_figures", lambda results: {})
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def run(config, **options):
    return benchmark(config, out="out", progress=False, **options)


def saved_at(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("result.json")}


def test_edited_code_is_refused_until_its_entry_is_run_again(command, tmp_path):
    (tmp_path / "edited.py").write_text(FIXED.format(steps=100))
    (tmp_path / "b.yaml").write_text(json.dumps(SMALL | {"algorithms": ["edited:Fixed", PLAIN]}))
    assert command("benchmark b.yaml --out out --code edited:Fixed")[0] == 0
    before = saved_at(tmp_path / "out")
    (tmp_path / "edited.py").write_text(FIXED.format(steps=1000))
    for words in ("b.yaml --out out", "--resume out"):
        status, _, errors = command(f"benchmark {words} --code edited:Fixed")
        assert status == 2
        assert "the code of edited:Fixed has changed" in errors and "--rerun" in errors
    assert saved_at(tmp_path / "out") == before
    assert command("benchmark --resume out --code edited:Fixed --rerun")[0] == 0
    assert [row["steps"] for row in csv_rows(tmp_path / "out/results.csv")] == ["1000", "256"]
    after = saved_at(tmp_path / "out")
    assert [path.parts[-3] for path in before if before[path] != after[path]] == ["1-edited-fixed"]
    assert (
        json.loads(next(tmp_path.glob("out/replaced/1/**/result.json")).read_text())["steps"] == 100
    )
    assert command("benchmark b.yaml --out out --code edited:Fixed")[0] == 0


def test_a_worker_refuses_a_module_that_was_edited_after_the_start(tmp_path):
    (tmp_path / "moving.py").write_text(FIXED.format(steps=1))
    code = CodeSnapshot.of(["moving:Fixed"])
    (tmp_path / "moving.py").write_text(FIXED.format(steps=2))
    with pytest.raises(InputError, match="moving was edited"):
        code.install()


def test_workers_get_the_variables_of_the_calling_process_or_refuse(tmp_path):
    (tmp_path / "dials.py").write_text("STEPS = 100\nBONUS = 0\n")
    steps = "dials.STEPS + self.more + unit()"
    source = "import dials\ndef unit(): return 0\n" + FIXED.format(steps=steps) + "    more = 0\n"
    (tmp_path / "dialled.py").write_text(source)
    dialled = importlib.import_module("dialled")
    dialled.dials.STEPS, dialled.Fixed.more = 101, 2
    config = SMALL | {"algorithms": [dialled.Fixed]}
    assert run(config).runs[0]["steps"] == 103

    dialled.dials.BONUS = 1  # The class never reads this one.
    assert run(config).runs[0]["steps"] == 103
    dialled.dials.STEPS = 102
    with pytest.raises(InputError, match=r"the variable dials\.STEPS has changed"):
        run(config)

    (tmp_path / "dialled.py").write_text(source.replace("return 0", "return 1 + 0"))
    with pytest.raises(
        InputError, match=r"dialled\.unit is not what a new import.*import it again"
    ):
        run(config, rerun=True)
    assert not list(tmp_path.glob("out/runs/**/result.json"))


def test_a_patched_learner_is_refused(monkeypatch):
    monkeypatch.setattr(PPO, "loss", lambda self, batch: None)
    with pytest.raises(InputError, match=r"PPO\.loss was replaced in this process"):
        run(SMALL)


def test_an_edit_of_our_own_source_reuses_nothing(without_workers, monkeypatch, tmp_path):
    first = run(SMALL)
    before = saved_at(tmp_path / "out")
    monkeypatch.setattr(identity, "package_hash", lambda: "edited")
    for again in (lambda: run(SMALL), lambda: benchmark(resume="out")):
        with pytest.raises(InputError, match=r"source of echt-spitze has changed.*every entry"):
            again()
    assert BenchmarkResult.load("out").runs == first.runs
    assert not run(SMALL, rerun=True).failures
    assert not before.items() & saved_at(tmp_path / "out").items()


@pytest.mark.parametrize(
    "plays, state, is_refused",
    [("greedy", None, True), ("random", None, False), ("greedy", "self.plays", False)],
)
def test_the_stored_agent_must_play_as_the_live_one(plays, state, is_refused, without_workers):
    source = f"""
from echt_spitze.agents import load_agent

class Learns:
    def __init__(self, task): self.task, self.plays = task, "random"
    def learn(self, progress):
        self.plays = {plays!r}
        return {{"steps": 100}}
    def agent(self): return load_agent(self.plays, self.task.sheet, self.task.players)
    def state_dict(self): return {state}
    def load_state_dict(self, state): self.plays = state or self.plays
"""
    exec(source, cell := {"__name__": "__main__"})
    solo = {"tasks": [{"sheet": "mini", "players": 1}], "checks": {"count": 1, "games": 20}}
    result = run(SMALL | solo | {"algorithms": [cell["Learns"]]})
    assert ["state_dict must return" in failure for failure in result.failures] == [
        True
    ] * is_refused


def test_a_notebooks_class_is_sent_to_the_workers_and_known_by_its_code(monkeypatch, tmp_path):
    def run_cell(mark, **options):
        monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
        exec(CELL.format(mark=mark), vars(notebook))
        entry = {
            "config": notebook.Mine,
            "overrides": {"settings.games": 8, "settings.layers": [8]},
        }
        return run(SMALL | {"algorithms": [entry]}, **options)

    def marks(result):
        return csv_rows(result.folder / result.runs[0]["folder"] / "metrics.csv")[-1]["mark"]

    first = run_cell(1234)
    assert marks(first) == "1234.0"
    facts = [first.summary[0][key] for key in ("label", "looks_ahead", "game_network")]
    assert facts == ["Mine", False, True]
    stored = [path.read_bytes() for path in first.folder.rglob("*") if path.is_file()]
    assert not any(b"cloudpickle" in data or b"super()" in data for data in stored)
    assert run_cell(1234).runs == first.runs
    with pytest.raises(InputError, match=r"code of __main__:Mine has changed.*rerun=True"):
        run_cell(5678)
    assert marks(run_cell(5678, rerun=True)) == "5678.0"


def test_a_changed_setting_init_file_or_sheet_is_named(without_workers, tmp_path):
    def config(rounds=4, **overrides):
        entry = PLAIN | {"overrides": PLAIN["overrides"] | {"init": "start"} | overrides}
        tasks = [{"sheet": sheet_dict("mini") | {"solo_rounds": rounds}, "players": 1}]
        return SMALL | {"algorithms": [entry], "tasks": tasks}

    def make_start(seed):
        shutil.rmtree("start", ignore_errors=True)
        solo = {"env.players": 1, "env.version": 1, "steps": 100, "seed": seed}
        tiny_run("ppo-plain", "start", solo | {"env.sheet": config()["tasks"][0]["sheet"]})

    make_start(0)
    first = run(config(**{"env.version": 1}))
    assert not first.failures
    with pytest.raises(InputError, match=r"settings.epochs was 1 and is now 2"):
        run(config(**{"env.version": 1, "settings.epochs": 2}))
    with pytest.raises(InputError, match=r"sheets of the task .* have changed.* every entry"):
        run(config(5, **{"env.version": 1}))
    make_start(1)
    with pytest.raises(InputError, match="the file that init names has changed"):
        run(config(**{"env.version": 1}))
    assert benchmark(resume="out").runs == first.runs  # The folder has its own copy of the file.
    stored = next(tmp_path.glob("out/runs/*/*/init.safetensors"))
    shutil.copy("start/best.safetensors", stored)
    with pytest.raises(InputError, match=r"the stored file runs/.*/init.safetensors has changed"):
        benchmark(resume="out")

    before = saved_at(tmp_path / "out")
    assert not run(config(**{"env.version": 1}) | {"games": 30}, rerun=True).failures
    assert not before.items() & saved_at(tmp_path / "out").items()
    assert BenchmarkResult.load("out/replaced/1").runs[0]["score"] == first.runs[0]["score"]


def test_an_entry_whose_runs_all_failed_may_be_mended(without_workers):
    def entry(network):
        return SMALL | {"algorithms": [PLAIN | {"overrides": {"settings.network": network}}]}

    def broken(size, players):
        raise RuntimeError("not yet")

    assert run(entry(broken)).runs[0]["error"] == "RuntimeError: not yet"
    assert not run(entry("plain")).failures


@pytest.mark.parametrize("name", ["benchmark", "benchmark-pools"])
@pytest.mark.filterwarnings("ignore:.*another release")
def test_an_old_folder_takes_its_original_config_again(name, without_workers):
    folder = shutil.copytree(STORED / name, "out")
    old = csv_rows(STORED / name / "results.csv")[0]
    assert BenchmarkResult.load(folder).runs[1]["status"] == "pending"
    with pytest.raises(InputError, match=r"checks.games was 4 and is now 6"):
        benchmark(STORED / f"{name}.yaml", ["checks.games=6"], out=folder)
    result = run(STORED / f"{name}.yaml")
    assert [each["status"] for each in result.runs] == ["finished"] * 2
    assert old.items() <= csv_rows(result.folder / "results.csv")[0].items()
    assert run(STORED / f"{name}.yaml").runs == result.runs


@pytest.mark.parametrize(
    "name", ["1/benchmark", "1/benchmark-pools", "1/benchmark-defaults", "3/benchmark"]
)
def test_a_folder_of_any_release_opens_with_its_scores(name):
    folder = FIXTURES / f"format-{name}"
    opened = BenchmarkResult.load(folder)
    finished = [run for run in opened.runs if run["status"] == "finished"]
    pairs = [*zip(csv_rows(folder / "results.csv"), finished, strict=False)]
    if finished == opened.runs:  # The runs of some fixtures were cut to keep them small.
        pairs += zip(csv_rows(folder / "summary.csv"), opened.summary, strict=True)
    assert pairs
    for old, new in pairs:
        assert old == {key: "" if new[key] is None else str(new[key]) for key in old}


def test_runs_of_an_earlier_release_are_kept_and_noted(without_workers):
    shutil.copytree(FIXTURES / "format-3/benchmark", "out")
    old = BenchmarkResult.load("out")
    with pytest.warns(UserWarning, match="another release of echt-spitze made them"):
        assert run(FIXTURES / "format-3/benchmark.yaml").runs == old.runs
    more = benchmark(None, ["seeds=3"], resume="out", progress=False)
    assert all("partly made with another version" in row["notes"] for row in more.summary)


def test_an_old_folder_keeps_its_optimiser_clock_and_scored_sheets(without_workers, tmp_path):
    """The fixture's config left the optimiser to its default, which was then `adam`."""
    old = STORED / "benchmark-defaults"
    shutil.copytree(old, tmp_path / "out")
    config = old.with_suffix(".yaml")
    with pytest.warns(UserWarning, match="keeps settings.optimiser: adam"):
        result = run(config)
    assert not result.failures
    for row in csv_rows(result.folder / "settings.csv"):
        assert row["config.settings.optimiser"] == "adam"
        assert row["config.clock"] in ("", "wall")
    played = {row["played"] for row in csv_rows(result.folder / "sheets.csv")}
    assert played == {f"mini@{number}" for number in range(100)}
    entry = {"config": str(STORED / "benchmark-defaults-entry.yaml")}
    asked = {"algorithms": [entry | {"overrides": {"settings.optimiser": "soap"}}]}
    with pytest.raises(InputError, match="optimiser was 'adam' and is now 'soap'"):
        benchmark(config, asked, out="out")
