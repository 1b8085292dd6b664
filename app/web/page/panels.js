// Everything around the board: what to do, the log, the points and the other sheets.

import { $, counted, element, fill, picture } from "./dom.js";

export function drawPanels(position) {
  const over = position.phase === "over";
  const { round, rounds, seats, viewer, sheet } = position;
  const limit = seats.length === 1 ? ` of ${rounds}` : ""; // with rivals, a game seldom gets that far
  $("#where").textContent = `Round ${round}${limit} · ${counted(seats[viewer].score, "point")} · ${sheet}`;
  $("#game").dataset.phase = position.phase;
  drawLog(position.log);
  drawScores(position, over);
  drawOthers(position);
}

export function say([prompt, advice]) {
  $("#prompt").textContent = prompt;
  $("#advice").textContent = advice;
}

/** What the mover should do now, and why. */
export function instruction(position, slot) {
  if (position.phase === "over") return result(position);
  const near = position.chain ? "beside any space that you marked this turn" : "next to your first mark";
  const [prompt, advice] = {
    draft: slot === null
      ? ["Take a die", "It chooses a row or a column for you. A ? goes anywhere, and an X gives an extra mark."]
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

export function result({ seats, winners }) {
  const points = counted(seats[winners[0]].score, "point");
  const names = winners.map((seat) => seats[seat].name).join(" and ");
  const verb = winners.length > 1 ? "share the win" : names === "You" ? "win" : "wins";
  const prompt = seats.length === 1 ? `${names} scored ${points}` : `${names} ${verb} with ${points}`;
  return [prompt, "The game is over. The table shows where each point came from."];
}

function drawLog(log) {
  const rounds = [...new Set(log.map(({ round }) => round))];
  const entry = ({ who, text, points, new: isNew }) =>
    element("li", { class: isNew ? "new" : null }, element("b", {}, who), ` ${text}`,
      points !== 0 && element("span", { class: "gain" }, `${points > 0 ? "+" : ""}${points}`));
  const lines = rounds.flatMap((number) => [
    element("li", { class: "round" }, `Round ${number}`),
    ...log.filter(({ round }) => round === number).map(entry),
  ]);
  fill($("#log"), log.length ? lines : element("li", {}, "Nothing yet."));
  $("#log").scrollTop = $("#log").scrollHeight;
}

function drawScores({ seats, sources, winners, ending }, over) {
  const cell = (source, { points, number: count, bonus }) => {
    const pips = "●".repeat(count) + "○".repeat(Math.max(source.spaces - count, 0));
    const progress = source.spaces > 5 ? `${count} of ${source.spaces}` : source.spaces ? pips : count ? `× ${count}` : "";
    const detail = bonus ? { large: "first", small: "later" }[bonus] : progress;
    return element("td", { class: bonus ? "done" : points ? null : "none" }, element("small", {}, detail), element("span", {}, String(points)));
  };
  const row = (source, index) => {
    const name = element("span", { title: source.name }, source.name);
    const heading = element("div", {}, picture(source.picture), element("p", {}, name, element("small", {}, source.worth)));
    return element("tr", {}, element("th", { scope: "row" }, heading), seats.map((seat) => cell(source, seat.tallies[index])));
  };
  const total = ({ score }, seat) => element("td", { class: winners.includes(seat) ? "total done" : "total" }, String(score));
  $("#points h2").textContent = over ? "Where the points came from" : "Points";
  $("#points .note").textContent = `Bonuses read first / later. Icons of unfinished sets score 1 each. ${over ? "" : ending}`;
  $("#scores").dataset.seats = seats.length;
  fill($("#scores"),
    element("thead", {}, element("tr", {}, element("td"), seats.map(({ name }) => element("th", { scope: "col" }, name)))),
    element("tbody", {}, sources.map(row)),
    element("tfoot", {}, element("tr", {}, element("th", { scope: "row" }, "Total"), seats.map(total))));
}

function drawOthers({ seats, viewer }) {
  const card = (kind, heading, sides) =>
    element("section", { class: `card ${kind}` }, element("h2", {}, ...heading), element("div", {}, sides.map(picture)));
  const own = seats[viewer];
  const whose = own.name === "You" ? "Your other side" : `${own.name}: the other side`;
  const rival = ({ name, score, sides }) => card("rival", [element("span", {}, name), element("span", {}, counted(score, "point"))], sides);
  $("#others").dataset.seats = seats.length;
  fill($("#others"), card("own", [whose], [own.sides[1 - own.side]]), seats.filter((seat) => seat !== own).map(rival));
}
