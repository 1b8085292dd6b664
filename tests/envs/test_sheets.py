import pytest
from hypothesis import given

from echt_spitze.envs import GameBatch, InputError
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet
from echt_spitze.game.sheets.reading import parse_sheet
from helpers import ROOT, edited

TEXT = (ROOT / "game/sheets/level3.yaml").read_text()
BEES = (ROOT / "game/sheets/level2.yaml").read_text()
CROSS = "grid: |\n      . # .\n      # # #\n      . # ."


def changed(old, new, text=TEXT):
    assert old in text
    return text.replace(old, new, 1)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "  \n\n").encode(),
        TEXT.replace(".   ", ".\t").encode(),
        TEXT.replace(".   ", ".\u00a0").encode(),
        TEXT.replace(" ", "\u00a0").encode(),
        TEXT.replace("  ", "\t").encode(),
        f"format: 1.0\n{TEXT}".encode(),
        TEXT.replace("x ", "X ").encode(),
        f"# mine\n---\n{TEXT}...\n".encode(),
        changed("(r) (s)", "( r )(S)").encode(),
        changed("    .   .   (r) (s) .", "       .   .   (r) (s) .").encode(),
        changed("  - 1 2 3 4 5 ?", "  - [1, 2, 3, 4, 5, ?]").encode(),
        changed("  - 1 2 3 4 5 ?", "  - 1, 2, 3, 4, 5, ?").encode(),
        changed(CROSS, "grid:\n      - . # .\n      - # # #\n      - . # .").encode(),
        changed(CROSS, "'grid' :\n      - . # .\n      - # # #\n      - . # .").encode(),
        changed(CROSS, "grid: ['.#', '###', '.#']").encode(),
        changed(CROSS, CROSS.replace("|", ">")).encode(),
        changed(
            CROSS, "grid:\n    - . # .  # it's on top\n    - # # #\n    - .#. # below"
        ).encode(),
        changed(CROSS, "grid:\n      - ., #, .\n      - #, #, #\n      - ., #, .").encode(),
        changed(CROSS, "grid: |\n        . # .\n      # # #  # wide\n     . # .").encode(),
        changed(CROSS, "grid: |\n      . #\n      # # #\n      . #\n##########").encode(),
        changed("grid: |", "grid:").encode(),
        changed("round_limit: 40", "round_limit: 4e1\nextras: Around").encode(),
        changed("star: 3", "star: '3.0'").encode(),
        changed("(r) (s) .", "(r) (s) .  # the top row").encode(),
        changed("amber", "琥珀").encode(),
    ],
)
def test_the_same_sheet_typed_another_way(tmp_path, data):
    path = tmp_path / "mein Blatt é.yaml"
    path.write_bytes(data)
    assert GameSetup(path, 2) == GameSetup("level3", 2)


@pytest.mark.parametrize("line", ["    large:", "  d: {"])
def test_a_tab_among_spaces_is_named_when_it_changes_the_nesting(line):
    number = TEXT.count("\n", 0, TEXT.index(line)) + 1
    with pytest.raises(InputError, match=f"line {number} is indented with a tab"):
        parse_sheet(changed(line, "\t" + line.lstrip()))


def test_a_beehive_may_be_in_lower_case():
    assert GameSetup(parse_sheet(BEES.replace("H ", "h ")), 2) == GameSetup("level2", 2)


@pytest.mark.parametrize("line", ["? 1 2 3 4 5", "? ? ? 1 2 ?", "? ? ? ? ? ?"])
def test_a_die_may_start_with_a_joker(line):
    assert parse_sheet(changed("1x 2 3x 4 5x ?", line)).dice[0] == tuple(line.split())


@pytest.mark.parametrize("name", ["no", "on", "007", "1e3", "2026-01-01"])
def test_a_name_stays_text(name):
    assert parse_sheet(changed("Level 3, gems and shapes", name)).name == name


def test_rules_decide_what_is_the_same_sheet():
    amber = "  a: {name: amber, large: 8, small: 4}\n"
    reordered = changed("shapes:\n", amber + "shapes:\n", changed(amber, ""))
    assert GameSetup(parse_sheet(changed("Level 3", "Mine", reordered)), 2).shipped_name == "level3"
    assert GameSetup(parse_sheet(changed("star: 3", "star: 4")), 2).shipped_name is None


@pytest.mark.parametrize(
    "text, message",
    [
        (changed("star: 3\n", ""), "star: this key is missing"),
        (changed("star:", "stra:"), "line 56: stra: unknown key; did you mean 'star'"),
        (TEXT + "star: 4", "line 60: the key 'star' is repeated"),
        (changed("(r) (s) .", "(r) (s)"), "line 4: front.grid: row 1 has 4 spaces"),
        (changed("    (a) .   .   .   (s)\n", ""), "back.grid: has 4 lines"),
        (changed("(a) (e) .", "(a) (e) *"), r"line 7: front.grid: unknown token '\*' in row 4"),
        (changed("(a) (e)", "(a) (z)"), r"line 7: .* undeclared icon '\(z\)'"),
        (changed("(a) .   .   .   (s)", "(a) .   H   .   (s)"), "line 11: .* behind a bubble"),
        (changed("back:", "  rows: [1, 1, 2, 3, 4]\nback:"), "front.rows: must be the numbers"),
        (changed("icons:", "icons:\n  z: {name: z, large: 1, small: 1}"), "line 17: .* no space"),
        (changed("  - 1 2 3 4 5 ?\n", ""), "needs 6 dice"),
        (changed("1x 2 3x", "1x 6 3x"), "line 50: dice: the face '6' must be 1 to 5"),
        (changed("1x 2 3x", "1x 3x"), "die 1 needs six faces"),
        (changed(CROSS, "grid: ['. .']"), "cross.grid: the shape is empty"),
        (changed(CROSS, "grid: ['# . #']"), "in pieces"),
        (changed(CROSS, "grid: ['######']"), "too big"),
        (changed(CROSS, CROSS.replace(".", " ")), "line 25: .*a dot for each empty space"),
        (changed(CROSS, "grid: |\n      \t#\n      #\t#"), "a dot for each"),
        (changed(CROSS, "grid: |\n      # # #\n      #   #"), "line 26: .*a dot for each"),
        (changed(CROSS, "grid: |\n        # #\n      # #"), "a dot for each"),
        (changed(CROSS, "grid:\n      -   #\n      - # #"), "line 25: .*a dot for each"),
        (changed(CROSS, "grid: [' #', '##']"), "a dot for each"),
        (changed(CROSS, "grid: |\n      . #\n    # #"), "line 26: if this is a row"),
        (changed(CROSS, "grid: |\n    # #\n      . #"), "line 25: if this is a row"),
        (changed(CROSS, "grid: # #\n      # ."), "line 24: start a shape's rows"),
        (changed(CROSS, "grid: | # #\n      # ."), "line 24: start a shape's rows"),
        (changed(CROSS, "grid: .#\n      ##"), "line 24: start a shape's rows"),
        (changed(CROSS, "grid:\n      - . #\n        # #"), "line 26: .*needs a dash"),
        (changed(CROSS, "grid:\n      - # # # top\n      - # ."), "line 25: .*needs two spaces"),
        (changed("star: 3", "star:3"), "line 56 needs a colon and then a space, as in 'star: 3'"),
        (f"```yaml\n{TEXT}```", "line 1: .*remove the lines of ```"),
        (changed("star: 3", "star = 3"), "line 56 needs a colon"),
        (changed("small: 4}", "small:4}"), "line 17: 'small:4' needs a space"),
        (changed("star: 3", "star: 101"), "star: must be less than or equal to 100"),
        (changed("star: 3", "star: 2.5"), "must be a whole number"),
        (changed("star: 3", "star: 1.000"), "thousands or a fraction"),
        (changed("small: 4", "small: 9"), "line 17: icons.a.small: 9 is above large"),
        (changed("sets_to_end: 3", "sets_to_end: 6"), "from 1 to the 5 icons"),
        (changed("round_limit: 40", "round_limit: 0"), "round_limit: must be greater"),
        (TEXT + "extras: chian", "did you mean 'chain'"),
        (TEXT + "format: 2", "upgrade"),
        (TEXT + "format: 0", "reads format 1, not 0$"),
        (TEXT + "format: one", "format: must be a whole number, not 'one'"),
        (changed("amber", "a" * 101), "at most 100 characters"),
        (changed("star: 3", "star: [3"), "line 57: not valid YAML"),
        (changed("star: 3", "star: !!python/name:os.system"), "tags such as"),
        (TEXT + "x: " + "[" * 5000, "nested deeper"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            "aliases",
        ),
        ("", "nothing here"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_fault_is_named_with_its_file_and_place(text, message):
    with pytest.raises(InputError, match=f"^mine.yaml.*{message}"):
        parse_sheet(text, "mine.yaml")


@pytest.mark.parametrize(
    "data, message", [(b"#" * 70_000, "64 KiB"), ("name: é".encode("cp1252"), "line 1: not UTF-8")]
)
def test_a_file_that_cannot_be_read(tmp_path, data, message):
    (tmp_path / "sheet.yaml").write_bytes(data)
    with pytest.raises(InputError, match=message):
        load_sheet(tmp_path / "sheet.yaml")


@given(edited(TEXT) | edited(BEES))
def test_any_text_is_refused_or_can_be_played(text):
    try:
        games = GameBatch(4, 3, parse_sheet(text, "fuzzed"))
    except InputError as error:
        assert str(error).startswith("fuzzed")
        return
    games.reset(seed=0)
    assert all(games.step(games.sample()).action_mask.any(1).all() for _ in range(100))


def test_a_changed_copy_of_a_sheet_has_its_own_goals():
    mini = load_sheet("mini")
    assert mini.goals[0].large == 6
    richer = {key: icon.model_copy(update={"large": 9}) for key, icon in mini.icons.items()}
    assert GameSetup(mini.model_copy(update={"icons": richer}), 1).rules["large"][0] == 9
