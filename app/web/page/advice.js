// The adviser's numbers, in words that a player can use.

import { $, element } from "./dom.js";

const MEASURES = {
  "chance to win": { name: "chance to win", unit: "%" },
  "final score": { name: "expected final score", unit: "" },
};

/** The adviser chosen on the page, as the fields of a request. */
export const chosenAdviser = () => ({ adviser: $("#adviser").value });

export const measureName = ({ measure }) => MEASURES[measure].name;
export const amount = ({ measure }, number) => number.toFixed(1) + MEASURES[measure].unit;

export function hintLegend(hints) {
  return `Each number is your ${measureName(hints)} with that move, as ${hints.adviser} estimates it. ★ is the move it would make.`;
}

/** The estimate for the best of some actions. A chance is only good to a whole percent. */
export function hintBadge(hints, actions) {
  const top = Math.max(...actions.map((action) => hints.estimates[action]));
  const chance = top < 1 ? "<1%" : top > 99 ? ">99%" : `${Math.round(top)}%`;
  const text = hints.measure === "chance to win" ? chance : amount(hints, top);
  return element("span", { class: actions.includes(hints.best) ? "value best" : "value" }, text);
}

export function verdict(review, move) {
  if (!move.cost) return `${review.adviser} sees nothing better.`;
  if (!move.loss) return `It hardly matters, but ${review.adviser} would ${move.better_text}.`;
  const [top, got] = [move.estimate + move.loss, move.estimate].map((number) => amount(review, number));
  return `Better: ${move.better_text}. The ${measureName(review)} is ${top} with that, and ${got} as played.`;
}
