import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.evaluation import evaluate
from echt_spitze.evaluation.match import play_games
from echt_spitze.game.state import EXTRA, MARK
from echt_spitze.training.config.resolving import load_config
from echt_spitze.training.runs.first_files import config_and_copies
from echt_spitze.training.runs.loop import Run
from helpers import assert_plays_fair


def test_best_is_version_1_and_td_starts_from_its_weights():
    assert load_agent("best").name == "best-v1"
    resolved = load_config("td", {"init": "best", "env.sheet": "mini"})
    assert "init: best-v1" in config_and_copies(resolved)["config.yaml"]
    started = Run(resolved).algorithm.agent().weights.arrays["rows"]
    assert (started == load_agent("best-v0", "mini").weights.arrays["rows"]).all()


def test_it_gives_away_less_than_best_v0_where_perfect_play_is_known():
    old, new = (
        evaluate(name, sheet="mini", players=1, games=8000, regret=True).perfect_play.given_away
        for name in ("best-v0", "best-v1")
    )
    assert new.high < old.low


def test_it_beats_best_v0_with_rivals():
    assert evaluate("best-v1", "best-v0", players=3, games=900).win_rate.low > 1 / 3


def test_no_move_depends_on_future_dice_or_rivals_unsettled_marks():
    assert_plays_fair(load_agent("best-v1", "level2", 3))


@pytest.mark.parametrize("players", [1, 2, 4])
def test_it_plays_its_highest_value_whatever_else_is_in_the_batch(players):
    agent, seen = load_agent("best-v1", "mini", players), []
    play_games([agent], np.zeros((6, players), int), np.arange(6), [seen.append])
    states = np.concatenate([moves.before for moves in seen])
    public = ~np.isin(states["phase"], [MARK, EXTRA]) | (players == 1)  # States without secrets.
    views, played = states[public], np.concatenate([moves.actions for moves in seen])[public]
    values = agent.values(views[::-1].copy())[::-1]
    assert values[np.arange(len(views)), played] == pytest.approx(np.nanmax(values, axis=1))
