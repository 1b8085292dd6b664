import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.envs import GameBatch, InputError
from echt_spitze.evaluation import evaluate
from echt_spitze.game.sheets.loading import load_sheet
from helpers import EVERY_SETTING, ROOT, legal, positions, read_record


@pytest.mark.parametrize("sheet, players", EVERY_SETTING)
def test_best_beats_greedy_everywhere(sheet, players):
    best = evaluate("best-v0", sheet=sheet, players=players, games=240)
    assert best.agent == "best-v0"
    if players == 1:
        assert best.score.low > evaluate("greedy", sheet=sheet, players=1, games=240).score.high
    else:
        assert best.win_rate.low > 1.2 / players


@pytest.mark.parametrize("sheet", ["level1", "level2", "level3"])
def test_ppo_beats_greedy(sheet):
    assert evaluate("ppo", sheet=sheet, games=300).win_rate.low > 0.7


def test_best_is_nearly_perfect_on_mini():
    assert evaluate("best-v0", sheet="mini", players=1).perfect_play.share_of_optimum.low > 0.998


def test_best_ends_a_game_that_it_has_won(tmp_path):
    evaluate("best", "random", games=40, record=tmp_path)
    rounds = [len(read_record(path).rolls) for path in tmp_path.iterdir()]
    assert np.mean(rounds) < 27  # the limit is 40, and each round would add to its margin


def test_each_comes_with_its_config_and_together_they_are_small():
    weights = list((ROOT / "agents/weights").glob("*.safetensors"))
    assert {w.stem for w in weights} == {c.stem for c in (ROOT / "configs/weights").iterdir()}
    assert sum(w.stat().st_size for w in weights) < 25e6


def test_where_none_is_shipped_the_error_says_how_to_train_one():
    with pytest.raises(InputError, match=r"echt-spitze train ppo env\.sheet=mini env\.players=3"):
        load_agent("ppo", "mini", 3)
    with pytest.raises(InputError, match=r"echt-spitze train td env\.sheet=SHEET_FILE"):
        load_agent("best", load_sheet("mini").model_copy(update={"star": 4}), 2)


@pytest.mark.parametrize("name", ["greedy", "best", "ppo"])
def test_a_batch_gets_the_same_actions_in_any_form(name):
    agent, games = load_agent(name), GameBatch(16)
    now = games.reset(seed=0)
    for _ in range(23):
        now = games.step(games.sample())
    singles = [{"observation": row} for row in now.observation]
    actions = [agent.act(single) for single in singles]
    for form in (now, now._asdict(), now.observation, now.observation.astype("f"), singles):
        assert agent.act_batch(form).tolist() == actions


@pytest.mark.parametrize("name", ["random", "ppo"])
def test_sampling_is_legal_varied_and_repeats_under_a_seed(name):
    def draws(seed):
        agent = load_agent(name, seed=seed, sample=True)
        return [(agent.act(env.last()[0]), legal(env)) for env in positions()]

    assert draws(1) == draws(1) != draws(2)
    assert all(action in allowed for action, allowed in draws(1))


def test_an_agent_refuses_an_observation_that_it_cannot_act_on():
    env, agent = next(positions()), load_agent("greedy")
    with pytest.raises(InputError, match="not this observer's turn"):
        agent.act(env.observe("player_1"))
    with pytest.raises(InputError, match="is not from"):
        load_agent("greedy", "level2").act(env.last()[0])
    with pytest.raises(InputError, match="an observation is an array of"):
        agent.act(np.zeros(3))
