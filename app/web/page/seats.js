// The menu in which a seat's player is chosen.

import { element, offer } from "./dom.js";

const ABOUT = new Map([
  ["optimal", "plays perfectly"],
  ["best-v1", "our strongest trained agent"],
  ["best-v0", "very strong"],
  ["general-v0", "trained on many sheets"],
  ["ppo-v0", "a trained policy"],
  ["greedy-v0", "thinks one round ahead"],
  ["random", "the easiest"],
]);

/** Return a labelled menu for a seat. Each of the `agents` is a full name and the name to show. */
export function seatMenu(seat, agents, chosen) {
  const described = ([name, shown]) => [name, ABOUT.has(name) ? `${shown} (${ABOUT.get(name)})` : shown];
  const select = offer(element("select", { name: "seat" }), [["person", "a person"], ...agents.map(described)], chosen);
  return element("label", {}, `Seat ${seat + 1}`, select);
}
