"""The browser game's routes, its refusals and the `play` command."""

import json
import runpy
import signal
import subprocess
import sys

import httpx
import pytest
from fastapi.testclient import TestClient

from echt_spitze.app.web import server
from echt_spitze.app.web.lobby import Lobby
from echt_spitze.app.web.serving import listen
from echt_spitze.envs import InputError
from echt_spitze.game.records import MAX_BYTES, parse_record
from helpers import DATA, ROOT


@pytest.fixture
def client():
    with TestClient(server.create_app(Lobby(seed=0)), base_url="http://127.0.0.1:8000") as client:
        yield client


def start(client, sheet="mini", seats=("person", "greedy")):
    screen = client.post("/api/games", json={"sheet": sheet, "seats": seats}).json()
    return f"/api/games/{screen.pop('id')}", screen


def first_move(screen):
    return {"version": screen["version"], "action": screen["moves"][0]["action"]}


def test_a_saved_game_opens_where_it_stood(client):
    game, screen = start(client)
    while screen["round"] < 3:
        screen = client.post(f"{game}/move", json=first_move(screen)).json()
    opened = client.post("/api/records", content=client.get(f"{game}/record").content).json()
    assert opened.pop("id") not in game
    assert opened == screen | {"version": 0}


def test_every_step_of_a_review_shows_both_moves(client):
    game, screen = start(client, seats=["random", "greedy"])
    moves = client.get(f"{game}/review?version=0").json()["moves"]
    assert len(moves) == len(parse_record(client.get(f"{game}/record").content).actions)
    for move in moves:
        position = client.get(f"{game}/positions/{move['step']}?version=0").json()
        assert {move["played"], move["better"]} <= {each["action"] for each in position["moves"]}
    end = client.get(f"{game}/positions/{len(moves)}?version=0").json()
    assert end["winners"] == screen["winners"] != []
    for step in (-1, len(moves) + 1, "x"):
        assert "step must be" in client.get(f"{game}/positions/{step}?version=0").json()["error"]


@pytest.mark.parametrize(
    ("body", "status", "answer"),
    [
        ({"version": 0, "action": 60}, 409, "moved on"),
        ({"version": 1, "action": 0}, 400, "not a legal action"),
        ({"version": 1, "action": 10**30}, 400, "not a legal action"),
        ({"version": 1, "action": True}, 400, "whole number"),
        ({"action": 60}, 400, "version: this key is missing"),
        ({"version": 1, "action": 60, "\udc80": 0}, 400, "unknown key"),
        ({"version": 1, "action": " " * 5000}, 400, "larger than the limit"),
    ],
)
def test_a_stale_or_illegal_move_changes_nothing(client, body, status, answer):
    game, screen = start(client)
    screen = client.post(f"{game}/move", json=first_move(screen)).json()
    refused = client.post(f"{game}/move", content=json.dumps(body))
    assert (refused.status_code, answer in refused.json()["error"]) == (status, True)
    assert client.get(game).json() == screen


def test_a_move_from_before_an_undo_is_stale(client):
    game, screen = start(client)
    client.post(f"{game}/move", json=first_move(screen))
    assert client.post(f"{game}/undo", json={"version": 1}).json() == screen | {"version": 2}
    assert client.post(f"{game}/move", json=first_move(screen)).status_code == 409


@pytest.mark.parametrize(
    ("route", "data", "answer"),
    [
        ("records", b"{", "damaged"),
        ("records", b" " * (4 * MAX_BYTES), "larger than the limit of 256 KiB"),
        ("records", b"\x89PNG\r\n\x1a\n", "cannot be opened as a game record"),
        ("records", b'{"front": {}}', "cannot be opened as a game record"),
        ("sheets", b"name: Mine", "this key is missing"),
        ("sheets", b" " * MAX_BYTES, "larger than the limit of 64 KiB"),
        ("sheets", str(DATA / "crowded.yaml").encode(), "cannot be opened as a sheet"),
    ],
    ids=[
        "damaged",
        "oversized",
        "picture",
        "other JSON",
        "half a sheet",
        "oversized sheet",
        "path",
    ],
)
def test_a_bad_file_gets_a_clear_answer_with_its_name(client, route, data, answer):
    refused = client.post(f"/api/{route}?name=my%20file.txt", content=data)
    assert refused.status_code == 400
    assert answer in refused.json()["error"]
    assert "my file.txt" in refused.json()["error"]


def test_past_the_limit_the_game_left_longest_is_dropped(client, monkeypatch):
    monkeypatch.setattr(server, "MAX_GAMES", 2)
    (first, _), (second, _) = start(client), start(client)
    client.get(first)
    start(client)
    assert client.get(first).status_code == 200
    assert "no longer held" in client.get(second).json()["error"]


def test_no_request_can_name_a_file_or_a_module(client, tmp_path, monkeypatch):
    (tmp_path / "unasked.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    checkpoint = next((ROOT / "agents" / "weights").glob("best-*-level1-1p.safetensors"))
    for sheet, seats in (
        (str(DATA / "crowded.yaml"), ["person"]),
        (f"{DATA}/level1@1", ["person"]),
        ("level1", [str(checkpoint)]),
        ("level1", ["unasked:Agent"]),
        ("level1", []),
        ("level1", ["person"] * 5),
    ):
        assert client.post("/api/games", json={"sheet": sheet, "seats": seats}).status_code == 400
    for path in ("/server.py", "/..%2Fserver.py", "/?name=../server.py", "/docs", "/openapi.json"):
        assert client.get(path).status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example:8000"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_requests_from_other_sites_are_refused(client, headers, status):
    new = {"sheet": "mini", "seats": ["person"]}
    assert client.get("/", headers=headers).status_code == status
    assert client.post("/api/games", json=new, headers=headers).status_code == status


def test_a_busy_port_is_reported():
    with listen(0) as taken, pytest.raises(InputError, match="choose another --port"):
        listen(taken.getsockname()[1])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to one process")
def test_the_command_serves_a_users_sheet_until_ctrl_c():
    command = [sys.executable, "-m", "echt_spitze.app.cli", "play", "--port", "0"]
    command += ["--sheet", DATA / "crowded.yaml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[1]
            assert address.startswith("http://127.0.0.1:")
            menu = httpx.get(f"{address}/api/menu", trust_env=False, timeout=60).json()
        finally:
            process.send_signal(signal.SIGINT)
    assert [sheet["id"] for sheet in menu["sheets"]][:2] == ["own1", "level1"]
    assert process.returncode == 0


def test_the_latency_benchmark_plays_a_game():
    measure = runpy.run_path(str(ROOT / "benchmarks" / "browser_latency.py"))["browser_latency"]
    figures = measure("level1", players=2, games=1)
    assert all(0 < figures[f"{k}_median_ms"] <= figures[f"{k}_worst_ms"] for k in ("move", "hint"))
