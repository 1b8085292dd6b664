"""An agent given as an object is evaluated as one given by its name is."""

import pytest

from echt_spitze.agents import load_agent
from echt_spitze.evaluation import evaluate


def test_the_seed_reaches_each_seat():
    agent, options = load_agent("random", "mini"), {"sheet": "mini", "games": 40, "seed": 1}
    assert evaluate(agent, agent, **options) == evaluate("random", "random", **options)


def test_sample_reaches_a_policy_and_leaves_the_object_as_it_was():
    agent = load_agent("ppo")
    named = [evaluate("ppo", games=20, sample=sample).score for sample in (True, False)]
    assert [evaluate(agent, games=20, sample=sample).score for sample in (True, False)] == named
    assert named[0] != named[1]


def test_sample_without_a_policy_is_reported():
    with pytest.warns(UserWarning, match="sample changes nothing"):
        evaluate("greedy", sheet="mini", games=2, sample=True)


@pytest.mark.parametrize("opponent", ["greedy", "random"])
def test_a_networks_large_batches_change_no_result(opponent, monkeypatch):
    large = evaluate("ppo-v0", opponent, games=300)
    monkeypatch.setattr("echt_spitze.evaluation.match.LARGE_SHARD", 256)
    assert evaluate("ppo-v0", opponent, games=300) == large


def test_threads_change_no_result():
    one, two = (evaluate("greedy", sheet="mini", games=600, threads=n) for n in (1, 2))
    assert one == two
