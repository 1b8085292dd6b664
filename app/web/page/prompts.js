// The heading above the board: what to do now, or how the game ended.

import { $, counted, element, fill } from "./dom.js";
import { smallDice } from "./panels.js";

/** `next` is a button to put beside the heading: its text, and what it does. */
export function say([prompt, advice], next = null) {
  $("#prompt").textContent = prompt;
  fill($("#advice"), advice);
  $("#next").hidden = !next;
  $("#next").textContent = next?.text;
  $("#next").onclick = (event) => event.detail > 1 || next.go();
}

/** What the mover should do now, and why. */
export function instruction(position, slot) {
  const near = position.chain ? "beside any space that you marked this turn" : "next to your first mark";
  const [prompt, advice] = {
    draft: slot === null
      ? ["Take a die", missedTurn(position) ?? "It chooses a row or a column for you. A ? goes anywhere, and an X gives an extra mark."]
      : ["Put it on a row or a column", "Choose a lit number. Two of the other dice will decide where on that line you can mark."],
    "re-roll": ["Keep these two dice, or re-roll?", position.reach.length
      ? "Everyone marks with one of them. They would let you mark a ringed space."
      : "Everyone marks with one of them. They reach no open space on your line."],
    mark: ["Mark a lit space", position.moves.some((move) => move.extras)
      ? "A bubble gives its icon and turns your sheet over. +1 or +2 means that extra marks follow."
      : "A bubble gives its icon and turns your sheet over. A full line earns a star."],
    "extra mark": [`Make an extra mark (${position.xs} left)`, `An X lets you mark a lit space ${near}.`],
  }[position.phase];
  const { name } = position.seats[position.viewer];
  return [name === "You" ? prompt : `${name}: ${prompt}`, advice];
}

export function result({ seats, winners, ended }) {
  const points = counted(seats[winners[0]].score, "point");
  const names = winners.map((seat) => seats[seat].name).join(" and ");
  const verb = winners.length > 1 ? "share the win" : names === "You" ? "win" : "wins";
  return [seats.length === 1 ? `${names} scored ${points}` : `${names} ${verb} with ${points}`, ended];
}

/** A player with nothing to mark is not asked, and so would never see the dice that were to blame. */
function missedTurn({ log, viewer }) {
  const entry = log.find(({ seat, missed, new: isNew }) => isNew && seat === viewer && missed.length);
  return entry && element("span", { id: "missed" }, `Round ${entry.round} ended with `, smallDice(entry.missed),
    ", which left you no open space to mark.");
}
