"""A benchmark's folder can be moved, run again, and included in another's ranking."""

import shutil
import sys

import pytest
from ruamel.yaml import YAML

from echt_spitze.envs import InputError, sheet_dict
from echt_spitze.training import BenchmarkResult, benchmark
from echt_spitze.training.experiments.report import page
from helpers import TINY_BENCHMARK, tiny_run, without_times

SOLO = {"sheet": "mini", "players": 1}
PLAIN = TINY_BENCHMARK["algorithms"][0]
SMALL = TINY_BENCHMARK | {"algorithms": [PLAIN], "tasks": [SOLO], "steps": 256, "games": 20}
LEARNER = """
from echt_spitze.training import PPO
from .weights import WEIGHT

class Mine(PPO):
    def loss(self, batch):
        loss, metrics = super().loss(batch)
        return WEIGHT * loss, metrics

def Broken(task):
    open(__file__ + ".missing")
"""


@pytest.fixture(autouse=True)
def quickly(without_workers, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "draw_figures", lambda results: {})
    monkeypatch.chdir(tmp_path)


def run(config, out, **options):
    return benchmark(config, out=out, progress=False, **options)


def test_a_moved_folder_has_all_that_runs_it_again(tmp_path, monkeypatch):
    home, code = tmp_path / "my home", ["handed.learner:Mine", "handed.learner:Broken"]
    (home / "handed").mkdir(parents=True)
    sources = {"__init__.py": "", "learner.py": LEARNER, "weights.py": "WEIGHT = 0.5"}
    for name, text in sources.items():
        (home / "handed" / name).write_text(text)
    monkeypatch.syspath_prepend(home)
    YAML().dump(sheet_dict("mini") | {"solo_rounds": 3}, sheet := home / "short.yaml")
    start = tiny_run("ppo-plain", home / "start", {"env.sheet": sheet, "env.players": 1}).folder
    small = "settings: {games: 8, horizon: 8}"
    (home / "mine.yaml").write_text(
        f"extends: ppo-plain\nalgorithm: {code[0]}\ninit: start\n{small}"
    )
    grid = {"config": home / "mine.yaml", "grid": {"settings.epochs": [1, 2]}, "uses": "luck"}
    config = SMALL | {"algorithms": [grid, start, code[1]], "tasks": [SOLO | {"sheet": sheet}]}
    first = run(config | {"seeds": 1}, home / "out", code=code)
    notes = {row["label"]: row["notes"] for row in first.summary}
    assert notes["mine epochs=1"] == "pretrained, init: a checkpoint; uses luck"
    assert notes["my home/start"].startswith("fixed agent")

    moved = shutil.move(home / "out", tmp_path / "moved")
    shutil.rmtree(home)
    for module in [name for name in sys.modules if name.startswith("handed")]:
        del sys.modules[module]
    files = [path for path in moved.rglob("*") if path.is_file()]
    assert not [path for path in files if str(tmp_path).encode() in path.read_bytes()]
    assert {p.name: p.read_text() for p in (moved / "source/handed").iterdir()} == sources
    assert BenchmarkResult.load(moved).runs == first.runs
    with pytest.raises(InputError, match=r"cannot import.*source has a copy"):
        benchmark(resume=moved, code=code)

    monkeypatch.syspath_prepend(moved / "source")
    more = benchmark(None, ["seeds=2"], resume=moved, code=code, progress=False)
    assert without_times(run(moved / "benchmark.yaml", "again", code=code)) == without_times(more)
    assert run(moved / "benchmark.yaml", moved, code=code).runs == more.runs


def test_a_colleagues_entries_are_ranked_beside_ones_own(tmp_path):
    pair = SOLO | {"players": 2}
    theirs = run(SMALL | {"algorithms": [PLAIN, "greedy"], "tasks": [pair, SOLO]}, "theirs")
    config = SMALL | {"tasks": [SOLO, pair], "seeds": 1, "include": ["theirs"]}
    result = run(config, "ours")
    rows = {row["label"]: row for row in result.summary}
    assert list(rows) == ["greedy-v0", "ppo-plain", "theirs/ppo-plain"]
    assert rows["theirs/ppo-plain"]["iqm"] == rows["ppo-plain"]["iqm"]
    assert (rows["theirs/ppo-plain"]["notes"], rows["greedy-v0"]["runs"]) == (
        "included from theirs",
        2,
    )
    assert len(list(result.folder.rglob("latest.safetensors"))) == 2

    shutil.rmtree(theirs.folder)
    assert BenchmarkResult.load("ours").summary == result.summary
    assert len(run("ours/benchmark.yaml", "again").summary) == 3
    assert len(run(config | {"include": []}, "ours").summary) == 1


def test_a_folder_that_is_not_comparable_is_refused(tmp_path):
    def task(rounds):
        return {"tasks": [SOLO | {"sheet": sheet_dict("mini") | {"solo_rounds": rounds}}]}

    config = SMALL | task(3) | {"algorithms": ["greedy"], "seeds": 1}
    run(config, "theirs")
    for change, cause in [
        ({"steps": 300}, "its runs have 256 steps, and not 300 steps"),
        ({"games": 8}, "in 20 games, and not 8"),
        ({"seeds": 2}, "it lacks the seed 101"),
        ({"tasks": [SOLO | {"players": 2}]}, "it lacks the task"),
        (task(4), "has other sheets"),
        ({"include": ["theirs", "./theirs"]}, "is there twice"),
        ({"include": ["nowhere"]}, "there is no benchmark here"),
    ]:
        with pytest.raises(InputError, match=f"include: .*{cause}"):
            run(config | {"include": ["theirs"]} | change, "ours")
    next(tmp_path.glob("theirs/runs/**/result.json")).unlink()
    with pytest.raises(InputError, match="theirs is not finished"):
        run(config | {"include": ["theirs"]}, "ours")
    assert not (tmp_path / "ours").exists()
