"""People at one screen are told when to look away, and when to look again."""

from playwright.sync_api import expect

from echt_spitze.game.records import PERSON
from echt_spitze.game.state import EXTRA, KEEP, MARK, REROLL

from .finger import Finger
from .pages import (
    PHONE,
    answer,
    centre,
    click,
    game_of,
    open_record,
    phase,
    press,
    start,
    sticking_out,
    until,
)


def two_people(sheet="level1"):
    return game_of(PERSON, PERSON, sheet=sheet, players="greedy")


def test_every_mark_of_a_game_is_made_while_the_others_look_away(page):
    start(page, "mini", PERSON, PERSON)
    looking, marks = "everyone", 0
    while phase(page) != "over":
        if page.is_visible("#cover"):
            assert page.locator(".move, .die, .paper").count() == 0
            heading = page.inner_text("#cover h2")
            if "Everyone else, look away" in page.inner_text("#cover"):
                looking = heading.removeprefix("Only ").removesuffix(" may look")
            elif heading == "Everyone may look again":
                looking = "everyone"
            press(page, "ArrowRight", "Enter")
        mover, secret = page.inner_text("#prompt").split(":")[0], phase(page).endswith("mark")
        assert looking == (mover if secret else "everyone")
        marks += secret
        press(page, *["ArrowRight", "Enter"] * (2 if phase(page) == "draft" else 1))
    assert marks > 4
    assert ("Everyone may look again" in page.inner_text("#advice")) == (looking != "everyone")


def test_the_last_mark_of_a_game_lets_everyone_look_again(page):
    record = two_people("mini")
    open_record(page, record.cut(len(record.actions) - 1))
    click(page, "#next")
    click(page, f"[data-action='{record.actions[-1]}']")
    expect(page.locator("#advice")).to_contain_text("Everyone may look again")


def test_a_mark_is_covered_again_after_an_undo_a_review_or_a_reload(page):
    def hands_over(before, after):
        return before["phase"] == after["phase"] == MARK and before["round"] == after["round"]

    whole = two_people()
    record = until(whole, hands_over)
    open_record(page, record)
    heading = f"Only Player {record.state['seat'] + 1} may look"
    click(page, "#next")
    click(page, f"[data-action='{whole.actions[len(record.actions)]}']")
    click(page, "#undo")
    answer(page, "#yes")
    expect(page.locator("#cover h2")).to_have_text(heading)

    open_record(page, until(whole, lambda state, _: state["phase"] == EXTRA))
    answer(page, "#yes")
    for interruption in (lambda: press(page, "r", "r"), page.reload):
        click(page, "#next")
        expect(page.locator("#cover")).to_have_count(0)
        interruption()
        expect(page.locator("#cover")).to_contain_text("look away")


def test_on_a_phone_repeated_taps_pass_no_cover_and_marks_stay_secret(own_page):
    page, finger = own_page, Finger(own_page)
    page.set_viewport_size(PHONE)

    def double_tap(selector):
        x, y = centre(page, selector)
        finger.tap(x, y)
        finger.tap(x + 5, y + 5, after=0.3)
        assert not sticking_out(page)

    def both_can_mark(before, after):
        return (before["phase"], before["round"], after["phase"]) == (REROLL, 0, MARK)

    open_record(page, until(two_people(), both_can_mark))
    double_tap("#next")
    blank = page.inner_html(".face:first-child svg")
    double_tap(f"[data-action='{KEEP}']")
    expect(page.locator("#cover h2")).to_have_text("Only Player 1 may look")
    double_tap("#next")
    while page.locator(".spot").count():
        double_tap(".spot")
    expect(page.locator("#cover h2")).to_have_text("Only Player 2 may look")
    double_tap("#next")
    assert page.inner_html(".rival .side:first-child svg") == blank
