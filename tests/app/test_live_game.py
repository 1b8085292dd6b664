"""Games between people and agents: what they may see, undo, hints, review and commentary."""

from dataclasses import replace

import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.agents.checkpoint import Checkpoint, write_checkpoint
from echt_spitze.agents.search.agent import TwoRoundAgent, value_agent
from echt_spitze.app.web import advice, screens, wording
from echt_spitze.app.web.lobby import MAX_OPENED_SHEETS, Lobby
from echt_spitze.display.commentary import events
from echt_spitze.envs import InputError
from echt_spitze.evaluation.match import win_shares
from echt_spitze.game.games import Games
from echt_spitze.game.records import PERSON, parse_record, record_text
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet
from echt_spitze.game.state import DRAFT, EXTRA, MARK, PASS, REROLL, ROLL_AGAIN
from echt_spitze.networks.value.objective import SAFE_WIN_GAP
from echt_spitze.networks.value.patterns import pattern_tables
from echt_spitze.networks.value.stages import STAGES
from echt_spitze.networks.weights import Weights
from helpers import DATA

CROWDED = DATA / "crowded.yaml"


def legal(game):
    return game.record.legal(len(game.record.actions))


def play_until(game, reached):
    while not reached(game.record.state):
        game.move(legal(game)[0])
    return game


def second_person_marking():
    """Two people; the first has just made a mark and an extra mark, which the second can't see."""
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


def test_hints_are_bests_values_of_the_legal_moves():
    game = Lobby(seed=0).start("level1", [PERSON, "best"])
    values = load_agent("best").action_values(game.record.start().observe(0, 0))
    assert advice.hints(game.adviser, game.record) == {a: values[a] for a in legal(game)}


def test_a_users_td_checkpoint_brings_its_sheet_and_gives_the_hints(tmp_path):
    setup, path = GameSetup(CROWDED, 3), tmp_path / "mine.safetensors"
    features = pattern_tables(setup)["size"][0]
    shapes = {"rows": (features, 4), "lead": 4, "head": (2, 5), "stage_heads": (STAGES, 2, 5)}
    arrays = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    write_checkpoint(path, Checkpoint(setup, "td", 0, Weights("values", {"width": 4}, arrays)))
    lobby = Lobby(agents=[str(path)])
    mine = lobby.agent_names(setup)[0]
    assert mine.endswith("mine.safetensors")
    assert (next(iter(lobby.sheets)), lobby.usual_players()) == ("own1", 3)
    assert lobby.start("own1", [PERSON, mine, mine]).adviser.name == str(path)
    assert lobby.start("own1", [PERSON]).adviser.name == "general-v0"
    with pytest.raises(InputError, match="unknown seat"):
        lobby.start("level1", [PERSON, mine, mine])


def test_a_review_faults_a_random_player_and_not_the_adviser():
    game = Lobby(seed=0).start("level1", ["best", "random"])
    verdicts, seats = advice.review(game.adviser, game.record), game.record.replay.states["seat"]
    faulted = [verdict for verdict in verdicts if verdict.cost > 0]
    assert {seats[verdict.step] for verdict in faulted} == {1}
    assert all(v.played != v.better in game.record.legal(v.step) for v in faulted)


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
    adviser, views = game.adviser, game.record.replay.views[:-1]
    patient = value_agent("patient", adviser.setup, adviser.weights, takes_safe_wins=False)
    patient = TwoRoundAgent(patient) if agent == "best" else patient
    shown, own, plain = (
        np.nanmax(values, axis=1, keepdims=True) - values
        for values in (
            advice.assess(adviser, views).values,
            *(a.values(views) for a in (adviser, patient)),
        )
    )
    assert np.nanmax(own - plain) > SAFE_WIN_GAP / 2
    assert np.nanmax(shown - plain) < 1e-6


@pytest.mark.parametrize(("sheet", "players"), [("level1", 2), ("mini", 4)])
def test_seats_win_as_often_as_the_hints_say(sheet, players):
    adviser = load_agent("best-v0", sheet, players)  # the values of `best-v1`, without its time
    games, said = Games(adviser.setup, np.arange(400)), []
    while len(rows := games.running()):
        views = games.views(rows)
        found = advice.assess(adviser, views)
        said.append((rows, views["seat"], np.nanmax(found.estimates, axis=1)))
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
    assert lobby.sheet("own1") == lobby.sheet("level2@5") == load_sheet("level2@5")
    for refused in (lambda: Lobby(["level2@0-9"]), lambda: lobby.sheet("level2@0-9")):
        with pytest.raises(InputError, match="is a pool"):
            refused()


def test_only_the_latest_opened_sheets_stay_on_offer():
    lobby = Lobby()
    shipped = [*lobby.sheets]
    keys = [lobby.add_sheet(load_sheet(f"mini@{n}")) for n in range(MAX_OPENED_SHEETS + 2)]
    assert lobby.add_sheet(load_sheet("mini")) == "mini"
    assert [*lobby.sheets] == shipped + keys[2:]


def test_a_checkpoint_trained_on_a_pool_plays_every_sheet(command):
    small = "steps=100 settings.games=4 settings.layers=[8] checks.count=1 checks.games=4 threads=1"
    assert command(f"train ppo-plain env.sheet=mini@0-3 {small} --out general")[0] == 0
    lobby = Lobby(agents=["general"], seed=0)  # the folder wins over our agent of that name
    for sheet in ("own1", "mini@99", "level2"):
        game = lobby.start(sheet, ["general", "random"])
        assert (game.over, game.record.names[0]) == (True, "general")
