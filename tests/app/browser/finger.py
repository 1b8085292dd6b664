"""Real touch events with their own timestamps, so that the machine's speed plays no part."""

import time

import pytest

from .pages import settled

PAUSE = 5.0  # Seconds before a tap that is meant.
STALL = 0.3  # A finger that stays down much longer than this, in real seconds, makes a long press.


class Finger:
    def __init__(self, page):
        if page.context.browser.browser_type.name != "chromium":
            pytest.skip("only Chromium takes touch events with timestamps")
        self.page, self.session = page, page.context.new_cdp_session(page)
        self.time = time.time() + 3600  # Ahead of the page's clock, however slowly the test runs.

    def tap(self, x, y, after=PAUSE):
        """Tap `after` seconds later than the last tap, and wait for the page."""
        self.time += after
        self.page.evaluate("""() => { window.tapped = false;
            addEventListener("click", () => (tapped = true), { capture: true, once: true }); }""")
        while True:
            began = time.monotonic()
            self._send("touchStart", {"x": x, "y": y, "radiusX": 12, "radiusY": 12})
            if time.monotonic() - began < STALL:
                break
            self._send("touchCancel")
        self._send("touchEnd")
        self.page.wait_for_function("() => tapped")
        settled(self.page)

    def _send(self, kind, *points):
        event = {"type": kind, "touchPoints": list(points), "timestamp": self.time}
        self.session.send("Input.dispatchTouchEvent", event)
