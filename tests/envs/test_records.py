import copy
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from echt_spitze.agents import load_agent
from echt_spitze.app.web import screens
from echt_spitze.envs import InputError
from echt_spitze.evaluation.match import in_every_seat, play_games
from echt_spitze.evaluation.watchers.recording import RecordWatcher
from echt_spitze.game.deals import Stream, draw_keys
from echt_spitze.game.records import MAX_BYTES, PERSON, Record, label, parse_record, record_text
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.state import OVER
from helpers import REFERENCE_GAMES, ROOT, read_record, sheet_of

FIXTURE = ROOT / "tests/fixtures/format-1/record.json"
TEXT = FIXTURE.read_text()
FIELDS = json.loads(TEXT)
FUZZ = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def changed(**fields):
    return json.dumps(FIELDS | fields).encode()


def test_the_first_releases_record_still_opens():
    record = read_record(FIXTURE)
    assert record.setup == GameSetup("mini", 2)
    assert (record.names, record.scores) == (("greedy-v0", "random"), FIELDS["scores"])
    assert record.state["phase"] == OVER


def test_a_record_of_format_2_keeps_who_played_when():
    record = read_record(ROOT / "tests/fixtures/format-2/record.json")
    assert record.fingerprints == {1: "0123456789abcdef"}
    assert [record.names_at(step)[1] for step in (11, 12)] == ["runs/gone", "runs/mine"]
    assert parse_record(record_text(record).encode()) == record
    assert record.cut(5).names_at(5) == record.names


def test_reference_games_survive_saving_and_opening():
    for game in REFERENCE_GAMES:
        setup = GameSetup(sheet_of(game), game["players"])
        actions = tuple(action for _, _, action in game["steps"])
        record = Record(setup, (PERSON,) * setup.players, game["rolls"], actions)
        opened = parse_record(record_text(record).encode())
        assert (opened, opened.scores) == (record, game["scores"])


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        json.dumps(FIELDS, indent="\t", sort_keys=True).encode(),
        changed(sheet="mini", scores=None),
        changed(actions=[float(action) for action in FIELDS["actions"]]),
    ],
    ids=["mark", "utf-16", "crlf", "indented", "shipped name", "floats"],
)
def test_other_ways_to_save_it_give_the_same_record(data):
    assert parse_record(data) == read_record(FIXTURE)


DAMAGED = {
    r"line \d+, column \d+: not JSON": TEXT[:900].encode(),
    "line 1, column 1: not JSON": b"",
    "must be a JSON object": b"[]",
    "larger than the limit of 256 KiB": TEXT.encode() + b" " * MAX_BYTES,
    "nested deeper": b"[" * 100_000,
    "limit of 16 levels": b"[" * 20 + b"]" * 20,
    "limit of 20,000 values": changed(actions=[1] * 30_000),
    "too many digits": b'{"format": ' + b"1" * 5000 + b"}",
    "'players' is repeated": TEXT.replace("{", '{"players": 2,', 1).encode(),
    "format: this release reads .*, not 3": changed(format=3, clocks=[]),
    "fingerprints: needs 2": changed(fingerprints=["a1"]),
    "replaced.seat: must be at most 1": changed(replaced=[{"seat": 2, "name": "a", "until": 1}]),
    "replaced.until: must be at most": changed(replaced=[{"seat": 0, "name": "a", "until": 999}]),
    "did you mean 'actions'": changed(action=[]),
    "unknown sheet": changed(sheet=str(ROOT / "envs" / "sheets" / "mini.yaml")),
    "sheet.star: must be": changed(sheet=FIELDS["sheet"] | {"star": -1}),
    "names: needs 2": changed(names=["one"]),
    r"rolls\[0\]\[0\]\[3\] must be": changed(rolls=[[[0, 0, 0, 6], [0, 0, 0, 0]]]),
    "dice of round 1 are missing": changed(rolls=[]),
    "dice of round 3 are missing": changed(rolls=FIELDS["rolls"][:2]),
    r"actions\[0\]: 87 is not a legal action": changed(actions=[87]),
    "the game is over before": changed(actions=[*FIELDS["actions"], 0]),
    "give other scores": changed(scores=[99, 0]),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_record_is_refused_with_the_cause(cause):
    with pytest.raises(InputError, match=f"^mine.json.*{cause}"):
        parse_record(DAMAGED[cause], "mine.json")


def places(value, place=()):
    """Yield every place in a JSON value, but only the first few places of each list."""
    inside = value.items() if isinstance(value, dict) else ()
    for key, item in enumerate(value[:2]) if isinstance(value, list) else inside:
        yield (*place, key)
        yield from places(item, (*place, key))


def opens_or_is_refused(data):
    with suppress(InputError):
        record = parse_record(data)
        assert parse_record(record_text(record).encode()) == record
        assert screens.position(record, len(record.actions))["round"] <= len(record.rolls)


SCALARS = st.none() | st.booleans() | st.integers(0, 5) | st.integers() | st.floats() | st.text()
VALUES = st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=4)


@FUZZ
@given(st.sampled_from(list(places(FIELDS))), VALUES)
def test_fuzzed_values(place, value):
    fields = parent = copy.deepcopy(FIELDS) | {"scores": [0, 0]}
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    if place[0] != "scores":
        del fields["scores"]  # Otherwise they would hide every change that leaves a valid game.
    opens_or_is_refused(json.dumps(fields).encode())


@FUZZ
@given(st.integers(0, len(TEXT)), st.integers(0, 4), st.binary(max_size=4))
def test_fuzzed_bytes(start, length, patch):
    data = TEXT.encode()
    opens_or_is_refused(data[:start] + patch + data[start + length :])


def test_any_agents_name_can_be_stored():
    for name in ("runs/" * 50 + "mine", "tab\there \udcff", " "):
        assert parse_record(changed(names=[label(name), PERSON])).names[0] == label(name)


def match(deals):
    agents = [load_agent(name, "mini", 2, seed=0) for name in ("greedy", "random")]
    return agents, *in_every_seat(draw_keys(0, Stream.PLAY, deals), 2)


def test_a_match_is_recorded_game_by_game(tmp_path):
    agents, seating, deals = match(130)  # So many games fill more than one shard.
    watcher = RecordWatcher(tmp_path / "new" / "folder", agents, seating)
    scores = play_games(agents, seating, deals, [watcher])
    records = [read_record(path) for path in sorted(watcher.folder.iterdir())]
    assert np.array_equal([record.scores for record in records], scores)
    assert [r.names.index("greedy-v0") for r in records] == [0, 1] * 130
    assert not watcher._actions


def test_recording_never_replaces_a_file(tmp_path):
    agents, seating, deals = match(1)
    watcher = RecordWatcher(tmp_path, agents, seating)
    (tmp_path / "game-1.json").write_text("mine")
    with pytest.raises(InputError, match="holds game records already"):
        RecordWatcher(tmp_path, agents, seating)
    with pytest.raises(InputError, match="cannot write"):
        play_games(agents, seating, deals, [watcher])
    assert (tmp_path / "game-1.json").read_text() == "mine"
