from pathlib import Path

import pytest

from echt_spitze.formats.errors import InputError
from echt_spitze.formats.names import ShippedNames, shipped
from echt_spitze.formats.writing import output_path, replacing

CONFIGS = ShippedNames("config", {"ppo"}.__contains__)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_only_a_path_of_the_same_kind_makes_a_name_ambiguous():
    Path("ppo").mkdir()
    assert CONFIGS.find("ppo") == "ppo"
    Path("ppo/ppo").touch()
    with pytest.raises(InputError, match=r"\./ppo for yours, or echt-spitze:ppo"):
        CONFIGS.find("ppo", folder=Path("ppo"))
    assert CONFIGS.find(shipped("ppo"), folder=Path("ppo")) == "ppo"
    assert [CONFIGS.find(name) for name in ("./ppo", Path("ppo"), "other")] == [None] * 3
    with pytest.raises(InputError, match="no shipped config is called 'other'"):
        CONFIGS.find(shipped("other"))


def test_an_output_replaces_only_its_own_kind_of_file():
    for name in ("old.CSV", "sheet.yaml"):
        Path(name).write_text("format,step")
    Path("link.csv").symlink_to("sheet.yaml")
    assert output_path("old.CSV", [".csv"]).name == "old.CSV"
    assert output_path("new.txt", [".csv"]).name == "new.txt"
    assert output_path("sheet.yaml", [".csv"], lambda start: start.startswith(b"format,")).exists()
    for name in ("sheet.yaml", "link.csv"):
        with pytest.raises(InputError, match=r"is not a \.csv file"):
            output_path(name, [".csv"])


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other():
    (path := Path("table.csv")).write_text("old")
    with pytest.raises(InputError, match="cannot write it: full"), replacing(path) as file:
        file.write(b"new")
        raise OSError(28, "full")
    assert [each.read_text() for each in Path().iterdir()] == ["old"]
