"""Compare the round search with a plain recursion over the game's own moves."""

import itertools
from collections import defaultdict

import numpy as np
import pytest
import torch

from echt_spitze.agents import load_agent
from echt_spitze.agents.search.agent import greedy_agent, value_agent
from echt_spitze.agents.search.turns import TURNS, list_turns
from echt_spitze.evaluation import evaluate
from echt_spitze.evaluation.match import in_every_seat, play_games
from echt_spitze.game.deals import Stream, draw_keys
from echt_spitze.game.rules import legal_actions, play, roll
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.state import DRAFT, EXTRA, KEEP, PASS, REROLL, ROLL_AGAIN
from echt_spitze.networks.torch_scope import torch_scope
from echt_spitze.networks.value.network import Afterstates, ValueNetwork, sum_of_rows
from echt_spitze.networks.value.patterns import describe, pattern_tables
from helpers import EVERY_SETTING, REFERENCE_GAMES, assert_plays_fair, legal, positions, sheet_of

ODD_SHEETS = [(sheet_of(game), game["players"]) for game in REFERENCE_GAMES[16:32]]


def after(rules, states, action):
    states = states.copy()
    play(rules, states[0], action)
    return states


def expected_points(rules, states, me, action=None):
    """Return the mean score after the round, if `me` plays best and rivals as `greedy` assumes."""
    state = states[0]
    if action == ROLL_AGAIN:
        a, b = (slot for slot in range(rules["players"] + 2) if slot not in state["slots"])
        total = 0
        for one, other in itertools.product(range(6), repeat=2):
            rolled = after(rules, states, action)
            roll(rules, rolled[0], one * 6**a + other * 6**b)
            total += expected_points(rules, rolled, me)
        return total / 36
    if action is not None:
        return expected_points(rules, after(rules, states, action), me)
    if state["throw"] == 0 or state["phase"] > EXTRA:
        return state["scores"][me]
    first, bits = legal_actions(rules, state)
    actions = [first + index for index in range(60) if bits >> index & 1]
    if state["seat"] == me:
        return max(expected_points(rules, states, me, action) for action in actions)
    if state["phase"] == DRAFT:
        actions = {action // 10: action for action in actions}.values()
    elif state["phase"] != REROLL:
        actions = [PASS]
    return np.mean([expected_points(rules, states, me, action) for action in actions])


@pytest.mark.parametrize(
    "sheet, players", [("level3", 1), ("level2", 2), *ODD_SHEETS[:3]], ids=range(5)
)
def test_greedy_knows_the_expected_points_of_every_action(sheet, players):
    agent, drafts = load_agent("greedy", sheet, players), 0
    for env in positions(sheet, players):
        view, info = env._games.views(env._games.rows), env.last()[4]
        drafts += info["phase"] == DRAFT
        if info["phase"] == DRAFT and drafts % 23 != 2:
            continue  # The plain recursion is slow, so most drafts are skipped.
        values = agent.action_values(env.last()[0])
        assert np.flatnonzero(~np.isnan(values)).tolist() == legal(env)
        for action in legal(env)[:: 4 if info["phase"] == DRAFT else 1]:
            expected = expected_points(agent.setup.rules, view, view["seat"][0], action)
            assert values[action] == pytest.approx(expected, abs=1e-4)


def test_greedy_breaks_ties_by_more_marks_and_then_the_lowest_action():
    env = next(positions(players=1))
    env.reset(options={"rolls": [[[0, 0, 5], [0, 0, 0]]]})  # The dice show 1x, 1 and a joker.
    for action in (0, KEEP, 62):  # Mark a corner whose only plain neighbour is diagonal.
        env.step(action)
    agent = load_agent("greedy", players=1)
    assert agent.act(env.last()[0]) == 62 + 6
    env.reset(options={"rolls": [[[5, 0, 0], [0, 0, 0]]]})
    env.step(2)
    env.step(KEEP)
    assert agent.act(env.last()[0]) == legal(env)[0] != PASS


def test_greedy_averages_at_least_49_solo():
    assert evaluate("greedy", players=1).score.low > 49


def untrained(setup):
    with torch_scope(0):
        network = ValueNetwork(setup, 24)
        torch.nn.init.normal_(network.rows, std=0.2)
        torch.nn.init.normal_(network.stage_heads, std=0.05)
    return network, value_agent("untrained", setup, network.weights())


@pytest.mark.parametrize("sheet, players", [*EVERY_SETTING[4:12], *ODD_SHEETS], ids=range(24))
def test_compiled_code_computes_what_the_torch_network_does(sheet, players):
    setup = GameSetup(sheet, players)
    (network, agent), tables = untrained(setup), pattern_tables(setup)[0]
    rules, turns = setup.rules, np.zeros(1, TURNS)[0]
    value = value_agent("untrained", setup, agent.weights, takes_safe_wins=False).value
    for env in itertools.islice(positions(sheet, players), 0, None, 7):
        view = env._games.views(env._games.rows)[0]
        seat = int(view["seat"])
        list_turns(rules, view, seat, view["phase"] == EXTRA, turns)
        afterstates = turns["afterstates"][: turns["afterstate_count"]]
        features = np.zeros((len(afterstates), tables["active"]), np.int32)
        for fresh, row in zip(afterstates, features, strict=True):
            describe(rules, tables, view, seat, fresh, row)
        assert 0 <= features.min() <= features.max() < tables["size"]
        seats = np.full(len(afterstates), seat)
        expected = network(Afterstates(np.repeat(view, len(seats)), seats, afterstates))[0].detach()
        found = np.empty(len(afterstates))
        value.value_afterstates(rules, view, seat, afterstates, found)
        assert found == pytest.approx(expected.numpy(), abs=2e-3)


def test_the_value_networks_sum_of_rows_is_an_embedding_bag_with_its_gradient():
    generator = torch.Generator().manual_seed(0)
    rows = torch.randn(9, 5, generator=generator, requires_grad=True)
    features = torch.tensor([[0, 3, 3], [1, 3, 7]], dtype=torch.int32)
    upstream = torch.randn(2, 5, generator=generator)
    ours = sum_of_rows(rows, features)
    torchs = torch.nn.functional.embedding_bag(features, rows, mode="sum")
    torch.testing.assert_close(ours, torchs)
    gradients = [torch.autograd.grad(sums, rows, upstream)[0] for sums in (ours, torchs)]
    assert gradients[0].any()
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("name", ["greedy", "best-v0", "best-v1", "ppo"])
def test_no_move_depends_on_future_dice_or_rivals_unsettled_marks(name):
    assert_plays_fair(load_agent(name))


def test_each_game_of_a_pool_equals_the_same_deal_alone_on_its_sheet():
    sheets = ["level1", "mini", "level3", "level2", "level3@5", "mini@test7"]
    deals = draw_keys(0, Stream.PLAY, 60)

    def played(setup, deals):
        moves, places = defaultdict(list), {}

        def watch(step):
            for deal, action, state in zip(step.deals, step.actions, step.after, strict=True):
                moves[deal].append((action, state["scores"].tolist()))
                places[deal] = state["sheet"]

        play_games([greedy_agent(setup)], np.zeros((len(deals), 2), int), deals, [watch])
        return moves, np.array([places[deal] for deal in deals])

    together, places = played(GameSetup(sheets, 2), deals)
    for place, sheet in enumerate(sheets):
        alone, _ = played(GameSetup(sheet, 2), deals[places == place])
        assert alone
        assert alone.items() <= together.items()


@pytest.mark.parametrize("players", [1, 2, 3])
def test_luck_has_a_mean_of_zero_whoever_plays(players):
    valuer, player = load_agent("best", "mini", players), load_agent("random", "mini", players, 0)
    seating, deals = in_every_seat(draw_keys(0, Stream.PLAY, 3000 // players), players)
    luck = np.zeros(seating.shape)

    def watch(moves):
        luck[moves.games] += valuer.luck(moves.before, moves.actions, moves.deals, 2)

    play_games([player, player], seating, deals, [watch])
    by_deal = luck.reshape(-1, players, players).mean(axis=1)
    assert (np.abs(by_deal.mean(axis=0)) < 3.5 * by_deal.std(axis=0) / len(by_deal) ** 0.5).all()


def test_action_values_of_a_batch_are_those_of_each_game():
    agent, seen = load_agent("greedy", "mini"), [env.last()[0] for env in positions("mini")]
    stacked = np.stack([each["observation"] for each in seen])
    np.testing.assert_equal(agent.action_values(stacked), [*map(agent.action_values, seen)])
