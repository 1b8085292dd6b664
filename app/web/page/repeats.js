// A click often puts a new button under the pointer. This module stops a repeated click or tap from
// pressing that button, which the player has not yet seen.

import { notify } from "./requests.js";

const GUARDED = ".move, #next, #question button";
const MILLISECONDS = 1000;
const PIXELS = 16;

let last = { x: 0, y: 0, time: -Infinity };

/** Handle every click on the page before its button does. */
export function ignoreRepeats(event) {
  const { detail: count, clientX: x, clientY: y } = event;
  if (!count) return; // A click that comes from the keyboard has no count.
  const near = Math.hypot(x - last.x, y - last.y) < PIXELS;
  const repeated = count > 1 || (near && Date.now() - last.time < MILLISECONDS);
  if (repeated && event.target.closest(GUARDED)) {
    event.preventDefault();
    event.stopPropagation();
    if (event.target.closest(".move")) notify("That was a double click, so only its first click counted.");
  } else {
    last = { x, y, time: Date.now() };
  }
}
