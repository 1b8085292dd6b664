"""A file of ours that is given in the wrong place is named for what it is."""

import pytest

from echt_spitze.agents import load_agent
from echt_spitze.envs import InputError, sheet_dict
from echt_spitze.game.records import parse_record
from echt_spitze.training import BenchmarkResult, TuneResult, benchmark, train, tune
from helpers import ROOT
from recordings import FIXTURES

STORED = FIXTURES / "format-1"
FILES = {
    "a benchmark's manifest": FIXTURES / "format-3/benchmark/benchmark.json",
    "a benchmark's folder": FIXTURES / "format-3/benchmark",
    "a benchmark's config": STORED / "benchmark.yaml",
    "the result of one run": next(FIXTURES.glob("format-3/**/result.json")),
    "the manifest of a search": STORED / "tuning/tuning.json",
    "the folder of a search": STORED / "tuning",
    "the record of one trial": STORED / "tuning/trials/0/trial.json",
    "a tuning file": STORED / "tuning.yaml",
    "a training config": ROOT / "configs/baselines/ppo-100k-v1.yaml",
    "a run's folder": STORED / "run-ppo",
    "a checkpoint": STORED / "run-ppo/latest.safetensors",
    "a sheet": STORED / "sheet.yaml",
    "a game record": FIXTURES / "format-2/record.json",
    "a table of results": STORED / "games.csv",
    "the published results": ROOT / "configs/published/unseen-v1/entries/ppo-1m-v1.json",
}
READERS = {
    train: ["a training config"],
    benchmark: ["a benchmark's config"],
    tune: ["a tuning file"],
    sheet_dict: ["a sheet"],
    load_agent: ["a run's folder", "a checkpoint"],
    BenchmarkResult.load: ["a benchmark's folder"],
    TuneResult.load: ["the folder of a search"],
}


@pytest.mark.parametrize("read", READERS, ids=lambda read: read.__qualname__)
def test_each_reader_names_every_other_kind(read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for kind in FILES.keys() - READERS[read]:
        with pytest.raises(InputError, match=f"{FILES[kind].name}: .*it is {kind}"):
            read(FILES[kind])
    assert not list(tmp_path.iterdir())


def test_the_reader_of_records_names_a_manifest():
    with pytest.raises(InputError, match="it is a benchmark's manifest"):
        parse_record(FILES["a benchmark's manifest"].read_bytes())


def test_a_newer_file_of_the_right_kind_asks_for_an_upgrade():
    with pytest.raises(InputError, match="upgrade echt-spitze"):
        benchmark({"format": 9, "algorithms": ["ppo"]})


def test_a_slip_is_not_taken_for_another_kind():
    with pytest.raises(InputError, match="did you mean 'algorithms'"):
        benchmark({"algorithm": ["ppo"], "tasks": [{}]})
