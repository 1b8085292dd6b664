"""Each rule of docs/rules.md, on a small sheet whose dice show their face index.

In `Game.round`, a die is its text, such as "2x". Rows and columns count from 1, as printed.
"""

import pytest

from echt_spitze.envs import echt_spitze_v0
from echt_spitze.game.sheets.reading import parse_sheet
from echt_spitze.game.state import DRAFT, EXTRA, FIRST_MARK, KEEP, MARK, PASS, REROLL, ROLL_AGAIN
from helpers import legal

FACES = ["1", "2", "3", "?", "?x", "2x"]
SHEET = """
name: test
front:
  grid: [(a) . ., . . H, (b) . ()]
back:
  grid: [. . ., . . ., . (c) (a)]
icons:
  a: {name: a, large: 10, small: 4}
  b: {name: b, large: 7, small: 3}
  c: {name: c, large: 5, small: 2}
star: 20
"""
DICE = "dice:\n" + f"  - {' '.join(FACES)}\n" * 6


def mark(row, column):
    return FIRST_MARK + 5 * (row - 1) + column - 1


def on_row(slot, row):
    return 10 * slot + row - 1


def on_column(slot, column):
    return 10 * slot + 5 + column - 1


class Game:
    def __init__(self, players=1, more="", dice="?", again=None, sheet=SHEET):
        """Every round rolls `dice` (one face for all, or one each), and `again` on a re-roll."""
        throws = [(text or dice).split() for text in (dice, again)]
        rolls = [[FACES.index(face) for face in (t * 6)[: players + 2]] for t in throws]
        self.env = echt_spitze_v0.env(players, parse_sheet(sheet + DICE + more))
        self.env.reset(seed=0, options={"rolls": [rolls] * 40})
        self.players = players

    def play(self, *actions):
        for action in actions:
            self.env.step(action)
        return self

    def round(self, *spaces):
        """Play a round of jokers. Each seat marks its (row, column), or passes for None."""
        for slot in range(self.players):
            self.play(on_row(slot, (spaces[self.seat] or (1, 1))[0]))
        self.play(KEEP)
        while self.info["phase"] == MARK:
            self.play(mark(*spaces[self.seat]) if spaces[self.seat] else PASS)
        return self

    @property
    def info(self):
        return self.env.last()[4]

    @property
    def seat(self):
        return int(self.env.agent_selection[-1])

    @property
    def legal(self):
        return legal(self.env)

    @property
    def state(self):
        return self.env._games.states[0]


def test_a_die_goes_on_a_line_with_its_number_and_a_joker_on_any():
    anywhere = [on(2, n) for on in (on_row, on_column) for n in (1, 2, 3)]
    numbered = [on_row(0, 1), on_column(0, 1), on_row(1, 3), on_column(1, 3)]
    assert Game(dice="1 3 ?").legal == numbered + anywhere


def test_printed_numbers_may_be_reordered():
    sheet = SHEET.replace("back:", "  rows: [3, 1, 2]\nback:")
    assert Game(dice="1", sheet=sheet).legal[:2] == [on_row(0, 2), on_column(0, 1)]


def test_a_drafted_die_is_gone_and_the_active_seat_decides_the_reroll():
    game = Game(2, dice="1").play(on_row(0, 1))
    assert (game.seat, {action // 10 for action in game.legal}) == (1, {1, 2, 3})
    game.play(on_row(1, 1))
    assert (game.seat, game.info["phase"], game.legal) == (0, REROLL, [KEEP, ROLL_AGAIN])


def test_the_next_seat_is_active_in_the_next_round():
    game = Game(3)
    assert [game.round(None, None, None).seat for _ in range(4)] == [1, 2, 0, 1]


def test_either_common_die_gives_the_other_axis():
    assert Game(dice="1 2 3").play(on_row(0, 1), KEEP).legal == [mark(1, 2), mark(1, 3), PASS]
    assert Game(dice="1 2 3").play(on_column(0, 1), KEEP).legal == [mark(2, 1), mark(3, 1), PASS]


def test_a_reroll_changes_the_common_dice_only():
    game = Game(dice="1 2 2", again="2 3 3").play(on_row(0, 1), ROLL_AGAIN)
    assert game.legal == [mark(1, 3), PASS]


def test_a_player_who_could_only_pass_is_not_asked():
    game = Game(dice="2").play(on_row(0, 2), KEEP, mark(2, 2), on_row(0, 2), KEEP)
    assert (game.info["round"], game.info["phase"]) == (2, DRAFT)


def test_a_bubble_marks_the_space_behind_it_and_turns_the_sheet():
    game = Game().round((1, 1))
    assert game.info["scores"] == [1]
    assert game.play(on_row(0, 1), KEEP).legal == [mark(1, 1), mark(1, 2), PASS]


def test_a_bubble_behind_a_bubble_is_collected_and_the_sheet_turns_once():
    game = Game().round((3, 1))
    assert (game.info["scores"], game.state["sides"][0]) == ([7 + 1], 1)


def test_a_plain_space_does_nothing_to_the_bubble_behind_it():
    game = Game().round((3, 2))
    assert (game.info["scores"], game.state["sides"][0]) == ([0], 0)


@pytest.mark.parametrize("dice, xs", [("2 2 2", 0), ("2x 2 2", 1), ("2 2 2x", 1), ("2x 2x 1", 2)])
def test_each_x_gives_an_extra_mark(dice, xs):
    game = Game(dice=dice).play(on_row(0, 2), KEEP, mark(2, 2))
    for _ in range(xs):
        assert game.info["phase"] == EXTRA
        game.play(game.legal[0])
    assert game.info["phase"] == DRAFT


def test_an_x_on_the_unused_common_die_gives_nothing():
    assert Game(dice="1 3 2x").play(on_row(0, 1), KEEP, mark(1, 3)).info["phase"] == DRAFT


def test_a_bubble_gives_no_extra_marks():
    assert Game(dice="?x").play(on_row(0, 1), KEEP, mark(1, 1)).info["phase"] == DRAFT


def test_extra_marks_go_around_the_first_on_anything_but_bubbles():
    game = Game(dice="?x").play(on_row(0, 1), KEEP, mark(1, 2))
    assert game.legal == [mark(1, 3), mark(2, 1), mark(2, 2), mark(2, 3), PASS]
    assert game.play(mark(2, 2)).legal == [mark(1, 3), mark(2, 1), mark(2, 3), PASS]


def test_chained_extra_marks_follow_any_mark_of_the_turn_orthogonally():
    game = Game(more="extras: chain", dice="?x").play(on_row(0, 1), KEEP, mark(1, 2))
    assert game.legal == [mark(1, 3), mark(2, 2), PASS]
    assert game.play(mark(2, 2)).legal == [mark(1, 3), mark(2, 1), mark(2, 3), mark(3, 2), PASS]


def test_passing_gives_up_the_remaining_extra_marks():
    assert Game(dice="?x").play(on_row(0, 1), KEEP, mark(1, 2), PASS).info["phase"] == DRAFT


def test_scores_wait_until_the_round_is_settled():
    game = Game(2).play(on_row(0, 1), on_row(1, 1), KEEP, mark(1, 1))
    assert game.info["scores"] == [0, 0]
    assert game.play(PASS).info["scores"] == [1, 0]


def test_a_set_pays_large_to_all_in_the_first_round_and_small_later():
    game = Game(3).round((3, 1), (3, 1), None).round(None, None, (3, 1))
    assert game.info["scores"] == [7 + 1, 7 + 1, 3 + 1]


def test_a_beehive_is_shared_in_one_round_and_blocked_afterwards():
    game = Game(3, "hive: 6").round((2, 3), (2, 3), None)
    assert game.info["scores"] == [6, 6, 0]
    game.play(on_row(0, 1), on_row(1, 2), on_row(2, 1), KEEP, PASS)
    assert (game.seat, game.legal) == (2, [mark(2, 1), mark(2, 2), PASS])


def test_a_full_line_is_a_star_but_not_with_a_blocked_beehive():
    game = Game(2).round((2, 3), None).round((2, 1), (2, 1)).round((2, 2), (2, 2))
    assert game.info["scores"] == [20, 0]


def test_a_shape_scores_once_in_any_rotation():
    game = Game(more="shapes: {bar: {grid: ['##'], large: 9, small: 1}}")
    assert game.round((1, 2)).round((2, 2)).info["scores"] == [9]
    assert game.round((2, 1)).info["scores"] == [9]


def test_sets_end_the_game_and_shapes_do_not():
    game = Game(more="sets_to_end: 1\nshapes: {dot: {grid: ['#'], large: 1, small: 1}}")
    assert not game.round((1, 2)).env.last()[2]
    assert game.round((3, 1)).env.last()[2]


@pytest.mark.parametrize("players, rounds", [(1, 3), (2, 2)])
def test_the_round_limit_is_a_termination(players, rounds):
    game = Game(players, "round_limit: 2\nsolo_rounds: 3")
    for _ in range(rounds):
        assert not game.env.last()[2]
        game.round(None, None)
    assert game.env.last()[2:4] == (True, False)


def test_equal_scores_share_the_win_and_a_tie_of_all_earns_nothing():
    assert Game(2, "round_limit: 1").round(None, None).env.rewards == {"player_0": 0, "player_1": 0}
    rewards = Game(3, "round_limit: 1").round((1, 1), (1, 1), None).env.rewards
    assert list(rewards.values()) == [0.25, 0.25, -0.5]
