// Questions to the player, and the rules.

import { $, element, fill, focusPrompt } from "./dom.js";
import { seatMenu } from "./seats.js";

/** Return whether the player says `yes`. The focus starts on `no`, so a repeated Enter changes nothing. */
export async function ask(title, body, no, yes) {
  const dialog = $("#question");
  fill($("#question-title"), title);
  fill($("#question-body"), body);
  fill($("#no"), no);
  fill($("#yes"), yes);
  dialog.returnValue = "";
  focusPrompt(); // The focus returns there afterwards, and not to a move that Enter would make.
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  return dialog.returnValue === "yes";
}

/** Return a player for each seat whose agent is missing, or null if the game is only to be reviewed. */
export async function askWhoPlays({ missing, agents }) {
  const reason = ({ name, changed }) => element("p", {}, changed
    ? ["The checkpoint at ", element("b", {}, name), " is not the one that played this game."]
    : ["This server does not offer ", element("b", {}, name), " for this game."]);
  const menus = missing.map(({ seat }) => seatMenu(seat, agents, agents[0][0]));
  const body = [
    ...new Map(missing.map((agent) => [agent.name, reason(agent)])).values(),
    element("p", {}, "To have a player of your own back, restart the server with ", element("code", {}, "--agent"),
      " and that player's checkpoint. Or choose who plays from here on:"),
    element("div", { class: "seats" }, menus),
  ];
  const playOn = await ask("A player is missing", body, "Only review", "Play on");
  return playOn ? menus.map((menu) => menu.control.value) : null;
}

/** Show the general rules, followed by those of one sheet. */
export function showRules({ name, rules: { lines, dice, solo } }) {
  const faces = dice.map((die, index) => element("div", {}, `Die ${index + 1}: ${die.join(", ")}`));
  fill($("#rules-sheet"), `The ending, and this sheet: ${name}`);
  fill($("#sheet-rules"), lines.map((line) => element("li", {}, line)), element("li", {}, "The game uses these dice:", faces));
  $("#rules").dataset.solo = solo;
  $("#rules").showModal();
}
