import json
import subprocess
import sys

import pytest
import torch

from echt_spitze.game.sheets.loading import load_sheet
from echt_spitze.game.sheets.reading import parse_sheet
from helpers import csv_rows


def test_train_then_eval(command):
    status, _, progress = command("train td env.sheet=mini steps=1000 checks.games=10")
    assert status == 0
    assert "against greedy-v0" in progress
    result = json.loads(command("eval runs/td-1 --games 11 --json")[1])
    assert (result["games"], result["opponent"]) == (12, "greedy-v0")
    assert all(
        result[name].keys() == {"mean", "low", "high"} for name in ("score", "margin", "win_rate")
    )


def test_eval_solo_has_no_win_rate_and_compares_with_perfect_play(command):
    line = "eval greedy --sheet mini --players 1 --games 50"
    assert not {"margin", "win_rate"} & json.loads(command(f"{line} --json")[1]).keys()
    assert "Against perfect play, which averages 29.898096" in command(line)[1]


def test_eval_adjusts_and_writes_its_files(command, tmp_path):
    status, out, _ = command("eval best --sheet mini --games 4 --adjust --csv a.csv --record games")
    assert status == 0
    assert "Adjusted for luck by the values of best-v0" in out
    assert len(csv_rows(tmp_path / "a.csv")) == len(list(tmp_path.glob("games/*.json"))) == 4


def test_tournament(command):
    line = "tournament random greedy --sheet mini --games 20"
    assert list(json.loads(command(f"{line} --json")[1])["ratings"]) == ["greedy-v0", "random"]
    assert "win rate (95%)" in command(line)[1]


@pytest.mark.parametrize("line", ["eval random", "tournament random greedy"])
def test_a_count_of_games_is_read_as_in_a_config(command, line):
    assert json.loads(command(f"{line} --sheet mini --games 2e1 --json")[1])["games"] == 20
    status, _, error = command(f"{line} --games 2.5")
    assert status == 2
    assert "must be a whole number" in error


def test_solve(command):
    assert json.loads(command("solve mini --json")[1])["value"] == pytest.approx(29.898096)


def test_sheet(command):
    assert "front row 1, column 1 (a) -> back row 1, column 3 ." in command("sheet mini")[1]
    assert parse_sheet(command("sheet level3 --json")[1]).goals == load_sheet("level3").goals


@pytest.mark.parametrize(
    "line, cause",
    [
        ("eval gredy --json", "did you mean 'greedy'"),
        ("eval greedy --games 0", "games must be"),
        ("eval .", "no such checkpoint"),
        ("solve level1", "5 x 5"),
        ("sheet nowhere.yaml", "no such sheet"),
        ("sheet .", "not a file"),
        ("train quik", "did you mean 'quick'"),
        ("train quick --steps 1000", "as in steps=1000"),
        ("train --sheet=mini quick", "as in env.sheet=mini"),
        ("benchmark smoke --seeds 3", "as in seeds=3"),
        ("train", "name a config"),
        ("train --resume .", "no run to resume"),
        ("train quick --resume .", "keeps its own config"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(command, line, cause):
    status, out, error = command(line)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error


def test_help_imports_nothing_slow():
    line = [sys.executable, "-X", "importtime", "-m", "echt_spitze.app.cli", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "train" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "torch", "fastapi"}


def test_a_warning_is_one_line(command):
    status, _, error = command("eval greedy best --sheet mini --players 1 --games 2")
    assert (status, error) == (0, "warning: a solo game has no opponent, so best is left out\n")


@pytest.mark.parametrize("allocate", [bytearray, torch.empty])
def test_running_out_of_memory_is_one_line(command, monkeypatch, allocate):
    monkeypatch.setattr("echt_spitze.agents.solve", lambda *_, **__: allocate(2**60))
    status, _, error = command("solve mini")
    assert (status, error.count("\n")) == (1, 1)
    assert "out of memory" in error


INTERRUPTED = """
import ctypes, signal, threading, time
threading.Thread(target=time.sleep, args=[600]).start()  # A match leaves such threads at work.
ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()  # The compiler calls back so.
"""


def test_ctrl_c_ends_a_command_at_once_without_a_traceback(tmp_path):
    (tmp_path / "interrupted.py").write_text(INTERRUPTED)
    start = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    line = [sys.executable, "-c", f"{start}; from echt_spitze.app.cli import main; main()"]
    done = subprocess.run([*line, "eval", "interrupted:a"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize("line", ["eval random", "tournament random greedy"])
def test_a_repeated_sheet_makes_a_pool(command, line):
    found = json.loads(command(f"{line} --sheet mini@1 --sheet mini@5-6 --games 2 --json")[1])
    assert found["sheet"] == "mini@1 + mini@5-6"
