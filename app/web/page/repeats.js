// Ignore the second half of a double click or tap. The first half often puts a new button under the
// pointer, which the player has not seen yet.

import { finishedAt, notify } from "./requests.js";

const GUARDED = ".move, #next, #undo, #start, #question button";
const AFTER_PRESS = 1000; // Milliseconds in which a second press at the same place is a repeat.
const AFTER_ANSWER = 300; // Milliseconds needed to see a slow answer, however long ago the press was.
const SLIP = 16; // Pixels that a hand moves without meaning to.
const FINGERTIP = 28; // Its width in pixels. Many screens report every touch as one pixel wide.

let down = null; // The pointerdown event of the coming click.
let last = null; // The last press that counted, with the box of its button.

export function ignoreRepeats() {
  // Browsers move a tap's click onto the nearest button. Only pointerdown says where the finger was.
  addEventListener("pointerdown", (event) => (down = event), { capture: true });
  addEventListener("click", onClick, { capture: true });
}

function onClick(event) {
  const { clientX: x, clientY: y, timeStamp: time, pointerType } = down ?? event;
  const press = { x, y, time, reach: SLIP + (pointerType === "touch" ? FINGERTIP / 2 : 0) };
  down = null;
  if (!event.detail) return; // The keyboard's clicks have no count.
  if (event.target.closest(GUARDED) && (event.detail > 1 || repeatsLast(press))) {
    event.preventDefault();
    event.stopPropagation();
    if (event.target.closest(".move")) notify("That was a double click, so only its first click counted.");
  } else {
    last = { ...press, box: event.target.closest("button")?.getBoundingClientRect() };
  }
}

function repeatsLast({ x, y, time, reach }) {
  if (!last || time > Math.max(last.time + AFTER_PRESS, finishedAt + AFTER_ANSWER)) return false;
  const { box } = last;
  const sameButton = box && box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
  return sameButton || Math.hypot(x - last.x, y - last.y) < reach;
}
