"""Games between people and agents: secrets, undo, hints, reviews and seats."""

from dataclasses import replace

import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.agents.search.agent import SearchAgent, TwoRoundAgent, value_agent
from echt_spitze.app.web import advice, agent_list, screens, wording
from echt_spitze.app.web.lobby import MAX_OPENED_SHEETS, Lobby
from echt_spitze.app.web.player_names import short_name
from echt_spitze.display.commentary import events
from echt_spitze.envs import InputError
from echt_spitze.evaluation.match import win_shares
from echt_spitze.game.games import Games
from echt_spitze.game.records import PERSON, parse_record, record_text
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet
from echt_spitze.game.state import DRAFT, EXTRA, MARK, PASS, REROLL, ROLL_AGAIN
from echt_spitze.networks.value.objective import SAFE_WIN_GAP
from helpers import DATA, ROOT

from .checkpoints import write_td_checkpoint

CROWDED = DATA / "crowded.yaml"


def legal(game):
    return game.record.legal(len(game.record.actions))


def play_until(game, reached):
    while not reached(game.record.state):
        game.move(legal(game)[0])
    return game


def second_person_marking():
    """Return a game of two people in which the first has just made two secret marks."""
    game = Lobby(seed=0).start("level1", [PERSON, PERSON])

    def reached(now):
        before = game.record.replay.states[-2:][0]
        return before["phase"] == EXTRA and now["phase"] == MARK

    return play_until(game, reached)


def test_undo_takes_back_a_persons_move_with_the_agents_answers():
    game, seen = Lobby(seed=0).start("mini", ["greedy", PERSON, "random"]), []
    while not game.over:
        seen.append(game.record)
        game.move(legal(game)[0])
    for record in reversed(seen):
        game.undo()
        assert game.record == record
    with pytest.raises(InputError, match="no move to undo"):
        game.undo()


def test_dice_that_were_undone_say_nothing_of_those_to_come():
    game = play_until(Lobby(seed=0).start("level1", [PERSON]), lambda s: s["phase"] == REROLL)
    before, throws = game.record, set()
    assert before.rolls[-1][1] == [0, 0, 0]
    for _ in range(5):
        game.move(ROLL_AGAIN)
        throws.add(str(game.record.rolls[0][1]))
        game.undo()
        assert game.record == before
    assert len(throws) > 1


def test_a_game_holds_no_dice_beyond_its_round():
    game = Lobby(seed=0).start("mini", [PERSON, "greedy"])
    while not game.over:
        state, rolls = game.record.state, game.record.rolls
        assert len(rolls) == state["round"] + 1
        assert state["phase"] >= MARK or not any(rolls[-1][1])
        game.move(legal(game)[-1])


def test_nothing_sent_depends_on_another_persons_unsettled_marks():
    game = second_person_marking()
    passed = Lobby().resume(game.record.public())
    passed.move(PASS)
    passed.version = game.version
    assert game.record.state["fresh"].any()
    assert not passed.record.state["fresh"].any()
    for show in (screens.current, screens.hints, screens.review):
        assert show(game) == show(passed)
    assert record_text(game.saved()) == record_text(passed.saved())


def test_undo_does_not_uncover_another_persons_marks():
    game = second_person_marking()
    mover = game.record.state["seat"]
    game.undo()
    assert (game.record.state["phase"], game.record.state["seat"]) == (MARK, 1 - mover)
    assert not game.record.state["fresh"].any()


def test_a_failing_agent_leaves_the_game_as_it_was(tmp_path, monkeypatch):
    (tmp_path / "stubborn.py").write_text(
        "class Agent:\n    def __init__(self, *_): pass\n    def act(self, _): return 87\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    game = Lobby(agents=["stubborn:Agent"], seed=0).start("mini", [PERSON, "stubborn:Agent"])
    before = game.record
    with pytest.raises(InputError, match="chose 87"):
        game.move(legal(game)[0])
    assert (game.record, game.version) == (before, 0)


def test_hints_are_the_advisers_values_from_one_search(monkeypatch):
    game, searches = Lobby(seed=0).start("level1", [PERSON]), []
    values = load_agent("best", players=1).action_values(game.record.start().observe(0, 0))
    search = SearchAgent._search
    monkeypatch.setattr(SearchAgent, "_search", lambda *a: searches.append(a) or search(*a))
    assert screens.hints(game)["estimates"] == {action: values[action] for action in legal(game)}
    screens.hints(Lobby(seed=0).start("level1", [PERSON, PERSON]))
    assert len(searches) == 2


def advisers(game):
    return [adviser.name for adviser in game.advisers]


def test_a_users_td_checkpoint_brings_its_sheet_and_gives_the_hints(tmp_path):
    setup, path = GameSetup(CROWDED, 3), tmp_path / "mine.safetensors"
    write_td_checkpoint(path, setup)
    lobby = Lobby(agents=[str(path)])
    mine = lobby.agents.names(setup)[0]
    assert mine.endswith("mine.safetensors")
    assert (next(iter(lobby.sheets)), lobby.usual_players()) == ("own1", 3)
    assert advisers(lobby.start("own1", [PERSON, mine, mine]))[0] == mine
    assert mine not in advisers(lobby.start("own1", [PERSON]))
    with pytest.raises(InputError, match="unknown seat"):
        lobby.start("level1", [PERSON, mine, mine])


@pytest.mark.parametrize(
    ("sheet", "players", "strongest"),
    [
        ("mini", 1, "optimal"),
        ("mini@3", 1, "optimal"),
        ("mini", 2, "best-v1"),
        ("level1", 1, "best-v1"),
        ("level1@3", 2, "general-v0"),
        ("own1", 2, "greedy-v0"),
        ("own2", 1, "general-v0"),  # The solver would take minutes on this sheet.
    ],
)
def test_the_strongest_quick_agent_is_the_default_opponent_and_adviser(sheet, players, strongest):
    lobby = Lobby([DATA / "stars-only.yaml", ROOT / "examples" / "four.yaml"])
    assert lobby.agents.names(lobby.setup(sheet, players))[0] == strongest
    assert advisers(lobby.start(sheet, [PERSON] * players))[0] == strongest


def test_files_with_the_names_of_our_agents_and_sheets_replace_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = Lobby(seed=0).start("mini@3", ["general", "greedy"]).record
    for name in ("general-v0", "general", "greedy-v0", "greedy", "optimal", "random", PERSON):
        write_td_checkpoint(tmp_path / name / "best.safetensors", expected.setup)
    (tmp_path / "mini").write_text("name: not a sheet")
    agent_list._our_agent.cache_clear()
    assert Lobby(seed=0).start("mini@3", ["general", "greedy"]).record == expected
    assert Lobby([CROWDED]).start("own1", [PERSON, "random"]).advisers
    lobby = Lobby(agents=["./general-v0", PERSON])
    assert lobby.agents.names(expected.setup)[:3] == ["./general-v0", "./person", "general-v0"]
    assert lobby.resume(expected.cut(0)).agents[0].any_sheet
    with pytest.raises(InputError, match=r"write \./general-v0"):
        Lobby(agents=["general-v0"])


def test_a_checkpoint_is_known_by_its_fingerprint_or_else_by_its_moves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    setup = GameSetup("mini", 2)
    for name in ("mine", "moved"):
        write_td_checkpoint(tmp_path / name, setup)
    game = Lobby(agents=["mine"], seed=0).start("mini", [PERSON, "mine"])
    record = play_until(game, lambda state: state["round"] == 4).record
    bare = replace(record, fingerprints={})

    def vacant(name):
        return [Lobby(agents=[name]).resume(each).vacant for each in (record, bare)]

    assert (vacant("mine"), vacant("moved")) == ([[], []], [[], [1]])
    write_td_checkpoint(tmp_path / "mine", setup, seed=1)
    assert vacant("mine") == [[1], [1]]


def test_a_person_who_takes_a_seat_over_cannot_undo_the_agents_moves():
    lobby = Lobby(seed=0)
    record = play_until(lobby.start("mini", [PERSON]), lambda state: state["round"] == 2).record
    game = lobby.resume(replace(record, names=("gone",)))
    lobby.reseat(game, [PERSON])
    game.move(legal(game)[0])
    game.undo()
    assert game.undo_step() is None
    assert {move["who"] for move in screens.review(game)["moves"]} == {"gone"}
    assert parse_record(record_text(game.saved()).encode()) == game.record


@pytest.mark.parametrize(
    ("name", "others", "shown"),
    [
        ("/home/runs/mine/best.safetensors", [], "mine"),
        (r"C:\runs\mine\latest.safetensors", [], "mine/latest"),
        ("runs/mine.safetensors@32", [], "mine@32"),
        ("a/td/seed-0/", ["b/ppo/seed-0"], "td/seed-0"),
        ("runs/greedy-v0", [], "runs/greedy-v0"),
        ("greedy-v0", ["runs/greedy-v0"], "greedy-v0"),
    ],
)
def test_a_path_is_shown_by_its_shortest_distinct_end(name, others, shown):
    assert short_name(name, others) == shown


def test_a_review_faults_a_random_player_and_not_the_adviser():
    game = Lobby(seed=0).start("level1", ["best", "random"])
    verdicts, seats = game.advisers[0].review(game.record), game.record.replay.states["seat"]
    faulted = [verdict for verdict in verdicts if verdict.played != verdict.better]
    assert {seats[verdict.step] for verdict in faulted} == {1}
    assert all(verdict.better in game.record.legal(verdict.step) for verdict in faulted)
    assert all(verdict.at_best > verdict.as_played for verdict in faulted)


def test_a_record_names_no_agent_that_is_not_on_offer():
    lobby = Lobby(seed=0)
    record = lobby.start("mini", [PERSON] * 3).record
    game = lobby.resume(replace(record, names=("this:s", "greedy-v0", str(CROWDED))))
    assert game.people == game.vacant == [0, 2]
    with pytest.raises(InputError, match="unknown seat"):
        lobby.reseat(game, [PERSON, "this:s"])
    lobby.reseat(game, ["random", PERSON])
    assert (game.record.names, game.vacant) == (("random", "greedy-v0", PERSON), [])
    assert game.record.state["seat"] == 2


def test_the_commentary_tells_every_draft_and_every_point():
    game = Lobby([CROWDED], seed=0).start("own1", ["greedy"] * 3)
    record = game.record
    told = list(events(record, len(record.actions), rounds=100))
    assert [sum(e.points for e in told if e.seat == seat) for seat in range(3)] == record.scores
    drafts = (record.replay.states["phase"] == DRAFT).sum()
    assert sum(event.text.startswith("put ") for event in told) == drafts
    goals = sum(int(bits).bit_count() for bits in record.state["goals"])
    assert sum(event.text.count("completed the") for event in told) == goals


@pytest.mark.parametrize(("sheet", "agent"), [("level1", "best"), ("level1@17", "general")])
def test_no_move_is_faulted_for_dragging_a_won_game_out(sheet, agent):
    game = Lobby(seed=0).start(sheet, [agent, "random"])
    adviser, views = game.advisers[0].agent, game.record.replay.views[:-1]
    patient = value_agent("patient", adviser.setup, adviser.weights, takes_safe_wins=False)
    patient = TwoRoundAgent(patient) if agent == "best" else patient
    shown, own, plain = (
        np.nanmax(values, axis=1, keepdims=True) - values
        for values in (
            game.advisers[0].assess(views).values,
            *(a.values(views) for a in (adviser, patient)),
        )
    )
    assert np.nanmax(own - plain) > SAFE_WIN_GAP / 2
    assert np.nanmax(shown - plain) < 1e-6


@pytest.mark.parametrize(("sheet", "players"), [("level1", 2), ("mini", 4)])
def test_seats_win_as_often_as_the_hints_say(sheet, players):
    adviser = advice.Adviser("best", load_agent("best", sheet, players))
    games, said = Games(adviser.agent.setup, np.arange(400)), []
    while len(rows := games.running()):
        views = games.views(rows)
        found = adviser.assess(views)
        said.append((rows, views["seat"], advice._chance(np.nanmax(found.values, axis=1))))
        games.play(rows, found.best)
    rows, seats, chances = map(np.concatenate, zip(*said, strict=True))
    won = 100 * win_shares(games.states["scores"][:, :players])[rows, seats]
    assert 0 <= chances.min() <= chances.max() <= 100
    for fifth in range(5):
        these = chances // 20 == fifth
        assert won[these].mean() == pytest.approx(chances[these].mean(), abs=6)


def test_no_two_moves_read_alike():
    record = Lobby(seed=0).start("level1", ["random"] * 4).record
    for step, view in enumerate(record.replay.views):
        moves = record.legal(step)
        assert len({wording.move_text(record.setup, view, move) for move in moves}) == len(moves)


@pytest.mark.parametrize("seats", [[PERSON], ["greedy", PERSON], [PERSON, "greedy"]])
def test_a_game_saved_at_any_move_opens_at_that_move(seats):
    lobby = Lobby(seed=0)
    game, phases = lobby.start("level1", seats), set()
    while game.record.state["round"] < 8:
        opened = lobby.resume(parse_record(record_text(game.saved()).encode()))
        assert opened.record == game.record
        phases.add(int(game.record.state["phase"]))
        game.move(legal(game)[0])
    assert EXTRA in phases


def test_a_generated_sheet_may_be_named_at_start_up_or_later():
    lobby = Lobby(["level2@5"])
    assert lobby.setup("own1", 2) == lobby.setup("level2@5", 2) == GameSetup("level2@5", 2)
    for refused in (lambda: Lobby(["level2@0-9"]), lambda: lobby.setup("level2@0-9", 2)):
        with pytest.raises(InputError, match="is a pool"):
            refused()


def test_only_the_latest_opened_sheets_stay_on_offer():
    lobby = Lobby()
    shipped = [*lobby.sheets]
    keys = [
        lobby.add_sheet(load_sheet(f"mini@{n}"), f"{n}.yaml") for n in range(MAX_OPENED_SHEETS + 2)
    ]
    assert lobby.add_sheet(load_sheet("mini"), "mini.yaml") == "mini"
    assert [*lobby.sheets] == shipped + keys[2:]


def test_a_checkpoint_trained_on_a_pool_plays_every_sheet(command):
    small = "steps=100 settings.games=4 settings.layers=[8] checks.count=1 checks.games=4 threads=1"
    assert command(f"train ppo-plain env.sheet=mini@0-3 {small} --out mine")[0] == 0
    lobby = Lobby(agents=["mine"], seed=0)
    for sheet in ("own1", "mini@99", "level2"):
        game = lobby.start(sheet, ["mine", "random"])
        assert (game.over, game.record.names[0]) == (True, "mine")
