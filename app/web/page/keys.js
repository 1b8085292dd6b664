// The keyboard: shortcuts, and arrows that move over the dice and the grid as they lie on the screen.

import { $, focusPrompt } from "./dom.js";

const SHORTCUTS = { h: "#hint", u: "#undo", r: "#review", p: "#autoplay" };
const STEPS = { ArrowLeft: "#back", ArrowRight: "#forward" };
const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const OFF_LINE = 10_000; // Extra distance in pixels for a button that is not in line.

export function listenToKeys() {
  let usedPointer = false;
  addEventListener("pointerdown", () => (usedPointer = true));
  addEventListener("keydown", (event) => ((usedPointer = false), onKey(event)));
  // A menu that kept the focus after a click would take the up and down arrows for itself.
  $("#game").addEventListener("change", ({ target }) => usedPointer && target.matches("select") && focusPrompt());
}

function onKey(event) {
  const { key, target } = event;
  if (event.repeat && !(key in WAYS) && key !== "Tab" && target.matches("button")) return event.preventDefault();
  if ($("#game").hidden || $("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("select") && (key === "ArrowUp" || key === "ArrowDown")) return;
  if (event.repeat && !(key in WAYS)) return; // A held U would otherwise take back move after move.
  const reviewing = !$("#stepper").hidden;
  const putDown = key === "Escape" && $(".die[aria-pressed=true]") ? "#undo" : undefined;
  const button = $((reviewing ? STEPS[key] : putDown) ?? SHORTCUTS[key.toLowerCase()]);
  if (button?.checkVisibility()) button.click();
  else if (key in WAYS && !reviewing) neighbour(target, WAYS[key])?.focus();
  else return;
  event.preventDefault();
}

/** Return the nearest button in a direction. From elsewhere on the page, return the first move. */
function neighbour(from, [right, down]) {
  const buttons = [...$("#play").querySelectorAll("#next:not([hidden]), button.die, .move")];
  if (!buttons.includes(from)) return $(".spot") ?? buttons[0];
  const here = from.getBoundingClientRect();
  const distance = (button) => {
    const there = button.getBoundingClientRect();
    const x = (there.left + there.right - here.left - here.right) / 2;
    const y = (there.top + there.bottom - here.top - here.bottom) / 2;
    const [ahead, aside] = [x * right + y * down, Math.abs(x * down + y * right)];
    const inLine = aside < (right ? here.height : here.width) / 2;
    return ahead > 4 ? Math.hypot(x, y) + (inLine ? 0 : OFF_LINE) : Infinity;
  };
  return buttons.filter((button) => distance(button) < Infinity).sort((a, b) => distance(a) - distance(b))[0];
}
