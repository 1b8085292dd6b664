import pytest
from hypothesis import given

from echt_spitze.envs import InputError
from echt_spitze.training import resolving
from echt_spitze.training.benchmarking.config import load_benchmark
from helpers import ROOT, edited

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
