import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from echt_spitze.app.web.lobby import Lobby
from echt_spitze.app.web.serving import in_background

from .pages import CROWDED, LAPTOP, new_tab, settled

# Flags that keep Chromium from contacting other hosts in the background.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

expect.set_options(timeout=60_000)  # Only a failing test waits this long.


@pytest.fixture(scope="package")
def browser():
    """Start Chromium, or Firefox if the variable TEST_FIREFOX gives its path."""
    firefox = os.environ.get("TEST_FIREFOX")
    with sync_playwright() as playwright:
        chromiums = "chromium", "chromium-browser", playwright.chromium.executable_path
        path = firefox or next(filter(None, map(shutil.which, chromiums)), None)
        if path is None:
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop("the browser tests need `chromium` on the PATH, or `playwright install chromium`")
        if firefox:
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        else:
            yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="package")
def server():
    lobby = Lobby()
    with in_background(lobby) as address:
        yield lobby, address


@pytest.fixture(scope="package")
def shared_tab(browser, server):
    """Return the tab that most tests use, because opening one is slow."""
    with new_tab(browser, server[1]) as tab:
        yield tab


@pytest.fixture
def visit(server, shared_tab):
    """Return a function that gives the server a fresh lobby, and loads the start page in a tab."""

    def load(sheets=(CROWDED,), agents=(), page=shared_tab.page):
        vars(server[0]).update(vars(Lobby(sheets, agents, seed=0)))
        page.goto("/")
        return settled(page)

    shared_tab.faults.clear()
    yield load
    shared_tab.page.unroute_all()
    shared_tab.page.set_viewport_size(LAPTOP)
    shared_tab.page.evaluate("location.origin.startsWith('http') && sessionStorage.clear()")
    assert not shared_tab.faults


@pytest.fixture
def page(visit):
    return visit()


@pytest.fixture
def own_page(browser, server, visit):
    """Return a tab with a touch screen and a browser context of its own, whose clock may be set."""
    with new_tab(browser, server[1], has_touch=True) as tab:
        yield visit(page=tab.page)
    assert not tab.faults
