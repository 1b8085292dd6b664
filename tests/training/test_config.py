from collections import UserDict, UserList
from pathlib import Path

import pytest
from hypothesis import given
from omegaconf import OmegaConf
from ruamel.yaml import YAML

from echt_spitze.envs import InputError, sheet_dict
from echt_spitze.training import train
from echt_spitze.training.config import resolving
from echt_spitze.training.config.files import StoredConfig
from echt_spitze.training.config.model import Checks, Config, Env
from echt_spitze.training.experiments.benchmark.reading import load_benchmark
from helpers import ROOT, edited, tiny_run

CONFIGS = ROOT / "configs"
TEXT = (CONFIGS / "weights/ppo-v0-level1-2p.yaml").read_text()


def load_config(*arguments, **options):
    return resolving.load_config(*arguments, **options).config


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
        return tmp_path / "mine.yaml"

    return write


@pytest.mark.parametrize(
    "path", [*CONFIGS.glob("*.yaml"), *CONFIGS.glob("weights/*")], ids=lambda p: p.stem
)
def test_every_shipped_config_loads_by_name_and_shows_the_common_keys(path):
    assert load_config(path.stem, ["env.players=1", "seed=7"]).seed == 7
    assert all(
        f"{key}:" in path.read_text() for key in ("seed", "steps", "sheet", "players", "init")
    )


@pytest.mark.parametrize("count", ["1000000", "1e6", "1_000_000", "1,000,000", "1.0E+6", "'1e6'"])
def test_counts_as_people_type_them(file, count):
    assert load_config(file(f"steps: {count}")).steps == 10**6
    assert load_config("quick", [f"steps={count}"]).steps == 10**6


def test_overrides_reach_any_depth_as_text_or_as_a_dict():
    typed = load_config("quick", ["settings.learning_rate=3e-4", "settings.layers=[8, 4]"])
    assert (typed.settings["learning_rate"], typed.settings["layers"]) == (3e-4, [8, 4])
    assert typed == load_config(
        "quick", {"settings.learning_rate": 3e-4, "settings.layers": (8, 4)}
    )


def test_a_users_settings_get_yaml_types(file):
    path = file("algorithm: a:B\nsettings: {rate: 3e-4, n: 1e3, fast: true, word: no, text: '1'}")
    expected = {"rate": 3e-4, "n": 1000, "fast": True, "word": "no", "text": "1"}
    assert load_config(path, code=["a:B"]).settings == expected


def test_a_path_is_looked_for_beside_the_config(file, tmp_path):
    (tmp_path / "my sheet.yaml").write_text((ROOT / "game/sheets/mini.yaml").read_text())
    config = load_config(file("env: {sheet: my sheet.yaml}"))
    assert config.env.sheet == str(tmp_path / "my sheet.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "algorithm: this:main",
        "opponent: this:main",
        "checks: {opponent: this:main}",
        "<<: {algorithm: this:main}",
        "settings: &a {opponent: this:main}\nchecks: *a",
    ],
)
def test_a_file_cannot_name_code_by_itself(file, text):
    with pytest.raises(InputError, match="add --code this:main"):
        load_config(file(text))


@pytest.mark.parametrize(
    "text, overrides, message",
    [
        ("seed: 1\nstep: 5", [], "mine.yaml, line 2: step: unknown key; did you mean 'steps'"),
        ("seed: 1\nseed: 2", [], "line 2: the key 'seed' is repeated"),
        ("settings:\n  clipp: 1", [], "line 2: settings.clipp: .* did you mean 'clip'"),
        ("algorithm: pop", [], "line 1: algorithm: .* did you mean 'ppo'"),
        ("env:\n  sheet: levl1", [], "line 2: env.sheet: .* did you mean 'level1'"),
        ("env: {reward: score}", [], "drag the game out"),
        ("settings: {learning_rate: .nan}", [], "settings.learning_rate"),
        ("settings: {layers: [1e9]}", [], "less than or equal to 2048"),
        ("settings: {games: 60000, horizon: 4000}", [], "games x horizon"),
        ("settings: {layers: 64}", [], r"layers: must be a list in \[brackets\], not '64'"),
        ("seed: 1", ["seconds=0,5"], "seconds: must be a number such as 0.5 or 1e-3, not '0,5'"),
        ("settings: [1]", [], "settings: must be lines of"),
        ("settings: {layers: [1,024, 1,024]}", [], "line 1: '1,024' would be two numbers"),
        ("seed: 1", ["settings.layers=[2,048]"], "'2,048' would be two numbers"),
        ("checks: {games: 1,000}", [], "line 1: ',000' would start a new key"),
        ("env:\n  sheet:mini", [], "line 2 needs a colon and then a space"),
        ("- 1", [], "a config must be"),
        ("seed: 1", ["env.player=3"], "override 'env.player=3': .* did you mean 'players'"),
        ("seed: 1", ["steps"], "write it as key=value"),
        ("seed: 1", ["steps=1.5"], "must be a whole number"),
        ("seed: 1", ["seed.x=1"], "seed has no keys"),
    ],
)
def test_a_fault_is_named_with_its_place(file, text, overrides, message):
    with pytest.raises(InputError, match=message):
        load_config(file(text), overrides)


def test_the_size_of_the_network_defaults_to_that_of_init():
    assert load_config("td").settings["width"] == 128
    assert load_config("td", ["init=best"]).settings["width"] == 256
    assert load_config("td", ["init=best", "settings.width=8"]).settings["width"] == 8


@given(edited(TEXT))
def test_any_text_is_refused_or_is_a_config(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzzed.yaml"
    path.write_text(text, encoding="utf-8")
    try:
        assert load_config(path).steps >= 1
    except InputError as error:
        assert "fuzzed.yaml" in str(error)


@pytest.mark.parametrize("name", ["override test.yaml", "override steps", "config", "a, line 1"])
def test_no_name_of_a_file_grants_what_only_the_caller_can(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("algorithm: this:main")
    with pytest.raises(InputError, match="add --code this:main"):
        load_config(name)
    (tmp_path / name).write_text("scheduler: tcp://127.0.0.1:1")
    with pytest.raises(InputError, match="a file may not name one"):
        load_benchmark(name)


def test_the_callers_budget_replaces_the_files(file):
    config = load_config(file("seconds: 6"), ["steps=50"])
    assert (config.steps, config.seconds) == (50, None)
    assert load_config(file("steps: 50"), ["seconds=6"]).seconds == 6
    assert load_config(file("steps: 50\nseconds: 6")).seconds == 6


@pytest.mark.parametrize(
    "text, said",
    [
        ("seconds: 1.200", "line 1: seconds: 1.200 was read as 1.2;"),
        ("settings: {layers: [1,500]}", "'1,500' was read as two numbers, 1 and 500"),
        ("settings: {layers: [10,240, 64]}", "'10,240' was read as two numbers"),
        ("algorithm: a:B\nsettings:\n  size: 10,000", "line 3: .* read as the text '10,000'"),
        ("algorithm: a:B\nsettings: {sizes: [10.000]}", "10.000 was read as 10.0"),
    ],
)
def test_a_number_that_may_have_thousands_is_explained(file, text, said):
    with pytest.warns(UserWarning, match=said):
        load_config(file(text), code=["a:B"])


@pytest.mark.filterwarnings("error")
def test_plain_numbers_need_no_explanation(file):
    text = "seconds: 0.125\nsettings:\n  layers: [64,128,128]\n  minibatch: 1,000,000"
    assert load_config(file(text)).settings["layers"] == [64, 128, 128]


@pytest.mark.parametrize("model", [Config, Env, Checks])
def test_every_key_has_a_description(model):
    assert all(field.description for field in model.model_fields.values())


@pytest.mark.parametrize(
    "overrides",
    [
        {"settings": {"layers": [16, 16]}, "env": {"players": 1}},
        ["settings={layers: [16, 16]}", "env={players: 1}"],
        UserDict({"settings": UserDict(layers=UserList([16, 16])), "env.players": 1}),
        OmegaConf.create({"settings": {"layers": [16, "${.0}"]}, "env": {"players": 1}}),
    ],
)
def test_a_nested_override_of_any_type_merges_into_its_section(overrides):
    dotted = load_config("ppo-plain", {"settings.layers": [16, 16], "env.players": 1})
    assert load_config("ppo-plain", overrides) == dotted
    assert dotted.settings["network"] == "plain"


def test_a_sheet_is_replaced_whole():
    config = {"env": {"sheet": sheet_dict("level3")}}
    assert load_config(config, {"env": {"sheet": sheet_dict("mini")}}).env.sheet == sheet_dict(
        "mini"
    )


def test_a_config_that_states_format_1_keeps_adam(file):
    stored = StoredConfig(ROOT / "tests/fixtures/format-1/run-ppo/config.yaml")
    assert "optimiser" not in stored.path.read_text()
    assert load_config(stored).settings["optimiser"] == "adam"
    assert load_config(file("format: 1")).settings["optimiser"] == "adam"
    assert (
        load_config(file("format: 1\nsettings: {optimiser: soap}")).settings["optimiser"] == "soap"
    )
    assert load_config(file("algorithm: ppo")).settings["optimiser"] == "soap"
    with pytest.raises(InputError, match=r"line 1: format: .* 1 to 2, not 3; upgrade"):
        load_config(file("format: 3\nnewer_key: 1"))


@pytest.mark.parametrize(
    "config, overrides, key",
    [
        ("td", ["env.reward=win"], "env.reward"),
        ("td-general", ["settings.width=8"], "settings.width"),
        ("ppo", ["settings.network=torch.nn:Linear", "settings.layers=[8]"], "settings.layers"),
    ],
)
def test_a_key_that_would_be_ignored_is_refused(config, overrides, key):
    with pytest.raises(InputError, match=f"{key}: this would have no effect"):
        load_config(config, overrides)


def test_defaults_stored_runs_and_solo_opponents_are_not_refused(file):
    assert load_config("td-general", ["env.reward=margin", "settings.width=128"]).reward == "margin"
    assert load_config(StoredConfig(file("algorithm: td\nenv: {reward: win}"))).reward == "win"
    assert load_config("td", ["env.players=1", "opponent=best"]).env.players == 1


def test_regret_needs_a_game_that_can_be_solved():
    with pytest.raises(InputError, match=r"regret: .* only solo play"):
        load_config("ppo", ["env.sheet=mini", "regret=true"])


@pytest.mark.parametrize(
    "overrides, checked_against",
    [
        ({"opponent": "random"}, "random"),
        ({"opponent": "random", "checks.opponent": "greedy"}, "greedy-v0"),
        ({"opponent": "pool"}, "greedy-v0"),
    ],
)
def test_the_checks_play_the_fixed_opponent(tmp_path, overrides, checked_against):
    stored = YAML().load(tiny_run("ppo", tmp_path, overrides | {"steps": 1}).folder / "config.yaml")
    assert stored["checks"]["opponent"] == checked_against


def test_a_typed_name_with_two_meanings_is_refused(tmp_path, monkeypatch, file):
    monkeypatch.chdir(tmp_path)
    Path("td").write_text("seed: 5")
    Path("level2").write_text((ROOT / "game/sheets/mini.yaml").read_text())
    tiny_run("ppo", "pool", {"steps": 1})
    for arguments, name in (
        (["td"], "td"),
        (["ppo", ["opponent=pool"]], "pool"),
        ([file("env: {sheet: [mini, level2]}")], "level2"),
    ):
        with pytest.raises(InputError, match=rf"\./{name} for yours, or echt-spitze:{name}"):
            load_config(*arguments)
    assert load_config("./td").seed == load_config(Path("td")).seed == 5
    assert load_config("echt-spitze:td").algorithm == "td"
    assert load_config("ppo", ["opponent=echt-spitze:pool"]).opponent == "pool"
    assert resolving.load_config("ppo", {"env.sheet": Path("level2")}).setup.sheet.size == 3


def test_supplied_and_stored_names_never_look_at_the_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stored = tiny_run("ppo", "ppo", {"opponent": "greedy", "steps": 1})
    for name in ("greedy", "greedy-v0", "self"):
        Path(name).write_bytes(stored.best.read_bytes()[:-9])
    for name in ("mini", "level1"):
        Path(name).write_text("not a sheet")
    assert train(resume="ppo", overrides={"steps": 200}, progress=False).steps == 200
    small = {"steps": 1, "checks.games": 2, "settings.games": 8}
    assert train("ppo", small, out="other", progress=False).steps == 256


def test_a_config_can_extend_a_shipped_one(file):
    base = load_config("ppo-100k-v1")
    mine = load_config(file("extends: ppo-100k\nseed: 3\nenv:\nsettings:\n  epochs: 2\n"))
    assert mine == base.model_copy(update={"seed": 3, "settings": base.settings | {"epochs": 2}})
    assert load_config({"extends": "td", "env": {"players": 3}}).steps == load_config("td").steps


@pytest.mark.parametrize(
    "text, cause",
    [
        ("seed: 1\nextends: ppo-100", "line 2: extends: .*did you mean 'ppo-100k'"),
        ("extends: ppo\nsettings:\n  epochs: 0", "line 3: settings.epochs: must be greater"),
        ("extends: ppo\nalgorithm: os:getcwd", "line 2 needs the code os:getcwd"),
    ],
)
def test_a_fault_in_a_config_that_extends_another_names_its_own_line(file, text, cause):
    with pytest.raises(InputError, match=f"mine.yaml, {cause}"):
        load_config(file(text))


def test_typed_keywords_of_a_network_get_their_yaml_types():
    settings = load_config("ppo-cells", ["settings.network_settings={width: 16, x: '2'}"]).settings
    assert settings["network_settings"] == {"width": 16, "x": "2"}
