"""A double tap or click counts once, and a tap that is meant is never lost."""

import pytest
from playwright.sync_api import expect

from echt_spitze.envs import sheet_dict
from echt_spitze.game.records import PERSON, Record
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.state import DRAFT

from .finger import Finger
from .pages import (
    LARGE_PHONE,
    PHONE,
    centre,
    click,
    game_of,
    held,
    open_record,
    phase,
    press,
    saved_actions,
    settled,
    start,
    until,
)

SLIPS = [(5, 0.15), (10, 0.6), (15, 0.15), (15, 0.9)]  # Pixels and seconds between two taps.


@pytest.fixture
def finger(own_page):
    own_page.set_viewport_size(LARGE_PHONE)
    return Finger(own_page)


def with_jokers():
    """Return a round that an agent begins, in which a placed die lights its whole line."""
    sheet = sheet_dict("level2") | {"dice": ["?x ?x ?x ?x ?x ?x"] * 6}
    return Record(GameSetup(sheet, 2), ("greedy-v0", PERSON), [[[0] * 4] * 2])


def test_a_second_tap_on_a_column_number_does_not_mark_the_space_below(finger):
    page = finger.page
    open_record(page, with_jokers())
    for pixels, seconds in SLIPS:
        finger.tap(*centre(page, "button.die"))
        box = page.locator(".column-number").first.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] - 6
        finger.tap(x, y - pixels)
        finger.tap(x, y, after=seconds)  # Chromium moves this click onto the space below.
        expect(page.locator("#notice")).to_contain_text("double click")
        assert phase(page) == "mark"
        finger.tap(*centre(page, "#undo"))
        assert phase(page) == "draft"


@pytest.mark.parametrize("size", [PHONE, LARGE_PHONE], ids=["small", "large"])
def test_a_quick_tap_on_the_next_space_counts_and_so_does_a_later_one_nearby(finger, size):
    page = finger.page
    page.set_viewport_size(size)
    open_record(page, with_jokers())
    finger.tap(*centre(page, "button.die"))
    finger.tap(*centre(page, ".column-number"))
    finger.tap(*centre(page, ".space"), after=0.6)
    assert phase(page) == "extra mark"
    finger.tap(*centre(page, "#undo"))
    finger.tap(*centre(page, "#undo"), after=1.1)
    assert phase(page) == "draft"


def test_a_double_tap_or_click_on_undo_takes_back_one_move(finger):
    page, whole = finger.page, game_of(PERSON)
    record = until(whole, lambda state, _: (state["round"], state["phase"]) == (4, DRAFT))
    open_record(page, record)
    x, y = centre(page, "#undo")
    for undone, (pixels, seconds) in enumerate(SLIPS, 1):
        finger.tap(x - pixels / 2, y)
        finger.tap(x + pixels / 2, y, after=seconds)
        assert saved_actions(page) == record.actions[:-undone]
    for count in (1, 2):
        page.mouse.move(x, y)
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settled(page)
    assert saved_actions(page) == record.actions[: -len(SLIPS) - 1]


def test_a_double_tap_on_undo_only_puts_a_die_down(finger):
    page = finger.page
    record = until(game_of(PERSON), lambda state, _: state["round"] == 1)
    open_record(page, record)
    finger.tap(*centre(page, "button.die"))
    finger.tap(*centre(page, "#undo"))
    finger.tap(*centre(page, "#undo"), after=0.6)
    expect(page.locator("#prompt")).to_have_text("Take a die")
    assert saved_actions(page) == record.actions


def test_a_second_tap_does_not_answer_a_question_that_has_come_under_it(finger):
    page = finger.page
    start(page, "mini", PERSON)
    open_record(page, game_of("runs/gone", PERSON, sheet="mini").cut(1))
    place = centre(page, "#yes")
    finger.tap(*place)
    expect(page.locator("#question h2")).to_have_text("A player is missing")
    x, y = centre(page, "#yes")
    page.evaluate(
        "([x, y]) => (question.style.translate = `${x}px ${y}px`)", [place[0] - x, place[1] - y]
    )
    finger.tap(*place, after=0.4)
    assert page.is_visible("#question")
    finger.tap(*place)
    expect(page.locator("#game")).to_have_attribute("data-mode", "play")


def test_an_impatient_click_does_not_land_on_a_slow_answer(own_page):
    page = own_page
    open_record(page, with_jokers())
    click(page, "button.die")
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 3600)
    box = page.locator(".column-number").first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"]
    with held(page, "**/move"):
        page.mouse.click(x, y - 4)
        expect(page.locator(".spot").first).to_have_css("opacity", "0.35")
        page.clock.run_for(3000)
    settled(page)
    for wait, expected in ((100, "mark"), (1000, "extra mark")):
        page.clock.run_for(wait)
        page.mouse.click(x, y + 4)
        assert phase(settled(page)) == expected


def test_a_move_counts_while_hints_load_and_their_late_answer_is_dropped(page):
    start(page, "level1", PERSON)
    with held(page, "**/hints?version=0*"):
        page.keyboard.press("h")
        expect(page.locator("#legend")).to_have_attribute("aria-busy", "true")
        page.locator("button.die").first.click()
        click(page, ".spot")
        assert phase(page) == "re-roll"
    press(page, "ArrowRight")
    expect(page.locator(".choice .value")).to_have_count(2)
    expect(page.locator("#notice")).to_be_hidden()


def test_the_end_of_a_solo_game_answers_while_the_advisers_mean_loads(page):
    whole = game_of(PERSON, sheet="mini")
    open_record(page, whole.cut(len(whole.actions) - 1))
    with held(page, "**/mean?*"):
        click(page, f"[data-action='{whole.actions[-1]}']")
        assert phase(page) == "over"
        click(page, "#undo")
    assert phase(settled(page)) != "over"
    expect(page.locator("#next")).to_be_hidden()
