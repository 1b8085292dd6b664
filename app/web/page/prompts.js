// The heading above the board, which says what to do now or how the game ended.

import { adviserName } from "./advice.js";
import { $, counted, element, fill } from "./dom.js";
import { smallDice } from "./panels.js";

/** Show a heading with a line under it. `next` gives the text and the action of a button beside them. */
export function say([prompt, advice], next = null) {
  $("#prompt").textContent = prompt;
  fill($("#advice"), advice);
  $("#next").hidden = !next;
  $("#next").textContent = next?.text;
  $("#next").onclick = next?.go;
}

/** Return a heading and a line that tell the mover what to do now, and why. */
export function instruction(position, slot) {
  const near = position.chain ? "beside any space that you marked this turn" : "next to your first mark";
  const use = position.seats.length === 1 ? "You mark with one of them." : "Everyone marks with one of them.";
  const [prompt, advice] = {
    draft: slot === null
      ? ["Take a die", missedTurn(position) ?? "It chooses a row or a column for you. A ? goes anywhere, and an X gives an extra mark."]
      : ["Put it on a row or a column", "Choose a lit number. Two of the other dice will decide where on that line you can mark."],
    "re-roll": ["Keep these two dice, or re-roll?", position.reach.length
      ? `${use} They would let you mark a ringed space.`
      : `${use} They reach no open space on your line.`],
    mark: ["Mark a lit space", position.moves.some((move) => move.extras)
      ? "A bubble gives its icon and turns your sheet over. +1 or +2 means that extra marks follow."
      : "A bubble gives its icon and turns your sheet over. A full line earns a star."],
    "extra mark": [`Make an extra mark (${position.xs} left)`, `An X lets you mark a lit space ${near}.`],
  }[position.phase];
  const { name } = position.seats[position.viewer];
  return [name === "You" ? prompt : `${name}: ${prompt}`, advice];
}

/** Return a heading and a line about the end. `mean` is the adviser's mean score in a solo game. */
export function result({ seats, winners, ended }, mean) {
  const { score } = seats[winners[0]];
  const points = counted(score, "point");
  const names = winners.map((seat) => seats[seat].name).join(" and ");
  const verb = winners.length > 1 ? "share the win" : names === "You" ? "win" : "wins";
  if (seats.length > 1) return [`${names} ${verb} with ${points}`, ended];
  return [`${names} scored ${points}`, mean === null ? ended : `${comparison(score, mean)} ${ended}`];
}

function comparison(score, mean) {
  const gap = `${Math.abs(score - mean).toFixed(1)} ${score < mean ? "below" : "above"}`;
  return `That is ${gap} the ${mean.toFixed(1)} that ${adviserName()} scores on average.`;
}

/** Show the dice that left the viewer nothing to mark. The game skips that turn, so they are easily missed. */
function missedTurn({ log, viewer }) {
  const entry = log.find(({ seat, missed, new: isNew }) => isNew && seat === viewer && missed.length);
  return entry && element("span", { id: "missed" }, `Round ${entry.round} ended with `, smallDice(entry.missed),
    ", which left you no open space to mark.");
}
