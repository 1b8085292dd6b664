// Choosing a sheet and who sits where.

import { api, upload } from "./api.js";
import { $, element, fill, offer, onFile, picture } from "./dom.js";
import { act, attempt } from "./requests.js";

const ABOUT = {
  best: "the strongest",
  "best-v0": "very strong",
  general: "plays any sheet well",
  ppo: "a trained policy",
  greedy: "thinks one round ahead",
  random: "the easiest",
};
const RANDOM_NUMBERS = 1_000_000; // few enough digits to tell a friend

let sheets = []; // on offer. At most one is generated
let generating = null; // the latest request for a generated sheet

export function buildSetup(menu) {
  sheets = menu.sheets;
  fill($("#counts"), [1, 2, 3, 4].map((n) => radio("players", n, n === menu.players, String(n))));
  offer($("#family"), menu.families.map((family) => [family, family]));
  offerSheets(sheets[0]);
  $("#number").max = menu.last_number;
  $("#counts").onchange = offerSeats;
  $("#sheets").onchange = () => (($("#number").value = chosenSheet().number ?? ""), offerSeats());
  $("#family").onchange = () => ($("#number").value ? generate() : generateAtRandom());
  $("#number").oninput = generate;
  $("#random").onclick = generateAtRandom;
  onFile($("#open-sheet"), $("#sheet-file"), (file) => act(async () => {
    const sheet = await upload("sheets", file);
    sheets = [...sheets.filter(({ id }) => id !== sheet.id), sheet];
    $("#number").value = "";
    offerSheets(sheet);
  }));
}

export const chosenSheet = () => sheets.find(({ id }) => id === $("[name=sheet]:checked").value);

export async function chosenGame() {
  await generating;
  return { sheet: chosenSheet().id, seats: chosenSeats() };
}

/** A labelled menu of who may take a seat. */
export function seatMenu(seat, agents, chosen) {
  const described = (name) => {
    const kind = Object.hasOwn(ABOUT, name) ? name : name.replace(/-v\d+$/, "");
    return [name, Object.hasOwn(ABOUT, kind) ? `${name} (${ABOUT[kind]})` : name];
  };
  const select = offer(element("select", { name: "seat" }), [["person", "a person"], ...agents.map(described)], chosen);
  return element("label", {}, `Seat ${seat + 1}`, select);
}

const chosenSeats = () => new FormData($("#setup")).getAll("seat");

function radio(name, value, checked, ...label) {
  return element("label", {}, element("input", { type: "radio", name, value, checked: checked ? "" : null }), ...label);
}

function offerSheets(chosen) {
  const card = ({ id, name, picture: front }) =>
    radio("sheet", id, id === chosen.id, element("span", { "aria-hidden": true }, picture(front)), element("span", {}, name));
  fill($("#sheets"), sheets.map(card));
  offerSeats();
}

function offerSeats() {
  const players = Number($("[name=players]:checked").value);
  const [agents, before] = [chosenSheet().agents[players - 1], chosenSeats()];
  const choice = (seat) => (["person", ...agents].includes(before[seat]) ? before[seat] : seat ? agents[0] : "person");
  fill($("#seats"), Array.from({ length: players }, (_, seat) => seatMenu(seat, agents, choice(seat))));
}

function generateAtRandom() {
  $("#number").value = Math.floor(Math.random() * RANDOM_NUMBERS);
  generate();
}

function generate() {
  const number = $("#number").valueAsNumber;
  if (Number.isNaN(number) || !$("#number").checkValidity()) return; // the form then refuses to start
  const request = (generating = attempt(async () => {
    const sheet = { number, ...(await api(`sheets/${$("#family").value}@${number}`)) };
    if (request !== generating) return;
    sheets = [...sheets.filter((other) => other.number === undefined), sheet];
    offerSheets(sheet);
  }));
}
