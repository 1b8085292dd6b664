"""The shipped results, and how a benchmark includes them."""

import hashlib
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from echt_spitze.envs import InputError
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.geometry import SPACES, position_of
from echt_spitze.training import BenchmarkResult, benchmark
from echt_spitze.training.config.files import shipped_configs
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.experiments.benchmark import published as protocols
from echt_spitze.training.experiments.benchmark.reading import load_benchmark
from echt_spitze.training.experiments.identity import dotted
from echt_spitze.training.experiments.report import page
from echt_spitze.training.runs.loop import Run
from helpers import ROOT, TINY_BENCHMARK, csv_rows

BASELINE = "dqn-100k-v1"
MINE = TINY_BENCHMARK["algorithms"][0] | {"label": "mine"}
TASKS = [
    {"sheet": "mini@0-1", "players": 1, "test": "mini@2-3"},
    {"sheet": "mini@0-1", "players": 2, "test": "mini@2-3"},
]
SMALL = TINY_BENCHMARK | {"algorithms": [MINE], "tasks": TASKS, "steps": 608, "games": 20}


@pytest.fixture(autouse=True)
def quickly(without_workers, monkeypatch, tmp_path):
    monkeypatch.setattr(page, "draw_figures", lambda results: {})
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A small benchmark of one baseline, which the fixture `shipped` publishes."""
    out = tmp_path_factory.mktemp("original")
    return benchmark(SMALL | {"algorithms": [BASELINE]}, out=out, progress=False)


@pytest.fixture
def shipped(original, monkeypatch, tmp_path):
    monkeypatch.setattr(protocols, "SHIPPED", tmp_path / "shipped")
    protocols.shipped_protocols.cache_clear()
    runpy.run_path(str(ROOT / "benchmarks/publish.py"))["publish"](original.folder, "small-v1", [])
    yield protocols.SHIPPED
    protocols.shipped_protocols.cache_clear()


def run(config, **options):
    return benchmark(config, out="out", progress=False, **options)


def trained(result):
    return {path.parts[-3].partition("-")[2] for path in result.folder.rglob("latest.safetensors")}


def test_only_the_users_entry_is_run_and_it_is_compared_with_the_published(original, shipped):
    result = run(SMALL | {"algorithms": [BASELINE, MINE], "tasks": TASKS[::-1]})
    assert trained(result) == {"mine"}
    assert not list(result.folder.rglob("optima.json"))
    marks = {row["label"]: row["published"] for row in csv_rows(result.folder / "summary.csv")}
    assert marks == {"mine": "False", BASELINE: "True"}

    def scaled(runs, label):
        own = sorted(
            (r["players"], r["seed"], r["test_scaled"]) for r in runs if r["label"] == label
        )
        return np.array(own)[:, 2]

    assert scaled(result.runs, BASELINE) == pytest.approx(scaled(original.runs, BASELINE), abs=1e-6)
    (pair,) = (row for row in csv_rows(result.folder / "pairs.csv") if row["label"] == "mine")
    paired = scaled(result.runs, "mine") - scaled(result.runs, BASELINE)
    assert float(pair["difference"]) == pytest.approx(paired.mean())
    assert "mean minus that of mine" in str(result)
    for name in ("report.html", "tables/summary.tex"):
        assert f"{BASELINE} (published)" in (result.folder / name).read_text()
    summary = (result.folder / "tables/summary.tex").read_text()
    assert f"{BASELINE} (published) & no & no & 4 &" in summary
    for name in ("curves", "sheets", "settings"):
        rows = [r for r in csv_rows(result.folder / f"{name}.csv") if r["label"] == BASELINE]
        assert len(rows) == len(csv_rows(original.folder / f"{name}.csv"))

    shutil.rmtree(shipped)  # The folder has its own copy.
    assert BenchmarkResult.load(result.folder).runs == result.runs


@pytest.mark.parametrize(
    "change, reason",
    [
        ({"steps": 100}, "its runs have 100 steps, and not 608"),
        ({"games": 8}, "in 8 games, and not 20"),
        ({"seeds": 1}, "it lacks the seed 101"),
        ({"tasks": TASKS[:1]}, "it lacks the task &#39;mini@0-1 to mini@2-3, 2 players"),
        ({"published": False}, "the config sets `published: false`"),
    ],
)
def test_another_protocol_is_not_merged_and_the_report_says_why(shipped, change, reason):
    result = run(SMALL | {"algorithms": [BASELINE]} | change)
    assert trained(result) == {BASELINE}
    assert not any(row["published"] for row in result.runs)
    assert reason in result.report.read_text()


def test_a_folder_gains_and_loses_the_published_results_with_its_protocol(shipped):
    def seeds(result):
        return {row["label"]: row["runs"] // len(TASKS) for row in result.summary}

    assert seeds(run(SMALL | {"seeds": 1})) == {"mine": 1}
    more = benchmark(None, ["seeds=3"], resume="out", progress=False)
    assert seeds(more) == {"mine": 3, BASELINE: 2}
    assert {row["status"] for row in more.runs} == {"finished"}
    assert seeds(run(SMALL | {"steps": 100}, rerun=True)) == {"mine": 3}


@pytest.mark.parametrize(
    "entry, keeps_older",
    [
        ("random", False),
        (BASELINE, True),
        ({"config": BASELINE, "overrides": {"settings.n_step": 3}}, True),
        ("mine.yaml", True),
    ],
)
def test_an_older_version_is_included_only_if_the_config_names_it(shipped, entry, keeps_older):
    entries = shipped / "small-v1/entries"
    for newer in ("dqn-100k-v2", "dqn-100k-v10"):
        text = (entries / f"{BASELINE}.json").read_text().replace(BASELINE, newer)
        (entries / f"{newer}.json").write_text(text)
    Path("mine.yaml").write_text(f"extends: {BASELINE}")
    result = run(SMALL | {"algorithms": [entry]})
    published = {row["label"] for row in result.summary if row["published"]}
    assert published == {"dqn-100k-v10", *[BASELINE] * keeps_older}
    assert benchmark(resume="out", progress=False).summary == result.summary


def test_a_changed_baseline_never_has_the_baselines_name(shipped):
    def labels(*entries):
        return [v.label for v in load_benchmark(SMALL | {"algorithms": entries}).entries]

    changed = {"config": "dqn-100k", "overrides": {"settings.n_step": 3}}
    assert labels("dqn-100k", changed) == [BASELINE, f"{BASELINE} n_step=3"]
    with pytest.raises(InputError, match="a published entry is called"):
        labels(changed | {"label": BASELINE})


@pytest.mark.parametrize(("name", "count"), [("unseen-100k", 7), ("unseen", 5)])
def test_a_shipped_benchmark_follows_its_published_protocol(name, count):
    request = load_benchmark(name)
    folder, protocol = protocols.nearest_protocol(manifest := request.manifest)
    assert (folder.name, protocol.differences(manifest)) == (f"{name}-v1", [])
    assert len(request.entries) == count
    assert {each.label for each in request.entries} <= protocols.entry_files(folder).keys()


def test_the_published_baselines_need_no_run_and_have_the_shipped_settings():
    result = run("unseen-100k")
    assert [(row["runs"], row["published"]) for row in result.summary] == [(30, True)] * 12
    assert not (result.folder / "runs").exists()
    for row in csv_rows(result.folder / "settings.csv")[:60:5]:
        settings = dotted(load_config(row["label"]).config.settings)
        for key, value in settings.items():
            if isinstance(value, float | int) and row.get(f"config.settings.{key}"):
                assert float(row[f"config.settings.{key}"]) == value


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("configs/baselines/*.yaml")), ids=lambda p: p.stem
)
def test_a_baseline_states_every_setting(path):
    stated, settings = (
        YAML(typ="safe").load(path)["settings"],
        load_config(path.stem).config.settings,
    )
    assert stated.items() <= settings.items()
    assert settings.keys() - stated.keys() <= {"group", "optimiser", "max_gradient"}  # Newer keys.
    name = path.stem.rpartition("-v")[0]
    assert shipped_configs()[name] == max(path.parent.glob(f"{name}-v*"))


def test_the_cheapest_published_run_can_be_made_again():
    """On the same processor it is the same run. On another, it is as if it had another seed."""
    published = [
        row["test_score"]
        for row in run("unseen-100k").runs
        if (row["label"], row["sheet"]) == (BASELINE, "mini@0-15")
    ]
    task = {"sheet": "mini@0-15", "players": 1, "test": "mini@test"}
    keys = {"algorithms": [BASELINE], "tasks": [task], "seeds": 1, "workers": 1}
    (again,) = benchmark("unseen-100k", keys, out="again", progress=False).runs
    spread = max(published) - min(published)
    assert min(published) - spread <= again["test_score"] <= max(published) + spread


def test_a_published_entry_over_the_budget_has_no_rank():
    *ranked, last = run("unseen-100k").summary
    assert all(row["ranked"] for row in ranked)
    assert (last["label"], last["ranked"]) == ("td-general-100k-v1", False)
    assert last["notes"].startswith("over budget by up to 13%")
    assert last["iqm"] > ranked[0]["iqm"]


@pytest.mark.parametrize("name", ["unseen-100k-v1", "unseen-v1"])
def test_the_published_optimisers_and_weights_are_those_of_the_configs(name):
    folder = protocols.SHIPPED / name
    protocol = protocols.read_protocol(folder)
    for row in protocols.published_entries(folder, protocol):
        for task in (2, 4):  # Solo, and with a rival.
            keys = {"env.sheet": "mini@0-1", "env.players": protocol.tasks[task].players}
            learner = Run(load_config(row.entry.label, keys)).learner
            weights = sum(each.numel() for each in learner.network.parameters())
            outcome = row.runs[task, 100]
            assert (outcome.optimiser, outcome.weights) == (learner.settings.optimiser, weights)


def test_the_files_with_a_version_in_their_names_never_change():
    expected = dict(line.split()[::-1] for line in (ROOT / "tests/data/frozen.sha256").open())
    for name, digest in expected.items():
        assert hashlib.sha256((ROOT / name).read_text().encode()).hexdigest() == digest, name
    paths = [*ROOT.glob("configs/**/*-v[0-9].yaml"), *ROOT.glob("configs/published/**/*.json")]
    assert {path.relative_to(ROOT).as_posix() for path in paths} == expected.keys()


def test_the_results_in_the_docs_are_the_published_ones():
    script = runpy.run_path(str(ROOT / "docs/site/results.py"))
    for path in script["PAGES"]:
        text = path.read_text(encoding="utf-8")
        assert script["BLOCK"].search(text)
        assert text == script["filled"](path), "run `python docs/site/results.py`"


def test_the_docs_are_right_about_mirror_images_among_the_layouts_of_mini():
    def layouts(pool):
        for sheet in GameSetup(pool, 1).sheets:
            grid = np.zeros((3, 3), int)
            for space in (s for s in range(SPACES) if sheet.board("(") >> s & 1):
                side, row, column = position_of(space)
                grid[row, 2 - column if side else column] = side + 1
            yield grid

    def count_with_an_image_in(pool):
        trained_on = {grid.tobytes() for grid in layouts(pool)}
        return sum(
            any(np.rot90(each, k).tobytes() in trained_on for each in (g, g.T) for k in range(4))
            for g in layouts("mini@test")
        )

    assert [*map(count_with_an_image_in, ("mini@0-15", "mini@0-4095"))] == [2, 100]
