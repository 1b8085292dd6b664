import json

import numpy as np
import pytest

from echt_spitze.agents import load_agent, solve
from echt_spitze.envs import InputError, sheet_dict
from echt_spitze.evaluation import evaluate, tournament
from echt_spitze.evaluation.by_sheet import play_by_sheet
from echt_spitze.evaluation.stats.aggregates import (
    interquartile_mean,
    mean_gap,
    mean_over_seeds,
    performance_profile,
)
from echt_spitze.game.deals import Stream
from helpers import csv_rows, read_record

SHORT = [sheet_dict(f"mini@{n}") | {"solo_rounds": 3} for n in range(3)]


class Passes:
    """An agent that always passes, which is illegal in every draft and at every re-roll."""

    def act(self, observation):
        return 87


def test_rows_and_records_name_each_games_sheet(tmp_path):
    files = {"csv": tmp_path / "games.csv", "record": tmp_path / "records"}
    evaluate("greedy", "random", sheet="level2@0-5", games=20, **files)
    rows, records = csv_rows(files["csv"]), map(read_record, sorted(files["record"].iterdir()))
    assert [row["sheet"] for row in rows] == [record.setup.sheet.name for record in records]
    assert 1 < len({row["sheet"] for row in rows}) <= 6
    alone = tmp_path / "alone.csv"
    evaluate("greedy", "greedy", sheet="level2@0-5", games=20, csv=alone)
    assert [row["sheet"] for row in csv_rows(alone)] == [row["sheet"] for row in rows]


def test_the_optimum_is_the_mean_over_the_games_sheets(tmp_path):
    result = evaluate("optimal", sheet=SHORT, games=50, csv=tmp_path / "games.csv", regret=True)
    optima = {sheet["name"]: solve(sheet) for sheet in SHORT}
    mean = np.mean([optima[row["sheet"]] for row in csv_rows(tmp_path / "games.csv")])
    assert result.optimum == result.perfect_play.optimum == pytest.approx(mean)
    assert result.perfect_play.given_away.mean == 0


def test_the_command_gives_the_optimum_only_where_it_is_known(command):
    def found(sheet):
        return json.loads(command(f"eval greedy --players 1 --games 9 --json --sheet {sheet}")[1])

    assert 15 < found("mini@test")["optimum"] < 50
    assert "optimum" not in found("mini@0-100") | found("level1@0-1")
    assert "cannot solve" in command("eval greedy --players 1 --sheet level1@0-1 --regret")[2]


def test_every_sheet_gets_its_own_mean():
    means, overall = play_by_sheet([load_agent("optimal", SHORT)], 1500, Stream.BENCHMARK)
    assert means["score"] == pytest.approx([solve(sheet) for sheet in SHORT], abs=0.6)
    assert overall["score"].mean == pytest.approx(means["score"].mean())


def test_intervals_over_seeds_and_sheets_hold_the_true_mean():
    """Sheets differ far more than seeds here, so an interval over the seeds alone would fail."""
    rng, held = np.random.default_rng(0), []

    def runs():
        return rng.normal(0, 0.02, (5, 1)) + rng.normal(0, 1, 30) + rng.normal(0, 0.1, (5, 30))

    for _ in range(300):
        found = mean_over_seeds(runs()), mean_gap(runs(), runs()), mean_over_seeds(runs().mean(1))
        held.append([low <= 0 <= high for _, low, high in found])
    mean, gap, seeds_alone = np.mean(held, axis=0)
    assert 0.92 < min(mean, gap) <= max(mean, gap) < 0.99
    assert seeds_alone < 0.5
    _, low, high = interquartile_mean([runs()])
    assert high - low > 0.6


def test_a_profile_weighs_tasks_equally():
    shares = performance_profile([np.array([0.2, 0.8]), np.array([0.6])], np.array([0, 0.5, 0.7]))
    assert shares.tolist() == [[1, 0.75, 0.25]]


def test_illegal_moves_can_be_replaced_and_counted():
    with pytest.raises(InputError, match="legal actions are"):
        evaluate(Passes(), sheet="mini", players=1, games=10)
    result = evaluate(Passes(), sheet="mini", players=1, games=10, illegal="replace")
    assert result.illegal.replaced == 10 * 7 * 2
    assert result.illegal.share == result.illegal.replaced / result.illegal.moves < 1
    assert result.score.mean == 0
    with pytest.raises(InputError, match="replace"):
        evaluate("greedy", illegal="replase")


def test_a_solo_tournament_gives_paired_differences():
    result = tournament(["greedy", "optimal", "optimal"], sheet=SHORT, games=200)
    scores, pairs = result.scores, {(p.agent, p.opponent): p.margin for p in result.pairs}
    assert scores["greedy-v0 (1)"] == evaluate("greedy", sheet=SHORT, players=1, games=200).score
    difference = scores["optimal (2)"].mean - scores["greedy-v0 (1)"].mean
    assert pairs["optimal (2)", "greedy-v0 (1)"].mean == pytest.approx(difference)
    assert pairs["optimal (2)", "optimal (3)"] == (0, 0, 0)
