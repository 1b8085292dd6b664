// Questions to the player, and the rules.

import { $, element, fill } from "./dom.js";
import { seatMenu } from "./setup.js";

/** Whether the player says `yes`. The focus starts on `no`, so a repeated Enter changes nothing. */
export function ask(title, body, no, yes) {
  const dialog = $("#question");
  fill($("#question-title"), title);
  fill($("#question-body"), body);
  fill($("#no"), no);
  fill($("#yes"), yes);
  $("#no").onclick = $("#yes").onclick = (event) => event.detail <= 1; // not the end of a double click
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** A player for each seat whose agent is missing, or null if the game is only to be reviewed. */
export async function askWhoPlays({ missing, agents }) {
  const names = [...new Set(missing.map(({ name }) => name))].join(" or ");
  const menus = missing.map(({ seat }) => seatMenu(seat, agents, agents[0]));
  const body = [
    element("p", {}, "This server does not offer ", element("b", {}, names), " for this game. To have a player of your own back, ",
      "restart it with ", element("code", {}, "--agent"), " and that name. Or choose who plays instead:"),
    element("div", { class: "seats" }, menus),
  ];
  const playOn = await ask("A player is missing", body, "Only review", "Play on");
  return playOn ? menus.map((menu) => menu.control.value) : null;
}

export function showRules(sheet, { lines, dice }) {
  const faces = dice.map((die, index) => element("div", {}, `Die ${index + 1}: ${die.join(", ")}`));
  fill($("#rules-sheet"), `The ending, and this sheet: ${sheet}`);
  fill($("#sheet-rules"), lines.map((line) => element("li", {}, line)),
    element("li", {}, "A game uses the first of these dice, two more than it has players:", faces));
  $("#rules").showModal();
}
