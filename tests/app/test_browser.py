"""The page, in a real Chromium."""

import json
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from echt_spitze.app.web.lobby import Lobby
from echt_spitze.app.web.serving import in_background
from echt_spitze.envs import echt_spitze_v0
from echt_spitze.envs.sheets.loading import load_sheet
from echt_spitze.envs.sheets.names import SHIPPED
from helpers import DATA, ROOT

CROWDED = DATA / "crowded.yaml"
RECORD = ROOT / "tests/fixtures/format-1/record.json"
PHONE = {"width": 360, "height": 740}

expect.set_options(timeout=60_000)  # only a failing test waits this long


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the browser tests need `chromium` on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """The start page. A script error, or a request to any other place, fails the test."""
    faults = []
    with in_background(Lobby([CROWDED], seed=0)) as address:
        context = browser.new_context(base_url=address, reduced_motion="reduce")
        context.set_default_timeout(180_000)  # the first move may have to compile the search
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda r: address in r.url or faults.append(r.url))
        page = context.new_page()
        page.goto("/")
        yield settled(page)
        context.close()
    assert not faults


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def click(page, selector):
    page.locator(selector).first.click()
    settled(page)


def press(page, key):
    page.keyboard.press(key)
    settled(page)


def start(page, sheet, *seats):
    page.check(f"[name=sheet][value={sheet}]")
    page.check(f"[name=players][value='{len(seats)}']")
    for index, name in enumerate(seats):
        page.locator("[name=seat]").nth(index).select_option(name)
    click(page, "#start")


def phase(page):
    return page.get_attribute("#game", "data-phase")


def make_a_move(page):
    if phase(page) == "draft":
        page.locator("button.die").first.click()
    click(page, ".choice" if phase(page) == "re-roll" else ".spot")


def numbers(page, selector):
    return [int(text) for text in page.locator(selector).all_inner_texts()]


def open_record(page, data):
    with page.expect_response("**/api/records"):
        page.set_input_files("#file", {"name": "a.json", "mimeType": "text/plain", "buffer": data})
    settled(page)


@pytest.mark.parametrize("sheet", SHIPPED)
def test_a_whole_game_by_clicks_scores_as_the_engine_does(page, sheet):
    start(page, sheet, "person", "best-v0")
    sides = set()
    while phase(page) != "over":
        make_a_move(page)
        sides.add(page.get_attribute(".paper", "data-side"))
    with page.expect_download() as download:
        page.click("#save")
    record = json.loads(download.value.path().read_text("utf-8"))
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
    expect(page.locator("#log")).to_contain_text("best-v0 put")


def test_a_whole_game_by_keyboard_on_a_phone(page):
    page.set_viewport_size(PHONE)
    start(page, "mini", "person")
    press(page, "ArrowRight")
    expect(page.locator("button.die").nth(1)).to_be_focused()
    press(page, "h")
    expect(page.locator(".die .value")).to_have_count(3)
    while phase(page) != "over":
        press(page, "Enter")
    expect(page.locator("#prompt")).to_contain_text("You scored")
    press(page, "u")
    assert phase(page) != "over"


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
    assert phase(stale) == phase(page) == "mark"
    assert stale.inner_text("#log") == page.inner_text("#log")


def test_a_record_opens_for_review_and_a_bad_one_leaves_it_there(page):
    open_record(page, RECORD.read_bytes())
    expect(page.locator("#legend")).to_contain_text("0 of")
    press(page, "ArrowRight")
    expect(page.locator("#legend")).to_contain_text("1 of")
    page.locator("#costly button").first.click()
    expect(page.locator("#costly [aria-current=true]")).to_contain_text("better:")
    for tag in ("played", "better"):
        expect(page.locator(f".move .{tag}")).to_be_visible()
    for data, answer in ((RECORD.read_bytes()[:500], "damaged"), (b" " * 5_000_000, "256 KiB")):
        open_record(page, data)
        expect(page.locator("#notice")).to_contain_text(answer)
        expect(page.locator("#stepper")).to_be_visible()


def test_names_stay_text_and_the_most_crowded_game_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    sheet, name = load_sheet(CROWDED), "<img src=x onerror=alert(1)>" + "W" * 70
    expect(page.locator("#sheets")).to_contain_text(sheet.name)
    fields = {"players": 4, "names": [name] * 4, "scores": None, "sheet": sheet.model_dump()}
    fields |= {"rolls": [[[0] * 6] * 2], "actions": []}
    open_record(page, json.dumps(json.loads(RECORD.read_text()) | fields).encode())
    expect(page.locator("#prompt")).to_contain_text(name)
    assert {goal.name for goal in sheet.goals} <= {*page.locator("th span").all_text_contents()}
    assert page.locator("body img, body script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_game_that_is_gone_leads_back_to_the_start(page):
    page.goto("/#gone")
    expect(page.locator("#notice")).to_contain_text("no longer held")
    expect(page.locator("#start")).to_be_visible()
