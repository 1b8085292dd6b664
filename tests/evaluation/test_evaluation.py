"""`evaluate` with its options, and `tournament`."""

import json

import numpy as np
import pytest

from echt_spitze.agents import load_agent, solve
from echt_spitze.agents.text import TextAgent
from echt_spitze.envs import InputError
from echt_spitze.evaluation import evaluate, tournament
from echt_spitze.game.sheets.loading import load_sheet
from helpers import csv_rows, read_record

SOLO = {"sheet": "mini", "players": 1}


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.parametrize("players", [2, 3, 4])
def test_against_itself_an_agent_gets_exactly_its_share(players):
    result = evaluate("greedy", "greedy", sheet="mini", players=players, games=50)
    assert result.games == -(-50 // players) * players
    assert result.win_rate.mean == pytest.approx(1 / players)


def test_a_seed_fixes_the_result_whatever_the_threads():
    results = [
        evaluate("best-v0", sheet="mini", games=600, seed=seed, threads=threads)
        for threads, seed in ((1, 0), (3, 0), (3, 1))
    ]
    assert results[0] == results[1]
    assert results[1].margin != results[2].margin


@pytest.mark.parametrize("adjust", [False, True])
def test_a_clean_sweep_of_20_games_has_an_interval(adjust):
    result = evaluate("best-v0", "random", games=20, adjust=adjust)
    assert result.win_rate.mean == pytest.approx(1)
    assert result.win_rate.low < 0.7


def test_the_points_given_away_are_the_gap_to_the_optimum():
    result = evaluate("greedy", **SOLO, games=4000)
    regret = result.perfect_play
    assert result.score.low < regret.optimum - regret.given_away.mean < result.score.high
    assert width(regret.given_away) < width(result.score)
    parts = sum(part.mean for part in regret.by_decision.values())
    assert parts == pytest.approx(regret.given_away.mean)


def test_exact_values_take_all_the_luck_out_of_perfect_play():
    result = evaluate("optimal", **SOLO, games=50, values="optimal")
    assert result.score == pytest.approx([solve("mini")] * 3)


def test_adjusting_saves_games_for_a_strong_agent():
    result = evaluate("best-v0", players=1, games=500, adjust=True)
    figure = result.adjustment.figures["score"]
    assert result.adjustment.values == "best-v0"
    assert figure.plain == evaluate("best-v0", players=1, games=500).score
    assert figure.gain == pytest.approx((width(figure.plain) / width(result.score)) ** 2)
    assert figure.gain > 20


@pytest.mark.parametrize("agent", ["random", "greedy"])
def test_adjusting_is_unbiased_and_harmless_for_any_agent(agent):
    truth = evaluate(agent, **SOLO, games=40_000, seed=99).score.mean
    results = [evaluate(agent, **SOLO, games=250, seed=seed, adjust=True) for seed in range(40)]
    assert sum(r.score.low <= truth <= r.score.high for r in results) >= 34
    assert np.mean([r.adjustment.figures["score"].gain for r in results]) > 0.99


def test_on_a_users_sheet_general_supplies_the_values():
    sheet = load_sheet("mini").model_copy(update={"star": 9})
    assert evaluate("greedy", sheet=sheet, games=4, adjust=True).adjustment.values == "general-v0"
    with pytest.raises(InputError, match="ppo-v0 has no values"):
        evaluate("greedy", games=4, values="ppo")


def test_the_csv_and_the_records_hold_the_games_that_were_counted(tmp_path):
    sheet = load_sheet("mini").model_copy(update={"name": '=1+1, "mini"'})
    files = {"csv": tmp_path / "games.csv", "record": tmp_path / "records"}
    result = evaluate("greedy", "random", sheet=sheet, players=3, games=12, **files)
    rows, records = csv_rows(files["csv"]), map(read_record, sorted(files["record"].iterdir()))
    assert [(int(row["deal"]), int(row["seat"])) for row in rows] == list(np.ndindex(4, 3))
    assert np.mean([float(row["score"]) for row in rows]) == pytest.approx(result.score.mean)
    assert {row["sheet"] for row in rows} == {'\'=1+1, "mini"'}
    for row, record in zip(rows, records, strict=True):
        assert record.scores[record.names.index("greedy-v0")] == int(row["score"])


def test_a_place_that_cannot_take_the_csv_is_refused(tmp_path):
    for path, cause in ((tmp_path, "not a file"), (tmp_path / "no/file", "folder is missing")):
        with pytest.raises(InputError, match=cause):
            evaluate("greedy", csv=path)


@pytest.mark.parametrize("players", [2, 3])
def test_a_tournament_ranks_agents_on_the_deals_of_eval(players):
    options = {"sheet": "mini", "players": players, "games": 300}
    result = tournament(["greedy", "random", "best-v0"], **options)
    assert list(result.ratings) == ["best-v0", "greedy-v0", "random"]
    best, greedy, random = result.ratings.values()
    assert best.mean > greedy.mean > random.high
    assert best.mean + greedy.mean + random.mean == pytest.approx(0, abs=1e-6)
    assert len(result.pairs) == 6
    assert result.pairs[0].win_rate == pytest.approx(evaluate("best-v0", **options).win_rate)
    assert json.loads(json.dumps(result.as_dict()))["ratings"]["random"]["mean"] == random.mean


def test_an_agent_may_enter_twice():
    ratings = tournament([load_agent("greedy", "mini"), "greedy"], games=20).ratings
    assert {name: rating.mean for name, rating in ratings.items()} == {
        "greedy-v0 (1)": 0,
        "greedy-v0 (2)": 0,
    }


def test_a_tournament_needs_two_agents():
    with pytest.raises(InputError, match="2 to 32 agents"):
        tournament(["greedy"])


def test_the_csv_has_each_games_regret_wherever_the_result_has_perfect_play(tmp_path):
    path = tmp_path / "games.csv"
    for options in ({"sheet": "mini"}, {"sheet": "mini@0-200", "regret": True}):
        result = evaluate("greedy", players=1, games=6, csv=path, **options)
        regrets = [float(row["regret"]) for row in csv_rows(path)]
        assert np.mean(regrets) == pytest.approx(result.perfect_play.given_away.mean)
        assert len(set(regrets)) == 6
    assert result.optimum == result.perfect_play.optimum
    evaluate("greedy", sheet="mini@0-1", players=1, games=6, csv=path)
    assert "regret" not in csv_rows(path)[0]


def test_the_csv_replaces_only_a_csv_file(tmp_path):
    (sheet := tmp_path / "mine.yaml").write_text("name: Mine\n")
    with pytest.raises(InputError, match=r"is not a \.csv file"):
        evaluate("random", games=2, csv=sheet)
    assert sheet.read_text() == "name: Mine\n"
    for games in (2, 4):
        evaluate("random", "random", games=games, csv=tmp_path / "games.txt")
        assert len(csv_rows(tmp_path / "games.txt")) == games


def test_the_default_agents_are_the_shipped_ones_whatever_lies_on_the_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("greedy", "greedy-v0", "best-v0", "general-v0"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "best.safetensors").write_bytes(b"damaged")
    for sheet, values in (("mini", "best-v0"), ("mini@1", "general-v0")):
        result = evaluate("random", sheet=sheet, games=2, adjust=True)
        assert (result.opponent, result.adjustment.values) == ("greedy-v0", values)


def test_a_result_says_which_agent_trained_on_the_sheets():
    renamed = load_sheet("mini").model_copy(update={"name": "Unseen"})
    result = evaluate("best-v0", sheet=renamed, games=2)
    assert result.as_dict()["seen_sheets"] == 1
    assert "best-v0 has seen 1 of the sheets" in str(result)
    assert evaluate("general", sheet=["mini@7", "mini@test0", "mini@8"], games=2).seen_sheets == 2
    assert "seen" not in str(evaluate("general", sheet="mini@test", games=2).as_dict())
    assert tournament(["best-v0", "greedy"], sheet="mini", games=2).seen_sheets == {"best-v0": 1}


def test_results_print_briefly_and_keep_names_as_text_in_a_notebook():
    sheet = load_sheet("mini").model_copy(update={"name": "<b>[red]Mine"})
    one = evaluate("greedy", sheet=sheet, players=1, games=10)
    many = tournament(["greedy", "random"], sheet=sheet, games=10)
    for result, figure in ((one, f"{one.score.mean:.2f}"), (many, "greedy-v0")):
        text, html = repr(result), result._repr_html_()
        assert len(text.splitlines()) < 10
        assert "<b>[red]Mine" in text
        assert "&lt;b&gt;[red]Mine" in html
        assert figure in text
        assert figure in html.partition("<table>")[2]


def test_a_text_agents_unreadable_replies_can_be_replaced_in_any_seat():
    mute, options = TextAgent(lambda prompt: "No idea."), {"sheet": "mini", "games": 2}
    with pytest.raises(InputError, match="No idea"):
        tournament([mute, "random"], **options)
    counts = tournament([mute, "random"], illegal="replace", **options).illegal
    assert counts.keys() == {"text"}
    assert counts["text"].replaced == counts["text"].moves == mute.replies - 1
    result = evaluate("random", mute, illegal="replace", **options)
    assert (result.illegal, result.opponent_illegal.share) == (None, 1)
    assert "moves of text (100.0%) were illegal" in str(result)
