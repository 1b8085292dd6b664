"""Watching and reviewing keep their place and spoil nothing, even with a slow or lost server."""

import re

import pytest
from playwright.sync_api import expect

from echt_spitze.game.records import PERSON

from .pages import (
    PHONE,
    RECORD,
    answer,
    click,
    game_of,
    held,
    open_record,
    press,
    save,
    settled,
    start,
    sticking_out,
    wait_for,
)

TICK = 1100  # Milliseconds between two moves at the usual speed.


@pytest.fixture
def page(own_page):
    """Return a page whose clock stands still until the test runs it."""
    own_page.clock.pause_at(own_page.evaluate("Date.now() / 1000") + 3600)
    return own_page


def expect_step(page, step):
    expect(page.locator("#legend")).to_have_text(re.compile(f"^{step} of"))


def go_to(page, step):
    page.fill("#step", str(step))
    expect_step(page, step)


def listed_steps(page):
    return [int(each.get_attribute("data-step")) for each in page.locator("#costly button").all()]


def test_the_speed_sets_the_time_between_moves_and_pause_stops_them(page):
    start(page, "mini", "greedy-v0", "greedy-v0")
    page.clock.run_for(TICK)
    expect_step(page, 1)
    click(page, "text=Pause")
    page.clock.run_for(5 * TICK)
    page.select_option("#speed", "5")
    click(page, "text=Watch")
    for step in (2, 3):
        page.clock.run_for(TICK // 5 - 1)
        assert page.input_value("#step") == str(step - 1)
        page.clock.run_for(1)
        expect_step(page, step)


def test_four_agents_and_their_points_stay_in_view_when_paused(page):
    start(page, "level3", *["random"] * 4)
    for width, height in ((1280, 800), (1280, 720), (1024, 768), (768, 1024)):
        page.set_viewport_size({"width": width, "height": height})
        for _ in ("playing", "paused"):
            for part in page.locator("#board, #scores, .rival").all():
                expect(part).to_be_in_viewport(ratio=0.99)
            assert not sticking_out(page)
            click(page, "#autoplay")
    page.set_viewport_size(PHONE)
    assert not sticking_out(page)


def test_a_watcher_is_shown_no_mistake_that_is_still_to_come(page):
    start(page, "level1", "random", "random")
    click(page, "text=Pause")
    assert set(listed_steps(page)) <= {0}
    go_to(page, 20)
    so_far = listed_steps(page)
    assert 0 < max(so_far) <= 20
    go_to(page, 0)
    page.reload()
    assert listed_steps(settled(page)) == so_far
    expect(page.locator("#costly h2")).to_contain_text("so far")
    go_to(page, page.get_attribute("#step", "max"))
    assert max(listed_steps(page)) > 20
    expect(page.locator("#costly h2")).to_contain_text("Costliest moves")


def test_with_late_replies_watching_shows_every_move(page):
    start(page, "mini", "greedy-v0", "greedy-v0")
    page.select_option("#speed", "5")
    late = []
    page.route("**/positions/*", lambda route: late.append(route))
    for step in (1, 2, 3):
        page.clock.run_for(2 * TICK)
        wait_for(page, lambda step=step: len(late) == step)
        late[-1].continue_()
        expect_step(page, step)


def test_with_late_replies_the_arrows_end_at_the_step_that_was_asked_for(page):
    open_record(page, RECORD.read_bytes())
    with held(page, "**/positions/4?*"):
        with held(page, "**/positions/1?*"):
            press(page, *["ArrowRight"] * 4)
        expect_step(page, 1)
    expect_step(page, 4)


@pytest.mark.parametrize("message", ["does not answer", "no longer held"])
def test_watching_stops_when_the_server_has_gone_or_was_restarted(page, message):
    start(page, "mini", "greedy-v0", "greedy-v0")
    requests = []

    def fail(route):
        requests.append(route.request.url)
        if message == "does not answer":
            route.abort()
        else:
            route.continue_(url=re.sub("games/[^/]+", "games/gone", route.request.url))

    page.route("**/positions/*", fail)
    page.clock.run_for(TICK)
    expect(page.locator("#notice")).to_contain_text(message)
    expect(page.locator("#autoplay")).to_have_text("Watch")
    page.clock.run_for(10 * TICK)
    assert (len(requests), page.input_value("#step")) == (1, "1")


def test_a_wrong_files_error_gives_way_to_the_next_verdict(page):
    open_record(page, RECORD.read_bytes())
    for key in ("ArrowRight", "p"):
        open_record(page, b"wrong")
        expect(page.locator("#notice")).to_be_visible()
        press(page, key)
        expect(page.locator("#advice")).to_be_visible()


def test_new_asks_before_it_leaves_an_unsaved_watched_game_and_back_returns_to_the_place(page):
    start(page, "mini", "greedy-v0", "greedy-v0")
    go_to(page, 7)
    click(page, "#new")
    expect(page.locator("#question")).to_contain_text("not been saved")
    answer(page, "#yes")
    page.go_back()
    expect_step(page, 7)
    save(settled(page))
    click(page, "#new")
    expect(page.locator("#start")).to_be_visible()


def test_back_and_forward_keep_the_place_in_each_record(page):
    for record, step in ((RECORD.read_bytes(), 5), (game_of(PERSON), 9)):
        open_record(page, record)
        go_to(page, step)
    for move, step in ((page.go_back, 5), (page.go_forward, 9)) * 2:
        move()
        expect_step(page, step)
