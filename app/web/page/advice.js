// Ask the adviser for its numbers, and put them into words.

import { about } from "./api.js";
import { $, element } from "./dom.js";

const signed = (number) => (number < 0 ? "−" : "+") + Math.abs(number).toFixed(1);
const points = (number) => number.toFixed(1);

// The server says which of these measures its numbers are in.
const MEASURES = {
  "chance to win": { name: "chance to win", text: (number) => `${number.toFixed(1)}%` },
  "final lead": { name: "expected final lead in points", text: signed },
  "final score": { name: "expected final score", text: points },
  "round score": { name: "expected score after the round", text: points },
};

export const adviserName = () => $("#adviser").selectedOptions[0].text;
export const measureName = ({ measure }) => MEASURES[measure].name;
export const amount = ({ measure }, number) => MEASURES[measure].text(number);

/** Ask the adviser that is chosen on the page about a game. */
export const askAdviser = (game, route) => about(game, route, { adviser: $("#adviser").value });

/** Return the adviser's mean score if the game is a finished solo game, and otherwise null. */
export async function soloMean(game) {
  return game.phase === "over" && game.seats.length === 1 ? (await askAdviser(game, "mean")).mean : null;
}

export function hintLegend(hints) {
  const outlook = hints.estimates[hints.best] < 0 ? "You are far behind. " : "You are far ahead. ";
  const numbers = `Each number is your ${measureName(hints)} with that move, as ${adviserName()} estimates it.`;
  return `${hints.measure === "final lead" ? outlook : ""}${numbers} ★ is the move it recommends.`;
}

/** Return a badge with the estimate for the best of some actions. A chance is rounded to a percent. */
export function hintBadge(hints, actions) {
  const top = Math.max(...actions.map((action) => hints.estimates[action]));
  const chance = top < 1 ? "<1%" : top > 99 ? ">99%" : `${Math.round(top)}%`;
  const text = hints.measure === "chance to win" ? chance : amount(hints, top);
  return element("span", { class: actions.includes(hints.best) ? "value best" : "value" }, text);
}

/** Return the adviser's opinion of one move in a review. */
export function verdict(move) {
  if (move.better === move.played) return `${adviserName()} sees nothing better.`;
  const [top, got] = [move.at_best, move.as_played].map((number) => amount(move, number));
  if (top === got) return `It hardly matters, but ${adviserName()} would ${move.better_text}.`;
  return `Better: ${move.better_text}. The ${measureName(move)} is ${top} with that, and ${got} as played.`;
}
