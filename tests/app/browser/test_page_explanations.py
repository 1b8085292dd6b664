"""The page explains the game, and fits every screen."""

import io
import json
import re
from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import expect

from echt_spitze.agents import solve
from echt_spitze.app.web.lobby import Lobby
from echt_spitze.display.icons import SPARE
from echt_spitze.envs import sheet_dict
from echt_spitze.game.records import PERSON, Record
from echt_spitze.game.setup import GameSetup
from echt_spitze.game.sheets.loading import load_sheet
from echt_spitze.game.sheets.reading import parse_sheet
from echt_spitze.game.state import DRAFT, KEEP, PASS, REROLL

from .pages import (
    CROWDED,
    LARGE_PHONE,
    MINI,
    PHONE,
    RECORD,
    SIDEWAYS,
    answer,
    click,
    game_of,
    make_a_move,
    open_record,
    overlap,
    phase,
    press,
    start,
    sticking_out,
    until,
)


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


def test_far_behind_the_hints_show_the_expected_points(page):
    whole = replace(
        Lobby(seed=0).start("level1", ["random", "best"]).record, names=(PERSON, "best-v1")
    )

    def far_behind(state, _):
        return state["scores"][1] > state["scores"][0] + 20 and (state["phase"], state["seat"]) == (
            DRAFT,
            0,
        )

    open_record(page, until(whole, far_behind))
    press(page, "h")
    expect(page.locator("#legend")).to_contain_text(
        "far behind. Each number is your expected final lead"
    )
    hints = page.locator(".value").all_inner_texts()
    assert all(re.fullmatch(r"\N{MINUS SIGN}\d\d\.\d", hint) for hint in hints)
    assert len(set(hints)) > 1


def test_the_log_explains_why_a_set_adds_less_than_its_bonus(page):
    whole = game_of(PERSON, sheet="mini", players="greedy")
    open_record(page, whole.cut(len(until(whole, lambda _, after: after["goals"][0]).actions) + 1))
    bonus = page.inner_text("#scores .done span")
    expect(page.locator("#log small")).to_contain_text(f"bonus of {bonus} replaces the 1 point for")


def test_a_solo_game_speaks_of_no_rivals_and_ends_with_the_advisers_mean(page):
    page.check("[name=sheet][value=level2]")
    page.check("[name=players][value='1']")
    click(page, "#help")
    texts = [page.inner_text("#rules")]
    press(page, "Escape")
    whole = game_of(PERSON, sheet="mini", players="greedy")
    open_record(page, whole.cut(1))
    texts.append(page.inner_text("#game"))
    open_record(page, whole)
    answer(page, "#yes")
    click(page, "#review")
    expect(page.locator("#advice")).to_contain_text("on average")
    texts.append(page.inner_text("#game"))
    assert not re.findall("(?i)everyone|someone|nobody|whoever|others|later| wins| / ", str(texts))
    gap = abs(whole.scores[0] - solve("mini"))
    expect(page.locator("#advice")).to_contain_text(f"That is {gap:.1f} ")
    expect(page.locator("#advice")).to_contain_text(f"the {solve('mini'):.1f} that optimal scores")


def test_an_icon_named_heart_gets_the_heart(page):
    text = MINI.replace("apple", "cat").replace("banana", "Moon").replace("cherry", "heart")
    open_record(page, Record(GameSetup(parse_sheet(text), 1), (PERSON,), [[[0] * 3] * 2]))
    for name, drawing in (("cat", "triangle"), ("Moon", "moon"), ("heart", "heart")):
        picture = page.locator("#scores th", has_text=name).locator("path")
        expect(picture).to_have_attribute("d", SPARE[drawing][0].path)


@pytest.mark.parametrize("size", [PHONE, SIDEWAYS], ids=["upright", "sideways"])
def test_on_a_phone_the_whole_board_is_in_view_and_no_notice_covers_or_moves_it(page, size):
    page.set_viewport_size(size)
    start(page, "level1", PERSON, "greedy-v0")
    make_a_move(page)
    board = page.locator("#board").bounding_box()
    click(page, "#undo")
    for part in ("#board", "#dice", "#notice"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.locator("#board").bounding_box() == board
    assert not overlap(page.locator("#notice").bounding_box(), board)
    assert not sticking_out(page)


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
    expect(page.locator("#rules")).to_contain_text("you complete 3 icon sets")


@pytest.mark.parametrize("size", [PHONE, LARGE_PHONE, SIDEWAYS], ids=["small", "large", "sideways"])
def test_on_a_phone_buttons_fit_a_finger_and_badges_hide_no_bubble_behind(own_page, size):
    page = own_page
    page.set_viewport_size(size)
    sheet = sheet_dict("level1") | {"dice": ["?x ?x ?x ?x ?x ?x"] * 6}
    open_record(page, Record(GameSetup(sheet, 1), (PERSON,), [[[0] * 3] * 2], (3, KEEP)))

    def check(badges):
        expect(page.locator(badges).first).to_be_visible()
        buttons = page.locator("nav button, .choice, #stepper button").filter(visible=True)
        assert min(button.bounding_box()["height"] for button in buttons.all()) >= 44
        behind = page.locator(".face[aria-hidden=false] path[stroke-dasharray]").all()
        icons = [icon.bounding_box() for icon in behind]
        boxes = [badge.bounding_box() for badge in page.locator(f"{badges}, .extras").all()]
        assert icons
        assert not any(overlap(icon, box) for icon in icons for box in boxes)

    press(page, "h")
    check(".space .value")
    click(page, ".space:has(.extras)")
    check(".space .value")
    click(page, f"[data-action='{PASS}']")
    press(page, "r")
    page.fill("#step", "2")
    expect(page.locator("#legend")).to_contain_text("2 of")
    check(".space .tags")


def test_the_solo_points_table_calls_a_bonus_a_bonus(page):
    start(page, "mini", PERSON)
    apple = load_sheet("mini").goals[0]
    expect(page.locator("#scores tbody th small").first).to_have_text(f"bonus {apple.large}")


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
