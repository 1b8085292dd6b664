"""`echt-spitze positions`, and the example that rewards replies."""

import json
import runpy
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.envs import sheet_dict, text
from echt_spitze.evaluation.positions import distinct_views, problems
from echt_spitze.game.observations.encoding import observe
from helpers import ROOT


def read(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


@pytest.mark.parametrize(
    "sheet, players, judge", [("mini@0-3", 1, "optimal"), ("level2@test", 3, "general-v0")]
)
def test_a_problem_has_the_prompt_and_the_values_of_its_observation(sheet, players, judge):
    player, adviser = (load_agent(name, sheet, players) for name in ("greedy", judge))
    observations = observe(player.setup, np.array(list(distinct_views(player, 24, 5))))[0]
    for problem, seen in zip(problems(24, sheet, players, 5), observations, strict=True):
        values, moves = adviser.action_values(seen), text.legal_moves(seen)
        assert problem["prompt"] == text.describe(seen)
        assert problem["moves"] == list(moves)
        assert problem["values"] == {name: values[action] for name, action in moves.items()}
        assert (problem["values_by"], problem["exact"]) == (judge, judge == "optimal")


def test_problems_differ_and_cover_all_sheets_rounds_and_decisions(command):
    line = "positions --sheet mini@0-1 --players 1 --count 400 --out"
    assert command(f"{line} a.jsonl")[:2] == (0, "a.jsonl: 400 problems with exact values\n")
    lines = read("a.jsonl")
    assert len({problem["prompt"] for problem in lines}) == 400
    assert Counter(problem["sheet"] for problem in lines) == {"mini@0": 200, "mini@1": 200}
    assert {problem["round"] for problem in lines} == {*range(1, 8)}
    assert len({problem["decision"] for problem in lines}) == 4
    assert json.loads(command(f"{line} b.jsonl --json")[1])["values"] == {"exact": 400}
    command(f"{line} c.jsonl --seed 1")
    assert read("b.jsonl") == lines != read("c.jsonl")


def test_an_advisers_values_are_never_called_exact(command):
    output = command("positions --sheet mini --players 1 --count 2 --values greedy --out a.jsonl")
    assert "values that greedy-v0 estimated" in output[1]
    assert [problem["exact"] for problem in read("a.jsonl")] == [False, False]


@pytest.mark.parametrize(
    "options, message",
    [
        ("--count 0", "count must be a whole number from 1"),
        ("--values random", "has no values"),
        ("--sheet short.yaml --count 40", "too few different positions"),
        ("--out short.yaml", "left alone"),
    ],
)
def test_a_refusal_loses_nothing(options, message, command):
    short = str(sheet_dict("mini") | {"solo_rounds": 1, "dice": [["1"] * 6] * 6})
    Path("short.yaml").write_text(short)
    Path("a.jsonl").write_text("old")
    status, _, errors = command(f"positions --players 1 --out a.jsonl {options}")
    assert status == 2 and message in errors
    assert {path.read_text() for path in Path().iterdir()} == {short, "old"}


def test_the_example_rewards_a_reply_by_its_regret(command, monkeypatch, capsys):
    command("positions --sheet mini --players 1 --count 20 --out a.jsonl")
    monkeypatch.setattr(sys, "argv", ["text_reward.py", "a.jsonl"])
    reward = runpy.run_path(ROOT / "examples" / "text_reward.py", run_name="__main__")["reward"]
    assert float(capsys.readouterr().out.split()[-1]) < 0
    replies = ["Answer: keep", [{"role": "assistant", "content": "re-roll"}], "no idea"]
    values = {"keep": 9.0, "re-roll": 7.0, "pass": None}
    assert reward(replies, [["keep", "re-roll"]] * 3, [values] * 3, prompts=None) == [0, -2, -3]
