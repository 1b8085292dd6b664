// Everything around the board: the log, the points and the other sheets.

import { $, counted, element, fill, picture, placed } from "./dom.js";

/** Draw the panels. With `everyone`, the viewer's sheet gets a card just like the rivals' sheets. */
export function drawPanels(position, everyone = false) {
  const over = position.phase === "over";
  const { round, rounds, seats, viewer, sheet } = position;
  const limit = seats.length === 1 ? ` of ${rounds}` : ""; // With rivals, a game seldom gets that far.
  $("#where").textContent = `Round ${round}${limit} · ${counted(seats[viewer].score, "point")} · ${sheet}`;
  $("#game").dataset.phase = position.phase;
  drawLog(position.log);
  drawScores(position, over);
  drawOthers(position, everyone);
}

export const smallDice = (dice) => dice.map((die) => element("span", { class: "small-die" }, picture(die.picture)));

function drawLog(log) {
  const rounds = [...new Set(log.map(({ round }) => round))];
  const entry = ({ who, text, points, why, missed, new: isNew }) =>
    element("li", { class: isNew ? "new" : null }, element("b", {}, who), ` ${text}`,
      missed.length > 0 && " with ", smallDice(missed),
      points !== 0 && element("span", { class: "gain" }, `${points > 0 ? "+" : ""}${points}`),
      why !== "" && element("small", {}, why));
  const lines = rounds.flatMap((number) => [
    element("li", { class: "round" }, `Round ${number}`),
    ...log.filter(({ round }) => round === number).map(entry),
  ]);
  fill($("#log"), log.length ? lines : element("li", {}, "Nothing yet."));
  $("#log").scrollTop = $("#log").scrollHeight;
}

function drawScores({ seats, sources, winners, ending, takeovers }, over) {
  const solo = seats.length === 1;
  const cell = (source, { points, number: count, bonus }) => {
    const pips = "●".repeat(count) + "○".repeat(Math.max(source.spaces - count, 0));
    const progress = source.spaces > 5 ? `${count} of ${source.spaces}` : source.spaces ? pips : count ? `× ${count}` : "";
    const detail = bonus ? { large: solo ? "done" : "first", small: "later" }[bonus] : progress;
    return element("td", { class: bonus ? "done" : points ? null : "none" }, element("small", {}, detail), element("span", {}, String(points)));
  };
  const row = (source, index) => {
    const name = element("span", { title: source.name }, source.name);
    const heading = element("div", {}, picture(source.picture), element("p", {}, name, element("small", {}, source.worth)));
    return element("tr", {}, element("th", { scope: "row" }, heading), seats.map((seat) => cell(source, seat.tallies[index])));
  };
  const total = ({ score }, seat) => element("td", { class: winners.includes(seat) ? "total done" : "total" }, String(score));
  $("#points h2").textContent = over ? "Where the points came from" : "Points";
  $("#points .note").textContent = [
    solo ? "" : "Bonuses read first / later.",
    "Each icon scores 1 until its set is complete, and then the bonus replaces those points.",
    over ? "" : ending,
    ...takeovers,
  ].join(" ");
  $("#scores").dataset.seats = seats.length;
  fill($("#scores"),
    element("thead", {}, element("tr", {}, element("td"), seats.map(({ name }) => element("th", { scope: "col" }, name)))),
    element("tbody", {}, sources.map(row)),
    element("tfoot", {}, element("tr", {}, element("th", { scope: "row" }, "Total"), seats.map(total))));
}

function drawOthers({ seats, viewer }, everyone) {
  const side = ({ sides, latest }, index) =>
    element("div", { class: "side" }, picture(sides[index]), latest[index].map((box) => placed(element("div", { class: "latest" }), box)));
  const card = (kind, heading, sides) =>
    element("section", { class: `card ${kind}` }, element("h2", {}, ...heading), element("div", {}, sides));
  const whole = (seat) =>
    card("rival", [element("span", {}, seat.name), element("span", {}, counted(seat.score, "point"))], [side(seat, 0), side(seat, 1)]);
  const own = seats[viewer];
  const whose = own.name === "You" ? "Your other side" : `${own.name}: the other side`;
  const cards = everyone && seats.length > 1
    ? seats.map(whole)
    : [card("own", [whose], side(own, 1 - own.side)), ...seats.filter((seat) => seat !== own).map(whole)];
  $("#others").dataset.seats = seats.length;
  fill($("#others"), cards, element("p", { class: "note" }, "Orange frames show the marks of the last round."));
}
