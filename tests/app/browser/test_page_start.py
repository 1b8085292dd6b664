"""The start page starts the game that it shows."""

import io
import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from echt_spitze.game.records import PERSON
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet, load_sheets
from echt_spitze.game.sheets.writing import pool_json
from helpers import DATA

from ..checkpoints import write_td_checkpoint
from .pages import (
    CROWDED,
    MINI,
    RECORD,
    choose_file,
    click,
    press,
    save,
    settled,
    start,
)


def chosen(page):
    return settled(page).locator(":checked[name=sheet]")


def opponent(page):
    return settled(page).locator("[name=seat]").nth(1)


def started_sheet(page):
    click(page, "#start")
    return load_sheet(json.loads(save(page))["sheet"])


def test_a_generated_sheet_is_chosen_by_number_or_at_random(page):
    page.select_option("#family", "level2")
    page.click("#random")
    expect(page.locator(":checked[name=sheet]")).to_have_value(
        f"level2@{page.input_value('#number')}"
    )
    page.fill("#number", "17")
    press(page, "Enter")
    expect(page.locator("#where")).to_contain_text("level2@17")
    record = json.loads(save(page))
    assert load_sheet(record["sheet"]) == load_sheet("level2@17")
    assert record["names"] == [PERSON, "general-v0"]
    press(page, "h")
    expect(page.locator("#legend")).to_contain_text("as general-v0 estimates")


def test_a_number_follows_the_chosen_level_and_erasing_it_returns_to_that_level(page):
    page.check("[name=sheet][value=level3]")
    page.locator("#number").press_sequentially("17")
    expect(chosen(page)).to_have_value("level3@17")
    press(page, "Backspace", "Backspace")
    expect(chosen(page)).to_have_value("level3")
    assert "@" not in page.inner_text("#sheets")
    assert started_sheet(page) == load_sheet("level3")


def test_a_whole_name_can_be_pasted_or_typed(page):
    page.locator("#number").press_sequentially("mini@5")
    expect(chosen(page)).to_have_value("mini@5")
    expect(page.locator("#notice")).to_be_hidden()
    page.fill("#number", " Level3@17 ")
    assert started_sheet(page) == load_sheet("level3@17")


def test_a_late_answer_does_not_change_the_chosen_sheet(page):
    held = []
    page.route(re.compile("offer.*%4017"), lambda route: held.append(route))
    with page.expect_request(re.compile("offer.*%4017")):
        page.fill("#number", "17")
    page.check("[name=sheet][value=level2]")
    settled(page)
    with page.expect_event("requestfinished"):
        held[0].continue_()
    expect(chosen(page)).to_have_value("level2")
    assert started_sheet(page) == load_sheet("level2")


def test_a_failed_request_neither_changes_the_sheet_nor_starts_another(page):
    page.fill("#number", "1")
    settled(page).route("**/offer?*", lambda route: route.abort())
    page.fill("#number", "17")
    click(page, "#start")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    expect(chosen(page)).to_have_value("level1@17")
    page.unroute("**/offer?*")
    assert started_sheet(page) == load_sheet("level1@17")


def test_trying_a_generated_sheet_leaves_the_opponent_as_it_was(page):
    page.check("[name=sheet][value=level1]")
    for usual in ("best-v1", "ppo-v0"):
        if usual != "best-v1":
            opponent(page).select_option(usual)
        page.fill("#number", "17")
        expect(opponent(page)).to_have_value("general-v0")
        page.fill("#number", "")
        expect(opponent(page)).to_have_value(usual)


def test_a_sheet_file_is_opened_and_a_corrected_one_replaces_its_card(page):
    choose_file(page, "#sheet-file", "mine.yaml", MINI.replace("star:", "stars:").encode())
    expect(page.locator("#notice")).to_contain_text(re.compile(r"mine.yaml, line \d+.*'star'"))
    text = re.sub("(?m)^name:.*", "name: <b>Mine</b>", MINI)
    for star in (4, 5):
        data = text.replace("star: 3", f"star: {star}").encode("utf-16")
        choose_file(page, "#sheet-file", "mine.yaml", data)
    expect(page.locator("#sheets label", has_text="<b>Mine</b>")).to_have_count(1)
    assert started_sheet(page).star == 5
    expect(page.locator("#where")).to_contain_text("<b>Mine</b>")


def test_greedy_is_the_opponent_and_the_adviser_where_it_is_stronger_than_general(visit):
    page = visit([DATA / "stars-only.yaml"])
    expect(opponent(page)).to_have_value("greedy-v0")
    click(page, "#start")
    press(page, "h")
    expect(page.locator("#legend")).to_contain_text("after the round with that move, as greedy")


def test_a_wrong_file_is_called_by_its_name_and_its_kind_in_our_own_words(page, tmp_path):
    picture = io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "PNG")
    write_td_checkpoint(tmp_path / "weights", GameSetup(CROWDED, 2))
    pool = pool_json(load_sheets([CROWDED, "mini"])).encode()
    either = ("#file", "#sheet-file")
    for fields, data, words in (
        (["#file"], MINI.encode(), "^mine is a sheet, so use “Open a sheet file”"),
        (["#sheet-file"], RECORD.read_bytes(), "^mine is a game record, so use Open"),
        (either, (tmp_path / "weights").read_bytes(), "^mine is a checkpoint, .*--agent"),
        (either, pool, "^mine is a pool of sheets"),
        (either, picture.getvalue(), "mine, line 1: not UTF-8 or UTF-16 text"),
        (["#file"], b'{"front": }', "mine, line 1, column 11: not JSON, or cut short or damaged$"),
        (["#sheet-file"], b"a: *b", "mine, line 1: not valid YAML$"),
        (["#sheet-file"], b"a = 1\nb: [", r"not valid YAML \(line 1 needs a colon"),
    ):
        for field in fields:
            choose_file(page, field, "mine", data)
            expect(page.locator("#notice")).to_have_text(re.compile(words))


@pytest.mark.parametrize(
    ("number", "limit"),
    [("2147483648", "2,147,483,647"), ("9" * 30, "2,147,483,647"), ("test1000000", "99")],
)
def test_a_number_that_is_too_large_gets_the_limit(page, number, limit):
    page.fill("#number", number)
    for _ in ("typed", "started"):
        expect(page.locator("#notice")).to_have_text(re.compile(f"from 0 to {limit}$"))
        expect(page.locator("#notice")).to_be_in_viewport()
        click(page, "#start")


def test_after_new_and_leave_by_keyboard_the_focus_is_on_the_start_page(page):
    start(page, "mini", PERSON)
    page.focus("#new")
    press(page, "Enter", "Tab", "Enter")
    expect(page.locator(".lead")).to_be_focused()
    press(page, "Enter", "Tab")
    expect(chosen(page)).to_be_focused()


def test_a_game_that_is_gone_leads_back_to_the_start(page):
    page.goto("/#gone")
    expect(page.locator("#notice")).to_contain_text("no longer held")
    expect(page.locator("#start")).to_be_visible()
