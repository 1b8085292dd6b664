"""Take the screenshots in docs/images. Needs `chromium` on the PATH."""

import io
import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from echt_spitze.app.web.lobby import Lobby
from echt_spitze.app.web.serving import in_background
from echt_spitze.display.painting import pixels
from echt_spitze.display.pictures import game_picture
from echt_spitze.game.records import PERSON, Record, record_text
from echt_spitze.game.state import DRAFT, MARK, State

IMAGES = Path(__file__).parents[1] / "images"
PHONE_WIDTH, PHONE_HEIGHT, GAP = 360, 680, 20


def game(sheet: str, names: tuple[str, str]) -> Record:
    """Return a game of `greedy` against `best`, with other names in the seats."""
    return replace(Lobby(seed=0).start(sheet, ["greedy", "best"]).record, names=names)


def until(record: Record, reached: Callable[[State], bool]) -> Record:
    return record.cut(next(n for n, state in enumerate(record.replay.states) if reached(state)))


def as_rendered() -> None:
    """Draw a game of four as an environment's `render` does."""
    whole = Lobby(seed=0).start("level2", ["best"] * 4).record
    record = until(whole, lambda s: s["round"] >= 8 and s["phase"] == MARK)
    picture = game_picture(record.setup, record.replay.views[-1])
    Image.fromarray(pixels(picture)).save(IMAGES / "game.png", optimize=True)


def settle(page: Page) -> None:
    page.wait_for_selector("body[aria-busy=false]:not(:has([aria-busy=true]))")


def open_record(page: Page, record: Record) -> None:
    page.goto("/")
    settle(page)
    data = record_text(record).encode()
    page.set_input_files("#file", {"name": "a.json", "mimeType": "text/plain", "buffer": data})
    page.wait_for_selector("#game")
    settle(page)


def use(page: Page, button: str) -> None:
    page.locator(button).first.dispatch_event("click")
    settle(page)


def on_a_laptop(page: Page) -> None:
    whole = game("level1", (PERSON, "best-v1"))
    open_record(page, until(whole, lambda s: (s["round"], s["phase"], s["seat"]) == (10, DRAFT, 0)))
    use(page, "#hint")
    use(page, ".die:has(.best)")
    page.hover(".spot:has(.best)")
    page.screenshot(path=IMAGES / "play.png")
    page.mouse.move(0, 0)
    open_record(page, whole)
    page.click("#costly button")
    page.wait_for_selector("#costly [aria-current=true]")
    page.screenshot(path=IMAGES / "review.png")


def on_a_phone(page: Page) -> None:
    whole = game("level2", (PERSON, PERSON))
    open_record(page, until(whole, lambda s: s["round"] >= 7 and s["phase"] == MARK))
    shots = [page.screenshot()]
    use(page, "#next")
    use(page, "#hint")
    shots.append(page.screenshot())
    open_record(page, whole.cut(len(whole.actions) - 1))
    use(page, "#next")
    use(page, f"[data-action='{whole.actions[-1]}']")
    shots.append(page.screenshot())
    strip = Image.new("RGB", (3 * PHONE_WIDTH + 2 * GAP, PHONE_HEIGHT), "grey")
    for index, shot in enumerate(shots):
        strip.paste(Image.open(io.BytesIO(shot)), (index * (PHONE_WIDTH + GAP), 0))
    strip.save(IMAGES / "phone.png", optimize=True)


if __name__ == "__main__":
    as_rendered()
    with in_background(Lobby(seed=0)) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        options = {"base_url": address, "reduced_motion": "reduce"}
        on_a_laptop(browser.new_page(viewport={"width": 1280, "height": 820}, **options))
        size = {"width": PHONE_WIDTH, "height": PHONE_HEIGHT}
        on_a_phone(browser.new_page(viewport=size, has_touch=True, **options))
