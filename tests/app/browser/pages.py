"""Use the page as a player would, and wait for conditions, never for time."""

import json
import re
import time
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from playwright.sync_api import Page

from echt_spitze.app.web.lobby import Lobby
from echt_spitze.game.records import Record, record_text
from helpers import DATA, ROOT

CROWDED = DATA / "crowded.yaml"
MINI = (ROOT / "game/sheets/mini.yaml").read_text()
RECORD = ROOT / "tests/fixtures/format-1/record.json"
PHONE = {"width": 320, "height": 640}
LARGE_PHONE = {"width": 390, "height": 720}
SIDEWAYS = {"width": 640, "height": 320}
LAPTOP = {"width": 1280, "height": 720}


class Tab(NamedTuple):
    page: Page
    faults: list  # Script errors, and requests to any place but the server.


@contextmanager
def new_tab(browser, address, **options):
    faults = []
    options |= {"base_url": address, "viewport": LAPTOP, "reduced_motion": "reduce"}
    with browser.new_context(**options) as context:
        context.set_default_timeout(180_000)  # The first move may have to compile the search.
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda r: address in r.url or faults.append(r.url))
        yield Tab(context.new_page(), faults)


def settled(page):
    """Wait until the page has done what was asked, or has a question."""
    idle = "body[aria-busy=false]:not(:has(#setup[aria-busy=true]))"
    page.wait_for_selector(f"{idle}, body:has(#question[open])")
    return page


def wait_for(page, condition):
    """Wait until Playwright's handlers have made a condition true."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(10)


@contextmanager
def held(page, pattern):
    """Keep the first request that matches from the server until the block ends."""
    routes = []
    page.route(pattern, lambda route: routes.append(route), times=1)
    yield
    wait_for(page, lambda: routes)
    routes[0].continue_()
    routes[0].request.response().finished()


def click_elsewhere(page):
    """Make sure that the next click is no repeat of the last, however soon it comes."""
    page.dispatch_event("h1", "click", {"detail": 1})


def answer(page, button):
    click_elsewhere(page)
    page.click(button)
    page.wait_for_selector("body[aria-busy=false]")


def click(page, selector):
    click_elsewhere(page)
    page.locator(selector).first.click()
    settled(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def start(page, sheet, *seats):
    page.check(f"[name=sheet][value='{sheet}']")
    page.check(f"[name=players][value='{len(seats)}']")
    settled(page)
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


def choose_file(page, field, name, data):
    with page.expect_response(re.compile(r"/api/\w+\?name=")):
        page.set_input_files(field, {"name": name, "mimeType": "text/plain", "buffer": data})
    settled(page)


def open_record(page, record):
    data = record_text(record).encode() if isinstance(record, Record) else record
    choose_file(page, "#file", "a.json", data)


def save(page):
    with page.expect_download() as download:
        click(page, "#save")
    return download.value.path().read_bytes()


def saved_actions(page):
    return tuple(json.loads(save(page))["actions"])


def game_of(*names, sheet="level1", players="random"):
    """Return a whole game that agents have played, with other names in its seats."""
    return replace(Lobby(seed=0).start(sheet, [players] * len(names)).record, names=names)


def until(record, reached):
    """Return the record up to the first action whose states before and after are as wanted."""
    states = record.replay.states
    return record.cut(next(n for n in range(len(record.actions)) if reached(*states[n : n + 2])))


def centre(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def overlap(one, other):
    return all(
        one[start] < other[start] + other[size] and other[start] < one[start] + one[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def sticking_out(page):
    """Return the buttons and texts that reach past the window."""
    return page.evaluate("""() => [...document.querySelectorAll("button, select, p, h2, td")]
        .filter((node) => node.getBoundingClientRect().right > document.documentElement.clientWidth)
        .map((node) => node.outerHTML)""")
