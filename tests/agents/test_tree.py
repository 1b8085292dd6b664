import hashlib
from functools import partial

import numpy as np
import pytest

from echt_spitze.agents import load_agent
from echt_spitze.agents.tree import search as searching
from echt_spitze.agents.tree.agent import TreeAgent
from echt_spitze.agents.tree.nodes import CHANCE, SECRET, Options, capacity, new_trees
from echt_spitze.agents.tree.playouts import playouts
from echt_spitze.agents.tree.search import grow, search_tree
from echt_spitze.agents.tree.selection import halving_schedule
from echt_spitze.envs import sheet_dict
from echt_spitze.evaluation import evaluate
from echt_spitze.game.actions import random_actions
from echt_spitze.game.games import Games
from echt_spitze.game.observations.encoding import observe
from echt_spitze.game.scoring import MARGIN, SCORE
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.state import KEEP, MARK, REROLL, ROLL_AGAIN
from helpers import assert_plays_fair


def random_views(setup, games=4):
    played, keys, views = Games(setup, np.arange(games)), np.arange(games), []
    while len(rows := played.running()):
        views.append(played.views(rows))
        played.play(rows, random_actions(setup, views[-1], keys))
    return np.concatenate(views)


def constant(value):
    return lambda setup, views: (
        np.zeros((len(views), 88)),
        np.full((len(views), setup.players), value),
    )


def exact_values(optimal):
    """Return an evaluator with uniform priors and the points that perfect play will add."""

    def evaluator(_, views):
        to_come = np.nanmax(optimal.values(views), axis=1) - views["scores"][:, 0]
        return np.zeros((len(views), 88)), to_come[:, None]

    return evaluator


def test_sequential_halving_gives_each_phase_an_equal_budget():
    assert halving_schedule(4, 16)[4].tolist() == [0] * 4 + [1] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]
    assert halving_schedule(4, 3)[1].tolist() == [0, 1, 2]


def test_with_exact_values_at_its_leaves_the_search_is_nearly_perfect():
    optimal = load_agent("optimal", "mini")
    options = Options(512, 60, 0.05, SCORE)
    agent = TreeAgent("exact", optimal.setup, exact_values(optimal), options, 0)
    assert evaluate(agent, games=16).perfect_play.share_of_optimum.mean > 0.98


def test_a_chance_node_averages_over_the_dice():
    """In the last round, a re-roll's exact value is known, and far below that of the best throw."""
    optimal = load_agent("optimal", sheet_dict("mini") | {"solo_rounds": 1})
    views = random_views(optimal.setup, 12)
    views = views[views["phase"] == REROLL]
    tree = new_trees(views, capacity(2000, 1))
    grow(optimal.setup, tree, exact_values(optimal), Options(2000, 2, 1.0, SCORE), 0)
    rerolls = [next(node for node in nodes if node["kind"] == CHANCE) for nodes in tree.nodes]
    wanted = optimal.values(views)[:, ROLL_AGAIN]
    assert [node["value"][0] for node in rerolls] == pytest.approx(wanted, abs=0.1)
    assert np.ptp(optimal.values(views)[:, KEEP]) >= 1


def test_inside_the_tree_no_rival_sees_a_secret_mark():
    setup, shown = GameSetup("level1", 4), []

    def recording(setup, views):
        shown.append(views.copy())
        return playouts(MARGIN, setup, views)

    views = random_views(setup, 1)
    views = views[views["phase"] == MARK][:20]
    tree = new_trees(views, capacity(64, 4))
    grow(setup, tree, recording, Options(64, 16, 1.0, MARGIN), 0)
    shown = np.concatenate(shown)
    assert not shown["fresh"][np.arange(4) != shown["seat"][:, None]].any()
    assert (tree.roots["size"] <= tree.nodes.shape[1]).all()
    secrets = 0
    for nodes, states, size in zip(tree.nodes, tree.states, tree.roots["size"], strict=True):
        seen, priors = observe(setup, states[:size])[0], {}
        for node, state, observation in zip(nodes[:size], states[:size], seen, strict=True):
            if node["mover"] >= 0 and np.delete(state["fresh"], node["mover"]).any():
                secrets += 1
                own = node["priors"][: node["edges"]].tolist()
                assert node["kind"] == SECRET  # So no value below it steers its choice.
                assert priors.setdefault(observation.tobytes(), own) == own
    assert secrets > 100


@pytest.mark.parametrize("gamma", [1.0, 0.5])
def test_a_return_is_discounted_only_at_its_own_seats_decisions(gamma):
    setup = GameSetup("mini", 3)
    first_draft = random_views(setup, 1)[:1]
    tree = new_trees(first_draft, capacity(2, 3))
    grow(setup, tree, constant(8.0), Options(2, 1, 0.0, MARGIN, gamma), 0)
    second_draft = tree.nodes[0, 1]
    tried = 1 / second_draft["edges"]  # That edge leads to a decision of seat 2.
    assert second_draft["value"][:3] == pytest.approx([8, 8, 8 - 8 * (1 - gamma) * tried])


def test_with_gumbel_noise_and_equal_values_the_action_is_drawn_from_the_prior():
    setup = GameSetup("mini", 1)
    views = random_views(setup, 1)[:1].repeat(3000)
    logits, mask = np.random.default_rng(0).normal(size=88), observe(setup, views)[1][0]

    def evaluator(_, leaves):
        return np.tile(logits, (len(leaves), 1)), np.zeros((len(leaves), 1))

    result = search_tree(
        setup, views, evaluator, Options(2, 2, 1.0, SCORE), 0, np.random.default_rng(1)
    )
    prior = np.exp(logits) * mask / (np.exp(logits) @ mask)
    assert result.policies[0] == pytest.approx(prior, abs=1e-6)
    assert np.bincount(result.actions, minlength=88) / 3000 == pytest.approx(prior, abs=0.03)


def test_a_games_search_does_not_depend_on_the_others_in_its_batch(monkeypatch):
    setup, options = GameSetup("mini@0-3", 2), Options(24, 8, 0.05, MARGIN)
    views, evaluator = random_views(setup), partial(playouts, MARGIN)
    together = search_tree(setup, views, evaluator, options, 5)
    assert observe(setup, views)[1][np.arange(len(views)), together.actions].all()
    monkeypatch.setattr(searching, "MAX_NODES", 7 * capacity(24, 2))
    apart = search_tree(setup, views[::-1], evaluator, options, 5)
    np.testing.assert_equal([array[::-1] for array in apart], list(together))


@pytest.mark.parametrize(
    "sheet, players, digest",
    [("level1", 2, "e629e8a2"), ("level3@0-3", 4, "6af87f94"), ("mini", 1, "19d1ba28")],
)
def test_the_search_chooses_as_it_did_for_the_published_runs(sheet, players, digest):
    setup, options = GameSetup(sheet, players), Options(32, 16, 0.04, MARGIN, 0.97)
    evaluator, noise = partial(playouts, MARGIN), np.random.default_rng(0)
    actions = search_tree(setup, random_views(setup, 2), evaluator, options, 0, noise).actions
    assert hashlib.sha256(actions.tobytes()).hexdigest()[:8] == digest


def test_a_node_fills_whole_cache_lines():
    nodes = new_trees(random_views(GameSetup("mini", 1), 1), 3).nodes
    assert nodes.ctypes.data % 64 == nodes.itemsize % 64 == 0


def test_values_that_are_not_numbers_still_give_a_legal_action():
    setup = GameSetup("mini", 2)
    views = random_views(setup, 1)
    result = search_tree(setup, views, constant(np.nan), Options(16, 16, 1.0, MARGIN), 0)
    assert observe(setup, views)[1][np.arange(len(views)), result.actions].all()


@pytest.mark.parametrize("sheet, players", [("mini", 1), ("mini@0-3", 3)])
def test_mcts_beats_random_play_and_repeats_with_its_seed(sheet, players):
    options = {"sheet": sheet, "players": players, "games": 12}
    first, again = (evaluate("mcts@64", **options, threads=threads) for threads in (1, 2))
    assert first.score == again.score
    assert first.score.low > evaluate("random", **options).score.high + 5


def test_mcts_sees_no_dice_to_come_and_no_secret_marks():
    assert_plays_fair(load_agent("mcts", "mini", 3, seed=0))
