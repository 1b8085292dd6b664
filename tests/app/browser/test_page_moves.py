"""The page makes the moves that players mean, and no others."""

import json
import re

import pytest
from playwright.sync_api import expect

from echt_spitze.envs import echt_spitze_v0, sheet_dict
from echt_spitze.game.records import PERSON, Record
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.state import KEEP, MARK, PASS

from .pages import (
    LAPTOP,
    PHONE,
    SIDEWAYS,
    answer,
    click,
    game_of,
    make_a_move,
    numbers,
    open_record,
    overlap,
    phase,
    press,
    save,
    settled,
    start,
    sticking_out,
    until,
)


def before_a_re_roll(page):
    """Open a solo game in which keeping the dice leaves several spaces to mark."""
    sheet = sheet_dict("level1") | {"dice": ["?x ?x ?x ?x ?x ?x"] * 6}
    open_record(page, Record(GameSetup(sheet, 1), (PERSON,), [[[0] * 3] * 2], (3,)))


@pytest.mark.parametrize("sheet", ["mini", "level3"])
def test_a_whole_game_by_clicks_scores_as_the_engine_does(page, sheet):
    start(page, sheet, "person", "best-v1")
    sides = set()
    while phase(page) != "over":
        make_a_move(page)
        sides.add(page.get_attribute(".paper", "data-side"))
    record = json.loads(save(page))
    env = echt_spitze_v0.env(players=2, sheet=sheet)
    env.reset(options={"rolls": record["rolls"]})
    for action in record["actions"]:
        env.step(action)
    *_, terminated, _, info = env.last()
    assert terminated
    assert numbers(page, ".total") == info["scores"]
    points = numbers(page, "#scores tbody td span")
    assert [sum(points[seat::2]) for seat in range(2)] == info["scores"]
    assert sides == {"0", "1"}
    expect(page.locator("#log")).to_contain_text("best-v1 put")


def test_a_whole_game_by_keyboard_on_a_phone(page):
    page.set_viewport_size(PHONE)
    start(page, "mini", "person")
    press(page, "ArrowRight", "ArrowRight")
    expect(page.locator("button.die").nth(1)).to_be_focused()
    press(page, "h")
    expect(page.locator(".die .value")).to_have_count(3)
    while phase(page) != "over":
        press(page, "ArrowRight", "Enter")
    press(page, "Enter")
    expect(page.locator("#prompt")).to_contain_text("You scored")
    press(page, "u")
    assert phase(page) != "over"


@pytest.mark.parametrize("size", [PHONE, SIDEWAYS, LAPTOP], ids=["upright", "sideways", "laptop"])
def test_no_move_appears_where_keep_or_re_roll_was(page, size):
    page.set_viewport_size(size)
    before_a_re_roll(page)
    choices = [button.bounding_box() for button in page.locator(".choice").all()]
    assert not sticking_out(page)
    click(page, f"[data-action='{KEEP}']")
    expect(page.locator(f"[data-action='{PASS}']")).to_be_in_viewport(ratio=1)
    moves = [button.bounding_box() for button in page.locator(".move").all()]
    assert not any(overlap(choice, move) for choice in choices for move in moves)


def test_a_repeated_enter_makes_no_second_move(page):
    start(page, "level1", PERSON)
    for prompt in ("Put it on a row", "Keep these two dice"):
        press(page, "ArrowRight", "Enter", "Enter", "Enter")
        expect(page.locator("#prompt")).to_contain_text(prompt)
    click(page, "#new")
    answer(page, "#yes")
    before_a_re_roll(page)
    for prompt in ("Mark a lit space", "extra mark (2 left)"):
        press(page, "ArrowRight", "Enter", "Enter", "Enter")
        expect(page.locator("#prompt")).to_contain_text(prompt)


def test_hints_leave_the_focus_where_it_was(page):
    before_a_re_roll(page)
    click(page, f"[data-action='{KEEP}']")
    press(page, "ArrowRight", "ArrowRight")
    action = page.get_attribute(":focus", "data-action")
    assert action != page.locator(".spot").first.get_attribute("data-action")
    for hints in (page.locator(".move").count(), 0):
        press(page, "h")
        expect(page.locator(".value")).to_have_count(hints)
        expect(page.locator(f"[data-action='{action}']")).to_be_focused()


def test_a_double_click_on_a_die_leaves_it_in_hand(page):
    start(page, "level1", PERSON)
    page.locator("button.die").first.dblclick(delay=50)
    expect(settled(page).locator(".die[aria-pressed=true]")).to_have_count(1)


def test_a_double_click_or_a_stale_click_makes_no_second_move(page):
    start(page, "level1", "person")
    make_a_move(page)
    stale = page.context.new_page()
    stale.goto(page.url)
    settled(stale)
    click(page, "[data-action='60']")
    page.locator(".spot").first.dispatch_event("click", {"detail": 2})
    expect(page.locator("#notice")).to_contain_text("double click")
    click(stale, "[data-action='61']")
    expect(stale.locator("#notice")).to_contain_text("nothing was changed")
    expect(stale.locator("#game")).to_have_attribute("data-phase", "mark")
    assert phase(page) == "mark"
    assert stale.inner_text("#log") == page.inner_text("#log")
    stale.close()


def test_arrows_move_over_the_grid_as_a_grid(page):
    before_a_re_roll(page)
    click(page, f"[data-action='{KEEP}']")
    page.get_by_label("mark row 4, column 4").click()
    settled(page)
    page.get_by_label("mark row 5, column 3").focus()
    path = {"Right": (5, 4), "Up": (3, 4), "Down": (5, 4), "Left": (5, 3)}
    for key, (row, column) in path.items():
        page.keyboard.press(f"Arrow{key}")
        expect(page.get_by_label(f"mark row {row}, column {column}")).to_be_focused()


def test_a_repeated_enter_cannot_pass_a_hand_over_or_move_for_the_next_person(page):
    start(page, "level1", PERSON, PERSON)
    for name in ("Player 1", "Player 2"):
        for _ in range(3):
            press(page, "Enter")
        expect(page.locator("#cover")).to_contain_text(f"Pass the screen to {name}")
        for key in ("Tab", "Enter", "Enter", "Enter"):
            press(page, key)
        expect(page.locator("#prompt")).to_have_text(f"{name}: Take a die")
        for key in ("ArrowRight", "Enter", "ArrowRight", "Enter"):
            press(page, key)
    expect(page.locator("#log b")).to_have_text(["Player 1", "Player 2"])


def test_undo_puts_a_die_down_and_asks_before_it_takes_back_another_persons_move(page):
    start(page, "level1", PERSON, PERSON)
    click(page, "#next")
    make_a_move(page)
    click(page, "#next")
    for key in ("u", "Escape"):
        click(page, "button.die")
        press(page, key)
        expect(page.locator("#prompt")).to_have_text("Player 2: Take a die")
    for button, drafts in (("#no", 1), ("#yes", 0)):
        click(page, "#undo")
        expect(page.locator("#question h2")).to_contain_text("Player 1's choice of a die")
        answer(page, button)
        expect(page.locator("#log b")).to_have_count(drafts)
    expect(page.locator("#cover")).to_contain_text("Player 1")


def test_undo_of_a_settled_round_asks_and_takes_back_everyones_marks(page):
    record = game_of(PERSON, PERSON, players="greedy")
    first = until(record, lambda state, _: (state["round"], state["phase"]) == (1, MARK))
    settled_ = until(record, lambda state, _: state["round"] == 2)
    seats = record.replay.states["seat"][len(first.actions) : len(settled_.actions) + 1].tolist()
    assert (seats[0], seats[-2:]) == (1, [0, 0])  # The last to mark also starts the next round.
    open_record(page, settled_)
    click(page, "#next")
    click(page, "#undo")
    expect(page.locator("#question h2")).to_have_text("Take back everyone's marks in round 2?")
    answer(page, "#yes")
    expect(page.locator("#cover")).to_contain_text("Player 2")
    assert json.loads(save(page))["actions"] == list(first.actions)


def test_the_end_survives_a_double_click_and_shows_the_winners_sheet_and_the_reason(page):
    record = game_of(PERSON, PERSON, sheet="mini", players="greedy")
    last, winner = record.replay.states[-2], record.scores.index(max(record.scores))
    assert winner == 1
    assert last["phase"] >= MARK
    open_record(page, record.cut(len(record.actions) - 1))
    click(page, "#next")
    page.dblclick(f"[data-action='{record.actions[-1]}']", delay=100)
    press(settled(page), "Enter")
    for reviewing in (False, True):
        if reviewing:
            click(page, "#next")
            page.fill("#step", str(len(record.actions)))
        expect(page.locator("#stepper")).to_be_visible(visible=reviewing)
        expect(page.locator("#prompt")).to_contain_text("Player 2 wins")
        expect(page.locator("#advice")).to_contain_text(re.compile("completed . icon sets?, which"))
        expect(page.locator("#owner")).to_have_text("This is Player 2's sheet.")
