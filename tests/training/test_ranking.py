"""A rank is fair, and every place that shows a row says what else the entry had."""

import html

import pytest

from echt_spitze.evaluation import Estimate
from echt_spitze.training.experiments.report.figures import draw_figures
from echt_spitze.training.experiments.report.latex import latex_tables, latex_text
from echt_spitze.training.experiments.report.page import write_report
from echt_spitze.training.experiments.report.ranking import ranking_table
from echt_spitze.training.experiments.report.results import Results
from echt_spitze.training.experiments.report.tables import all_tables
from echt_spitze.training.experiments.scoring.outcomes import Entry, EntryOutcomes, Outcome
from echt_spitze.training.experiments.scoring.protocol import Protocol, ScoredTask

SEEDS = [100, 101, 102, 103, 104]
SOLO = {"players": 1, "metric": "score", "top": "optimal", "tops": {"train": "optimal"}}
TASKS = [ScoredTask(sheet=name, opponents=[], **SOLO) for name in ("easy", "hard")]
FAILED = Outcome(status="failed", error="out of memory")


def outcome(score, **more):
    facts = {"steps": 1000, "seconds": 10, "looks_ahead": False, "game_network": False}
    facts |= {"optimiser": "adam", "weights": 12345, "curve": [(0, 0, 0), (1000, 10, score)]}
    return Outcome(figures={"score": Estimate(score, None, None)}, **facts | more)


def entry(label, scores=(0.9, 0.1), changed=None, stated=None, **more):
    runs = {(task, seed): outcome(scores[task], **more) for seed in SEEDS for task in (0, 1)}
    about = {"algorithm": "ppo", "looks_ahead": None, "game_network": None, "code": {}, "files": {}}
    return EntryOutcomes(Entry(label=label, **about | (stated or {})), runs | (changed or {}))


def results(*rows, **budget):
    ends = {
        (t, name): outcome(end) for t in (0, 1) for end, name in enumerate(("random", "optimal"))
    }
    protocol = Protocol(**{"steps": 1000} | budget, games=10, seeds=SEEDS, tasks=TASKS)
    return Results(protocol, ends, rows)


def standings(found):
    return [(found.label(each), found.ranks[each]) for each in found.ranking]


@pytest.mark.parametrize("gap, note", [(FAILED, "runs failed"), (None, "runs not done")])
def test_missing_runs_cost_the_rank_and_do_not_change_the_weight_of_a_task(gap, note):
    fragile = entry("fragile", changed={(1, seed): gap for seed in SEEDS[1:]})
    found = results(fragile, entry("steady", (0.9, 0.05)))
    assert standings(found) == [("steady", "1"), ("fragile", "none")]
    assert found.iqm[0].mean == pytest.approx(0.5)
    assert found.notes_text(0) == f"4 of 10 {note}; overall score from 1 of 5 seeds"


@pytest.mark.parametrize(
    "taken, budget, is_ranked",
    [
        ({"steps": 1050}, {}, True),
        ({"steps": 1051}, {}, False),
        ({"seconds": 10.5}, {"steps": None, "seconds": 10}, True),
        ({"seconds": 10.6}, {"steps": None, "seconds": 10}, False),
    ],
)
def test_one_run_over_the_limit_costs_the_rank(taken, budget, is_ranked):
    found = results(entry("mine", changed={(0, 104): outcome(0.9, **taken)}), **budget)
    assert all_tables(found)["summary"][0]["ranked"] is is_ranked


def test_the_advice_names_the_settings_to_shrink():
    keys = {"config.settings.games": 512, "config.settings.horizon": 32}
    found = results(entry("wide", steps=2000, settings=keys))
    assert "lower settings.games or settings.horizon" in ranking_table(found, "").text()


def test_an_entry_with_help_takes_no_place_from_the_others():
    helped = entry("helped", (1, 1), stated={"uses": ["teacher"]})
    found = results(entry("weak", (0.2, 0.2)), helped, entry("plain"))
    assert standings(found) == [("helped", "(1)"), ("plain", "1"), ("weak", "2")]


def test_every_table_says_which_rows_had_help_or_know_the_rules():
    found = results(entry("helped", stated={"uses": ["teacher"]}, looks_ahead=True), entry("plain"))
    for table in all_tables(found).values():
        marks = {(row["label"], row["helped"], row["looks_ahead"]) for row in table}
        assert marks == {("helped", True, True), ("plain", False, False)}


def test_an_entry_with_failed_runs_does_not_beat_its_twin():
    by_seed = {(task, seed): outcome(seed / 1000) for seed in SEEDS for task in (0, 1)}
    lost = {(1, seed): FAILED for seed in SEEDS[:3]}
    found = results(entry("fragile", changed=by_seed | lost), entry("twin", changed=by_seed))
    assert found.beats[0, 1].mean == 0.5


def test_the_users_word_and_the_agent_can_each_set_a_mark():
    stated = {"looks_ahead": True, "game_network": False}
    (row,) = all_tables(results(entry("mine", stated=stated, game_network=True)))["summary"]
    assert (row["looks_ahead"], row["game_network"], row["notes"]) == (True, True, "")


def test_every_view_of_a_row_has_its_notes(tmp_path):
    rival = {"config.env.players": 2, "config.opponent": "best-v0", "config.env.reward": "win"}
    rows = {
        "pretrained, init: general-v0": entry("a", settings={"config.init": "general-v0"}),
        "privileged information": entry("b", privileged=True),
        "uses <b>50%</b>, demos": entry("c", stated={"uses": ["<b>50%</b>", "demos"]}),
        "self-reported steps": entry("d", self_counted=True),
        "fixed agent, not trained on the budget": entry("e", stated={"is_fixed": True}),
        "game_network not stated": entry("f", game_network=None),
        "over budget by up to 100%, at 2,000 steps": entry("g", steps=2000),
        "1 of 10 runs failed; overall score from 4 of 5 seeds": entry(
            "h", changed={(0, 100): FAILED}
        ),
        "network knows the layout of sheets": entry(
            "j", settings={"config.settings.network": "cells"}
        ),
        "trains against best-v0; reward: win": entry("i", settings=rival),
    }
    found = results(*rows.values())
    tables, printed = all_tables(found), ranking_table(found, "")
    write_report(tmp_path / "report.html", found, tables, "")
    page = (tmp_path / "report.html").read_text()
    figure = " ".join(html.unescape(draw_figures(found)["iqm.svg"].decode()).split())
    for note, row in rows.items():
        label = row.entry.label
        for name, table in tables.items():
            assert {each["notes"] for each in table if each["label"] == label} == {note}, name
        assert note in next(
            line for line in printed.text().splitlines() if line.startswith(f"{label} ")
        )
        assert html.escape(note) in printed.html()
        assert page.count(html.escape(note)) == 1 + len(TASKS) + len(row.runs)
        assert all(latex_text(note) in table for table in latex_tables(found).values())
        assert note.split()[0] in figure
    for shown in (printed.text(), page, latex_tables(found)["summary"]):
        assert "adam" in shown and "12,345" in shown
