// The start page: choose a sheet, and who sits where.
//
// Only the player's own input changes which sheet is chosen. The server's answer about that sheet
// adds its picture and its agents, and an answer about an earlier choice is dropped.

import { api, Refusal, upload } from "./api.js";
import { $, element, fill, offer, onFile, picture } from "./dom.js";
import { act, attempt, notify } from "./requests.js";
import { seatMenu } from "./seats.js";

const RANDOM_NUMBERS = 1_000_000; // Short enough to tell a friend.

let families = []; // The shipped sheets in whose style sheets can be generated.
let card = null; // The id of the card that is chosen while no number is typed.
let agents = []; // The agents in the seats' menus.
let answer = null; // The promise of the server's answer about the present choice.
const picked = []; // The player that the user has picked for each seat, if any.

const players = () => Number($("[name=players]:checked").value);
const generated = () => $("#number").value && `${$("#family").value}@${$("#number").value}`;
const shownSeats = () => new FormData($("#setup")).getAll("seat");

export function buildSetup(menu) {
  families = menu.families;
  offer($("#family"), families.map((family) => [family, family]));
  fill($("#counts"), [1, 2, 3, 4].map((n) => radio("players", n, String(n))));
  $(`[name=players][value="${menu.players}"]`).checked = true;
  $("#counts").onchange = () => (drawSeats(), refresh());
  $("#sheets").onchange = ({ target }) => chooseCard(target.value);
  $("#family").onchange = () => (generated() ? refresh() : chooseAtRandom());
  $("#number").oninput = readNumber;
  $("#random").onclick = chooseAtRandom;
  $("#seats").onchange = ({ target }) => (picked[[...$("#seats").children].indexOf(target.parentNode)] = target.value);
  onFile($("#open-sheet"), $("#sheet-file"), (file) => act(() => openSheet(file)));
  drawCards(menu.sheets);
  chooseCard(menu.sheets[0].id);
}

/** Return the server's answer about the chosen sheet. After a failed request, it asks again. */
export async function chosenSheet() {
  const asked = answer;
  const sheet = await asked.catch(() => (asked === answer ? askServer() : null));
  return asked === answer ? sheet : chosenSheet();
}

/** Return the request that starts the game which the page shows. */
export async function chosenGame() {
  const before = shownSeats();
  const { id } = await chosenSheet();
  const seats = shownSeats();
  const lost = before.find((name, seat) => name === picked[seat] && name !== seats[seat]);
  if (lost) throw new Refusal(`The agent ${lost} does not play this game. Please check who plays, and start again.`);
  return { sheet: id, seats };
}

async function openSheet(file) {
  const before = answer;
  const { sheets, opened } = await upload("sheets", file);
  drawCards(sheets);
  if (!sheets.some(({ id }) => id === card)) card = opened; // The file has replaced its earlier version.
  if (answer === before) chooseCard(opened);
  else refresh();
}

function chooseCard(id) {
  card = id;
  $("#number").value = "";
  if (families.includes(id)) $("#family").value = id;
  refresh();
}

function chooseAtRandom() {
  $("#number").value = Math.floor(Math.random() * RANDOM_NUMBERS);
  refresh();
}

/** Read the number field, which also takes a whole name such as `level3@17`. */
function readNumber() {
  const typed = $("#number").value.trim().toLowerCase();
  const family = families.find((name) => typed.startsWith(`${name}@`));
  const number = family ? typed.slice(family.length + 1) : typed;
  if (family) $("#family").value = family;
  if (number !== $("#number").value) $("#number").value = number;
  refresh();
}

/** Show the present choice at once, and ask the server about it. */
function refresh() {
  const name = generated();
  $("#generated")?.remove();
  if (name) $("#sheets").append(Object.assign(sheetCard({ id: name, name }), { id: "generated" }));
  for (const input of $("#sheets").querySelectorAll("input")) input.checked = input.value === (name || card);
  notify(null);
  askServer();
}

function askServer() {
  const query = new URLSearchParams({ sheet: generated() || card, players: players() });
  const asked = (answer = api(`offer?${query}`).then((sheet) => (asked === answer && drawAnswer(sheet), sheet)));
  $("#setup").ariaBusy = true;
  attempt(() => asked
    .catch((error) => {
      if (asked === answer && $("#number").validity.valid) throw error; // A half-typed name is no error.
    })
    .finally(() => asked === answer && ($("#setup").ariaBusy = false)));
  return asked;
}

function drawAnswer(sheet) {
  if (generated()) fill($("#generated .picture"), picture(sheet.picture));
  if (String(sheet.agents) === String(agents)) return;
  agents = sheet.agents;
  drawSeats();
}

/** Give each seat the player that was picked for it if possible, or else its default. */
function drawSeats() {
  const names = ["person", ...agents.map(([name]) => name)];
  const choice = (seat) => (names.includes(picked[seat]) ? picked[seat] : names[seat ? 1 : 0]);
  fill($("#seats"), Array.from({ length: players() }, (_, seat) => seatMenu(seat, agents, choice(seat))));
}

function drawCards(sheets) {
  fill($("#sheets"), sheets.map(sheetCard));
}

function sheetCard({ id, name, file, picture: front }) {
  const frame = element("span", { class: "picture", "aria-hidden": true }, front && picture(front));
  return radio("sheet", id, frame, element("span", {}, name), file && element("small", {}, file));
}

function radio(name, value, ...label) {
  return element("label", {}, element("input", { type: "radio", name, value }), ...label);
}
