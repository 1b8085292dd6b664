// The keyboard: shortcuts, and arrows that move over the dice and the grid as they lie on screen.

import { $ } from "./dom.js";

const SHORTCUTS = { h: "#hint", u: "#undo", r: "#review", p: "#autoplay" };
const WAYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const OFF_LINE = 10_000; // in pixels: any button in line comes before those that are not

export function onKey(event) {
  const { key, target } = event;
  if (event.repeat && !(key in WAYS) && key !== "Tab" && target.matches("button")) return event.preventDefault();
  if ($("#game").hidden || $("dialog[open]") || target.matches("select")) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const reviewing = !$("#stepper").hidden;
  const steps = reviewing ? { ArrowLeft: "#back", ArrowRight: "#forward" } : {};
  const putDown = { Escape: ".die[aria-pressed=true]" };
  const button = $(steps[key] ?? putDown[key] ?? SHORTCUTS[key.toLowerCase()]);
  if (button?.checkVisibility()) button.click();
  else if (key in WAYS && !reviewing) neighbour(target, WAYS[key])?.focus();
  else return;
  event.preventDefault();
}

/** The nearest button in a direction. From anywhere else on the page, it is the first button. */
function neighbour(from, [right, down]) {
  const buttons = [...$("#play").querySelectorAll("#next:not([hidden]), button.die, .move")];
  if (!buttons.includes(from)) return buttons[0];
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
