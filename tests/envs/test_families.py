import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.envs import InputError, sheet_dict
from echt_spitze.evaluation.match import play_games
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet, load_sheets
from echt_spitze.game.sheets.names import SHIPPED, parse_name
from echt_spitze.game.sheets.reading import parse_sheet
from echt_spitze.game.sheets.writing import sheet_yaml
from helpers import DATA, REFERENCE_GAMES, sheet_of

HASHES = {
    "level1": "51264098dddc833e",
    "level2": "ee41c6fd735d178f",
    "level3": "5d8bf05168a79ba3",
    "mini": "576126de016842db",
}


def everything(family):
    return load_sheets([f"{family}@0-999", f"{family}@valid", f"{family}@test"])


@pytest.mark.parametrize("family", SHIPPED)
def test_a_family_is_valid_varied_and_never_changes(family):
    base, sheets = load_sheet(family), list(everything(family))
    data = [sheet.as_data() for sheet in sheets]
    assert [load_sheet(each) for each in data] == sheets
    assert len({sheet.board("(") for sheet in sheets}) == len(sheets)
    kept = ("size", "dice", "extras", "sets_to_end", "round_limit", "solo_rounds")
    assert all(getattr(sheet, key) == getattr(base, key) for sheet in sheets for key in kept)
    assert {bool(sheet.board("H")) for sheet in sheets} == {family == "level2"}
    assert {len(sheet.shapes) for sheet in sheets} == {len(base.shapes)}
    digest = hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
    assert digest[:16] == HASHES[family]


def test_no_held_out_layout_is_a_numbered_sheets_even_when_those_repeat():
    numbered, valid, test = (
        {sheet.board("(") for sheet in load_sheets(pool)}
        for pool in (["mini@0-5099", f"mini@{2**31 - 1}"], "mini@valid", "mini@test")
    )
    assert len(numbered | valid | test) == len(numbered) + 200
    assert 3900 < len(numbered) <= 4000  # There are 4,200 ways to place its bubbles.


@pytest.mark.parametrize("family", SHIPPED)
def test_on_every_sheet_greedy_is_far_above_random_and_each_goal_gets_completed(family):
    sheets, deals = 12, np.arange(1200)
    completed = np.zeros(sheets, int)

    def mean_scores(name):
        places = np.zeros(len(deals), int)

        def watch(moves):
            places[moves.games] = moves.after["sheet"]
            np.bitwise_or.at(completed, moves.after["sheet"], moves.after["goals"][:, 0])

        agent = load_agent(name, f"{family}@0-{sheets - 1}", 1, seed=0)
        scores = play_games([agent], np.zeros((len(deals), 1), int), deals, [watch])[:, 0]
        return np.bincount(places, scores) / np.bincount(places)

    assert (mean_scores("greedy") > 2.5 * mean_scores("random")).all()
    assert (completed == 2 ** len(load_sheet(family).goals) - 1).all()


@pytest.mark.parametrize(
    "sheet",
    ["level2@7", "level3@test0", DATA / "crowded.yaml", *map(sheet_of, REFERENCE_GAMES[16:24])],
    ids=range(11),
)
def test_a_sheet_comes_back_from_its_yaml_and_its_dict(sheet):
    assert parse_sheet(sheet_yaml(load_sheet(sheet))) == load_sheet(sheet)
    assert load_sheet(sheet_dict(sheet)) == load_sheet(sheet)


@pytest.mark.parametrize("name", ["null", "no", "a: b # c", "- 1", "grid:", "~", "=1+1"])
def test_any_name_survives_saving(name):
    sheet = load_sheet(sheet_dict("mini") | {"name": name})
    assert parse_sheet(sheet_yaml(sheet)).name == name


def test_the_sheet_command_saves_but_never_over_a_typed_file(command, tmp_path):
    assert command("sheet mini@1 --save s.yaml")[0] == 0
    assert "level1@17" in command("sheet level1@17 --save s.yaml")[1]
    assert GameSetup(tmp_path / "s.yaml", 2) == GameSetup("level1@17", 2)
    typed = "# mine\n" + (tmp_path / "s.yaml").read_text()
    (tmp_path / "s.yaml").write_text(typed)
    assert command("sheet mini@1 --save s.yaml")[0] == 2
    assert (tmp_path / "s.yaml").read_text() == typed


@pytest.mark.parametrize("name", ["level1", "level1@7", "level1@0-3"])
def test_a_name_that_is_also_a_file_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ours, mine = load_sheets(name), load_sheet("mini")
    (tmp_path / name).write_text(sheet_yaml(mine))
    for typed in (name, ["mini", name]):
        with pytest.raises(InputError, match=rf"write \./{name} for yours"):
            load_sheets(typed)
    assert load_sheets(f"./{name}") == load_sheets(Path(name)) == mine
    assert load_sheets(f"echt-spitze:{name}") == load_sheets(name, files=False) == ours
    assert GameSetup("level2", 2).shipped_name == "level2"


def test_a_folder_or_a_longer_name_is_not_ambiguous(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mini@3").mkdir()
    (tmp_path / "mini@3.yaml").write_text(sheet_yaml(load_sheet("level1")))
    assert load_sheet("mini@3").name == "mini@3"
    assert load_sheet("mini@3.yaml") == load_sheet("level1")


def test_a_generated_sheets_bubbles_are_known_without_generating_it():
    for name in ("mini@7", "level2@test3"):
        assert parse_name(name).bubble_board(0) == load_sheet(name).board("(")


@pytest.mark.parametrize(
    "sheet, message",
    [
        ("level1@9-3", "reversed; write level1@3-9"),
        ("levl1@3", "did you mean 'level1'"),
        ("level1@", "after the @ comes"),
        ("level1@-1", "after the @ comes"),
        ("mini@1 2 3", "a space stands between two numbers"),
        ("mini@0-1\u00a0000", "a space stands between two numbers"),
        ("mini@test1  2", "a space stands between two numbers"),
        ("level1@2147483648", "from 0 to 2,147,483,647"),
        ("level1@" + "9" * 30, "from 0 to 2,147,483,647"),
        ("level1@test100", "from 0 to 99"),
        ([], "1 to 100,000 sheets, not 0"),
        ("level1@0-100000", "not 100,001"),
        (["mini@0-99999", "mini"], "not 100,001"),
        (["mini", 3], r"sheet\[1\] must be a name"),
        (["mini", {"name": "x"}], r"sheet\[1\]: icons: this key is missing"),
    ],
)
def test_a_bad_pool_is_refused(sheet, message):
    with pytest.raises(InputError, match=message):
        load_sheets(sheet)


def test_a_pool_keeps_its_order_in_its_data():
    pool = load_sheets(["mini@5-6", sheet_dict("level1"), "mini@test", "level2@3"])
    names = [sheet.name for sheet in pool]
    assert names[:4] == ["mini@5", "mini@6", "Level 1, fruit", "mini@test0"]
    assert [sheet.name for sheet in load_sheets(json.loads(json.dumps(pool.as_data())))] == names
    with pytest.raises(InputError, match="is a pool, and this needs one sheet, such as mini@3"):
        load_sheet("mini@3-3")
