"""The page, in a real Chromium."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from echt_spitze.app.web.lobby import Lobby
from echt_spitze.app.web.serving import in_background
from echt_spitze.envs import echt_spitze_v0, sheet_dict
from echt_spitze.game.records import PERSON, Record, record_text
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet
from echt_spitze.game.sheets.names import SHIPPED
from echt_spitze.game.state import EXTRA, KEEP, MARK, REROLL
from helpers import DATA, ROOT

CROWDED = DATA / "crowded.yaml"
RECORD = ROOT / "tests/fixtures/format-1/record.json"
PHONE = {"width": 320, "height": 640}
TABLET = {"width": 768, "height": 1024}

expect.set_options(timeout=60_000)  # only a failing test waits this long


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("the browser tests need `chromium` on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def visiting(browser, address, **options):
    """The start page. A script error, or a request to any other place, fails the test."""
    faults = []
    with browser.new_context(base_url=address, reduced_motion="reduce", **options) as context:
        context.set_default_timeout(180_000)  # the first move may have to compile the search
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda r: address in r.url or faults.append(r.url))
        page = context.new_page()
        page.goto("/")
        yield settled(page)
    assert not faults


@pytest.fixture
def address():
    with in_background(Lobby([CROWDED], seed=0)) as address:
        yield address


@pytest.fixture
def page(browser, address):
    with visiting(browser, address) as page:
        yield page


@pytest.fixture
def phone(browser, address):
    with visiting(browser, address, viewport=PHONE, has_touch=True, is_mobile=True) as page:
        yield page


def settled(page):
    """Wait until the page has done what was asked, or has a question."""
    page.wait_for_selector("body[aria-busy=false], body:has(#question[open])")
    return page


def answer(page, button):
    page.click(button)
    page.wait_for_selector("body[aria-busy=false]")


def click(page, selector):
    page.locator(selector).first.click()
    settled(page)


def press(page, key):
    page.keyboard.press(key)
    settled(page)


def start(page, sheet, *seats):
    page.check(f"[name=sheet][value='{sheet}']")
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


def game_of(*names, sheet="level1", players="random"):
    """A whole game by agents, under other names."""
    return replace(Lobby(seed=0).start(sheet, [players] * len(names)).record, names=names)


def until(record, reached):
    """The record up to the first action whose states before and after are as wanted."""
    states = record.replay.states
    return record.cut(next(n for n in range(len(record.actions)) if reached(*states[n : n + 2])))


def centre(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def sticking_out(page):
    """The buttons and texts that reach past the window."""
    return page.evaluate("""() => [...document.querySelectorAll("button, select, p, h2, td")]
        .filter((node) => node.getBoundingClientRect().right > document.documentElement.clientWidth)
        .map((node) => node.outerHTML)""")


@pytest.mark.parametrize("sheet", SHIPPED)
def test_a_whole_game_by_clicks_scores_as_the_engine_does(page, sheet):
    start(page, sheet, "person", "best-v0")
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
    expect(stale.locator("#game")).to_have_attribute("data-phase", "mark")
    assert phase(page) == "mark"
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
    for data, cause in ((RECORD.read_bytes()[:500], "damaged"), (b" " * 5_000_000, "256 KiB")):
        open_record(page, data)
        expect(page.locator("#notice")).to_contain_text(re.compile(f"record. a.json.*{cause}"))
        expect(page.locator("#stepper")).to_be_visible()


def test_names_stay_text_and_the_most_crowded_game_fits_a_phone(page):
    page.set_viewport_size(PHONE)
    sheet, name = load_sheet(CROWDED), "<img src=x onerror=alert(1)>" + "W" * 70
    expect(page.locator("#sheets")).to_contain_text(sheet.name)
    fields = {"players": 4, "names": [name] * 4, "scores": None, "sheet": sheet.model_dump()}
    fields |= {"rolls": [[[0] * 6] * 2], "actions": []}
    open_record(page, json.dumps(json.loads(RECORD.read_text()) | fields).encode())
    expect(page.locator("#question")).to_contain_text(name)
    assert not sticking_out(page)
    answer(page, "#no")
    expect(page.locator("#scores")).to_contain_text(name)
    assert {goal.name for goal in sheet.goals} <= {*page.locator("th span").all_text_contents()}
    assert page.locator("body img, body script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_a_game_that_is_gone_leads_back_to_the_start(page):
    page.goto("/#gone")
    expect(page.locator("#notice")).to_contain_text("no longer held")
    expect(page.locator("#start")).to_be_visible()


# Two people at one screen


def test_a_repeated_enter_cannot_pass_a_hand_over_or_move_for_the_next_person(page):
    start(page, "level1", PERSON, PERSON)
    for name in ("Player 1", "Player 2"):
        for _ in range(3):
            press(page, "Enter")
        expect(page.locator("#cover")).to_contain_text(f"Pass the screen to {name}")
        for key in ("Tab", "Enter", "Enter", "Enter"):
            press(page, key)
        expect(page.locator("#prompt")).to_have_text(f"{name}: Take a die")
        for key in ("ArrowRight", "Enter", "Enter"):
            press(page, key)
    expect(page.locator("#log b")).to_have_text(["Player 1", "Player 2"])


def test_on_a_phone_repeated_taps_cannot_pass_a_hand_over_and_marks_stay_secret(phone):
    def tap(selector, times=1):
        place = centre(phone, selector)
        for _ in range(times):
            phone.touchscreen.tap(*place)
            settled(phone)
        assert not sticking_out(phone)

    start(phone, "level1", PERSON, PERSON)
    for _ in range(2):
        tap("#next", times=2)
        tap("button.die")
        tap(".spot", times=3)
        expect(phone.locator("#cover")).to_be_visible()
    tap("#next")
    tap(".choice")
    blank = phone.inner_html(".face:first-child svg")
    while phone.locator(".spot").count():
        tap(".spot")
    expect(phone.locator("#cover")).to_contain_text("Player 2")
    expect(phone.locator("#cover")).to_contain_text("look away")
    assert phone.locator(".move, .die, .paper").count() == 0
    tap("#next")
    assert phone.inner_html(".rival .side:first-child svg") == blank
    phone.reload()
    expect(phone.locator("#cover")).to_be_visible()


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


# Hints and reviews


def test_hints_are_chances_to_win_and_a_failed_one_hides_no_move(page):
    start(page, "level1", PERSON, "greedy-v0")
    press(page, "h")
    expect(page.locator("#legend")).to_contain_text("your chance to win")
    expect(page.locator(".die .value")).to_have_text([re.compile(r"^[3-6]\d%$")] * 4)
    expect(page.locator(".value.best")).to_have_count(1)
    page.route("**/hints?*", lambda route: route.abort())
    make_a_move(page)
    expect(page.locator("#notice")).to_contain_text("does not answer")
    expect(page.locator("#log")).to_contain_text("You put")
    assert (phase(page), page.locator(".value").count()) == ("re-roll", 0)


def test_a_review_lists_the_chosen_seats_moves_and_keeps_its_place(page):
    open_record(page, game_of("runs/unknown", PERSON))
    movers = page.locator("#costly button b:first-child")
    expect(movers).to_have_text([re.compile(", You$")] * 5)
    expect(page.locator("#undo")).to_be_disabled()
    page.select_option("#whose", label="runs/unknown")
    expect(movers).to_have_text([re.compile(", runs/unknown$")] * 5)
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


# Saving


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


@contextmanager
def playing(browser, *options):
    """The page of a real `echt-spitze play`."""
    command = [sys.executable, "-m", "echt_spitze.app.cli", "play", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with visiting(browser, process.stdout.readline().split()[1]) as page:
                yield page
        finally:
            process.send_signal(signal.SIGINT)


def test_a_game_against_a_trained_agent_is_saved_and_opened_after_a_restart(browser, command):
    small = "settings.games=16 settings.width=16 steps=2000 checks.count=1 checks.games=8 threads=1"
    assert command(f"train td env.sheet=mini@3 env.players=2 {small} --out mine")[0] == 0
    with playing(browser, "--agent", "mine", "--seed", "0") as page:
        start(page, "own1", PERSON, "mine")
        for _ in range(4):
            make_a_move(page)
        record, shown = save(page), page.inner_text("#game")
    assert "mine put" in shown

    with in_background(Lobby(agents=["mine"])) as address, visiting(browser, address) as page:
        open_record(page, record)
        assert (page.is_visible("#question"), page.inner_text("#game")) == (False, shown)
        press(page, "h")
        for adviser in ("general-v0", "mine"):
            page.select_option("#adviser", adviser)
            expect(settled(page).locator("#legend")).to_contain_text(f"as {adviser} estimates")

    with in_background(Lobby()) as address, visiting(browser, address) as page:
        open_record(page, record)
        expect(page.locator("#question")).to_contain_text("does not offer mine")
        answer(page, "#no")
        expect(page.locator("#stepper")).to_be_visible()
        click(page, "#review")
        page.select_option("#question select", "greedy-v0")
        answer(page, "#yes")
        make_a_move(page)
        later = json.loads(save(page))
    actions = json.loads(record)["actions"]
    assert (later["names"], later["actions"][: len(actions)]) == ([PERSON, "greedy-v0"], actions)


# Following the game


def test_a_rivals_last_marks_are_framed_and_located(page):
    record = game_of(PERSON, "greedy-v0", players="greedy")
    marks = record.replay.states["marks"][:, 1]
    record = until(record, lambda before, _: before["marks"][1] and before["seat"] == 0)
    open_record(page, record)
    assert page.locator(".rival .latest").count() == int(marks[len(record.actions)]).bit_count()
    expect(page.locator("#log")).to_contain_text(re.compile(r"greedy-v0 [a-z ]+ row ., column ."))


def test_a_re_roll_that_leaves_nothing_to_mark_is_shown(page):
    def in_vain(before, after):
        return before["phase"] == REROLL and after["round"] > before["round"]

    whole = game_of(PERSON)
    steps = len(until(whole, in_vain).actions)
    open_record(page, whole.cut(steps + 1))
    expect(page.locator("#missed")).to_contain_text("no open space")
    expect(page.locator("#missed .small-die")).to_have_count(2)


def test_the_rules_tell_the_ending_of_the_sheet_at_hand(page):
    page.check("[name=sheet][value=mini]")
    page.click("#help")
    expect(page.locator("#rules")).to_contain_text(f"after round {load_sheet('mini').round_limit}")
    page.keyboard.press("Escape")
    start(page, "level1", PERSON)
    page.click("#help")
    expect(page.locator("#rules")).to_contain_text("someone completes 3 icon sets")


def test_arrows_move_over_the_grid_as_a_grid(page):
    sheet = sheet_dict("level1") | {"dice": ["?x ?x ?x ?x ?x ?x"] * 6}
    row_4, row_4_column_4 = 3, 62 + 18
    actions = (row_4, KEEP, row_4_column_4)
    open_record(page, Record(GameSetup(sheet, 1), (PERSON,), [[[0] * 3] * 2], actions))
    expect(page.locator(".spot").first).to_be_focused()
    page.get_by_label("mark row 5, column 3").focus()
    path = {"Right": (5, 4), "Up": (3, 4), "Down": (5, 4), "Left": (5, 3)}
    for key, (row, column) in path.items():
        page.keyboard.press(f"Arrow{key}")
        expect(page.get_by_label(f"mark row {row}, column {column}")).to_be_focused()


def test_four_agents_are_watched_with_everything_in_view_and_at_a_chosen_speed(page):
    page.clock.install()
    start(page, "level3", *["greedy-v0"] * 4)
    page.clock.pause_at(page.evaluate("Date.now() / 1000") + 1)
    for part in ("#board", "#scores", ".rival:nth-child(4)"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.click("text=Pause")
    page.fill("#step", "10")
    page.clock.run_for(5000)
    page.select_option("#speed", "5")
    page.click("text=Watch")
    page.clock.run_for(1150)
    expect(page.locator("#legend")).to_contain_text("15 of")
    for size in (TABLET, PHONE):
        page.set_viewport_size(size)
        assert not sticking_out(page)


def test_an_icon_keeps_its_colours_when_it_is_marked(page):
    def bright_colours():
        shot = Image.open(io.BytesIO(page.locator("#board").screenshot())).convert("RGB")
        return {c for n, c in shot.getcolors(1 << 24) if n > 300 and max(c) - min(c) > 120}

    record = game_of("greedy-v0", sheet="mini", players="greedy")
    front = load_sheet("mini").board("(") % (1 << 25)
    steps = len(until(record, lambda s, _: s["marks"][0] & front and not s["sides"][0]).actions)
    open_record(page, record)
    before = bright_colours()
    page.fill("#step", str(steps))
    expect(page.locator("#legend")).to_contain_text(f"{steps} of")
    assert len(before) >= 2
    assert before <= bright_colours()


# Other sheets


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


def test_a_sheet_file_is_opened_from_the_page(page):
    text = (ROOT / "game/sheets/mini.yaml").read_text()
    choose_file(page, "#sheet-file", "mine.yaml", text.replace("star:", "stars:").encode())
    expect(page.locator("#notice")).to_contain_text(re.compile(r"mine.yaml, line \d+.*'star'"))
    text = re.sub("(?m)^name:.*", "name: <b>Mine</b>", text).replace("star: ", "star: 1")
    choose_file(page, "#sheet-file", "mine.yaml", text.encode("utf-16"))
    click(page, "#start")
    expect(page.locator("#where")).to_contain_text("<b>Mine</b>")
    make_a_move(page)
    expect(page.locator("#log")).to_contain_text("general-v0 put")
