"""Names that could mean a shipped agent or a path, and the sheets that an agent has seen."""

import shutil
from pathlib import Path

import pytest

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import read_checkpoint
from echt_spitze.agents.seen_sheets import seen_among
from echt_spitze.envs import InputError, sheet_dict
from echt_spitze.game.sheets.loading import load_sheets
from helpers import ROOT, tiny_run

FIXTURES = ROOT / "tests" / "fixtures" / "format-1"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name, shown", [("random", "random"), ("general", "general-v0")])
@pytest.mark.parametrize("source", ["run-ppo", "run-ppo/best.safetensors"])
def test_a_shipped_name_that_is_also_a_path_must_say_which_it_means(name, shown, source):
    (shutil.copy if "/" in source else shutil.copytree)(FIXTURES / source, name)
    with pytest.raises(InputError, match=rf"\./{name} .* echt-spitze:{name}"):
        load_agent(name)
    assert load_agent(f"echt-spitze:{name}").name == shown
    assert load_agent(f"./{name}").weights.kind == load_agent(Path(name)).weights.kind == "spaces"


def test_a_path_that_holds_no_agent_does_not_hide_a_shipped_name():
    Path("greedy").mkdir()
    Path("random").write_text("notes")
    assert [load_agent(name).name for name in ("greedy", "random")] == ["greedy-v0", "random"]


def test_the_rule_also_holds_with_simulations():
    shutil.copytree(FIXTURES / "run-alphazero", "mcts")
    with pytest.raises(InputError, match=r"\./mcts"):
        load_agent("mcts@4")
    assert load_agent("echt-spitze:mcts@4").name == "mcts@4"
    assert load_agent("./mcts@4").trained_on == load_agent(Path("mcts@4")).trained_on != ()
    with pytest.raises(InputError, match="no shipped agent"):
        load_agent("echt-spitze:mine")


def test_a_sheet_is_seen_by_its_rules_and_not_by_its_name():
    renamed = sheet_dict("mini@7") | {"name": "Mine"}
    changed = sheet_dict("mini@7") | {"star": 99}
    asked = load_sheets([renamed, changed, "mini@9", "mini@10", "mini@test0", "mini@test1", "mini"])
    trained_on = load_sheets("mini@0-9"), load_sheets(sheet_dict("mini@test1") | {"name": "Copy"})
    assert seen_among(trained_on, asked).tolist() == [True, False, True, False, False, True, False]
    assert not load_agent("greedy").has_seen(asked).any()


def test_a_checkpoint_remembers_its_sheets_through_every_init():
    start = None
    for number in range(3):
        pool = {"env.sheet": f"mini@{2 * number}-{2 * number + 1}", "steps": 1, "init": start}
        start = str(tiny_run("ppo-plain", f"run-{number}", pool).folder)
    assert load_agent(start).has_seen(load_sheets("mini@0-6")).tolist() == [True] * 6 + [False]


def test_an_old_checkpoint_knows_its_own_sheets():
    checkpoint = read_checkpoint(FIXTURES / "run-pool")
    assert checkpoint.has_seen(checkpoint.setup.source).all()
    assert not checkpoint.has_seen(load_sheets("level3")).any()
