"""Games are saved, opened, reviewed and reloaded, and every move keeps its player."""

import json
import re
from dataclasses import replace

from playwright.sync_api import expect

from echt_spitze.game.records import PERSON
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.state import EXTRA

from ..checkpoints import write_td_checkpoint
from .pages import (
    PHONE,
    RECORD,
    answer,
    click,
    game_of,
    make_a_move,
    open_record,
    phase,
    press,
    save,
    settled,
    start,
    until,
)


def test_tabs_hold_separate_games_and_a_reload_keeps_each(page):
    other = page.context.new_page()
    other.goto("/")
    start(settled(other), "level2", "person")
    start(page, "level1", "person")
    make_a_move(page)
    for tab, expected in ((page, "re-roll"), (other, "draft")):
        before = tab.inner_text("#game")
        tab.reload()
        assert (phase(settled(tab)), tab.inner_text("#game")) == (expected, before)
    other.close()


def test_a_record_opens_for_review_and_a_bad_one_leaves_it_there(page):
    open_record(page, RECORD.read_bytes())
    expect(page.locator("#legend")).to_contain_text("0 of")
    press(page, "ArrowRight")
    expect(page.locator("#legend")).to_contain_text("1 of")
    page.locator("#costly button").first.click()
    expect(page.locator("#costly [aria-current=true]")).to_contain_text("better:")
    for tag in ("played", "better"):
        expect(page.locator(f".move .{tag}")).to_be_visible()
    for data, cause in ((RECORD.read_bytes()[:500], "damaged"), (b" " * 5_000_000, "256 KiB")):
        open_record(page, data)
        expect(page.locator("#notice")).to_contain_text(re.compile(f"record. a.json.*{cause}"))
        expect(page.locator("#stepper")).to_be_visible()


def test_new_and_open_ask_before_they_leave_a_game(page):
    start(page, "mini", PERSON)
    make_a_move(page)
    url = page.url
    for leave in (lambda: click(page, "#new"), lambda: open_record(page, RECORD.read_bytes())):
        leave()
        expect(page.locator("#question")).to_contain_text("not been saved")
        page.keyboard.press("Enter")
        page.wait_for_selector("body[aria-busy=false]")
        assert (page.url, phase(page)) == (url, "re-roll")
    click(page, "#new")
    answer(page, "#yes")
    expect(page.locator("#start")).to_be_visible()


def test_a_review_lists_the_chosen_seats_moves_and_keeps_its_place(page):
    open_record(page, game_of("runs/unknown", PERSON))
    movers = page.locator("#costly button b:first-child")
    expect(movers).to_have_text([re.compile(", You$")] * 5)
    expect(page.locator("#undo")).to_be_disabled()
    page.select_option("#whose", label="unknown")
    expect(movers).to_have_text([re.compile(", unknown$")] * 5)
    costs = [
        float(text.strip("\N{MINUS SIGN}%")) for text in page.locator(".cost").all_inner_texts()
    ]
    assert costs == sorted(costs, reverse=True)
    page.locator("#costly button").nth(2).click()
    expect(page.locator("#costly button").nth(2)).to_have_attribute("aria-current", "true")
    before = page.inner_text("#game")
    page.reload()
    assert settled(page).inner_text("#game") == before


def test_undo_is_off_in_the_review_of_a_game_in_progress(page):
    start(page, "mini", PERSON)
    make_a_move(page)
    for key in "rur":
        press(page, key)
    assert phase(page) == "re-roll"
    expect(page.locator("#undo")).to_be_enabled()


def test_saving_in_an_extra_mark_keeps_the_first_mark_or_says_that_it_is_left_out(page):
    def marking_second(state, _):
        return (state["phase"], state["seat"], state["round"] % 2) == (EXTRA, 1, 0)

    midway = until(game_of("greedy-v0", PERSON), marking_second)
    open_record(page, midway)
    assert json.loads(save(page))["actions"] == list(midway.actions)
    expect(page.locator("#notice")).to_be_hidden()
    open_record(page, replace(midway, names=(PERSON, PERSON)))
    answer(page, "#yes")
    assert json.loads(save(page))["actions"] == list(midway.public().actions)
    expect(page.locator("#notice")).to_contain_text("Saved without the marks of round")


def test_a_checkpoint_gets_its_seat_back_and_another_one_at_its_path_does_not(visit, tmp_path):
    path = tmp_path / "runs" / "mine" / "best.safetensors"
    write_td_checkpoint(path, GameSetup("mini@3", 2))
    page = visit([], [str(path)])
    expect(page.locator("[name=seat]").nth(1).locator(":checked")).to_have_text("mine")
    click(page, "#start")
    for _ in range(4):
        make_a_move(page)
    record, shown = save(page), page.inner_text("#game")
    assert "mine put" in shown
    assert "runs" not in shown

    page = visit([], [str(path)])
    open_record(page, record)
    assert (page.is_visible("#question"), page.inner_text("#game")) == (False, shown)

    write_td_checkpoint(path, GameSetup("mini@3", 2), seed=1)
    page = visit([], [str(path)])
    open_record(page, record)
    expect(page.locator("#question")).to_contain_text("is not the one that played")


def test_a_replacement_gets_no_credit_for_the_missing_agents_moves(page):
    record = until(game_of(PERSON, "runs/gone"), lambda state, _: state["round"] == 4)
    open_record(page, record)
    expect(page.locator("#question")).to_contain_text("does not offer runs/gone")
    answer(page, "#no")
    click(page, "#review")
    page.select_option("#question select", "greedy-v0")
    answer(page, "#yes")
    make_a_move(page)
    saved = save(page)
    assert json.loads(saved)["replaced"] == [
        {"seat": 1, "name": "runs/gone", "until": len(record.actions)}
    ]
    open_record(page, saved)
    answer(page, "#yes")
    expect(page.locator("#log")).to_contain_text(
        re.compile("Round 4gone put.*Round 5.*greedy-v0 put")
    )
    expect(page.locator("#points")).to_contain_text("greedy-v0 took over from gone in round 5.")
    click(page, "#review")
    page.select_option("#whose", label="gone")
    click(page, "#costly button")
    expect(page.locator("#prompt")).to_contain_text("gone: ")


def test_the_costliest_moves_of_agents_are_in_view_and_a_click_shows_the_board(page):
    open_record(page, game_of(*["random"] * 4, sheet="level3"))
    for button in page.locator("#costly button").all():
        expect(button).to_be_in_viewport(ratio=1)
    page.set_viewport_size(PHONE)
    page.locator("#costly button").last.scroll_into_view_if_needed()
    page.evaluate("scrollBy(0, document.querySelector('#costly').getBoundingClientRect().top)")
    expect(page.locator("#board")).not_to_be_in_viewport()
    page.locator("#costly button").last.click()
    expect(page.locator("#board")).to_be_in_viewport(ratio=0.99)


def test_the_keys_work_after_a_menu_is_used(page):
    open_record(page, RECORD.read_bytes())
    for step, menu in enumerate(("#speed", "#whose"), 1):
        page.focus(menu)
        press(page, "ArrowDown", "ArrowRight")
        expect(page.locator("#legend")).to_contain_text(f"{step} of")
    expect(page.locator("#speed")).to_have_value("2")
    press(page, "r")
    expect(page.locator("#stepper")).to_be_hidden()


def test_a_reload_keeps_the_hints_the_adviser_and_the_speed(page):
    start(page, "mini", PERSON)
    press(page, "h")
    expect(page.locator("#legend")).to_contain_text("as optimal estimates")
    page.select_option("#adviser", "best-v1")
    press(settled(page), "r")
    page.select_option("#speed", "5")
    page.reload()
    expect(settled(page).locator("#speed")).to_have_value("5")
    press(page, "r")
    expect(page.locator("#legend")).to_contain_text("as best-v1 estimates")


def test_going_back_closes_any_dialog(page):
    open_record(page, RECORD.read_bytes())
    for button in ("#new", "#help"):
        open_record(page, game_of(PERSON, sheet="level2").cut(1))
        click(page, button)
        expect(page.locator("dialog[open]")).to_have_count(1)
        page.evaluate("history.back()")
        expect(page.locator("#where")).to_contain_text("Mini")
        expect(settled(page).locator("dialog[open]")).to_have_count(0)
