// The page's state and its controls. The game's id is in the address, so a reload keeps the game.

import { api, Refusal, request } from "./api.js";
import { drawBoard } from "./board.js";
import { $, element, press } from "./dom.js";
import { drawPanels, instruction, say } from "./panels.js";
import { Review } from "./review.js";
import { buildSetup, chosenGame } from "./setup.js";

let game = null; // the server's last answer, with the game's id
let slot = null; // the die that has been picked up
let hints = null;
let wantsHints = false;
let review = null;
let busy = false;

function notify(message) {
  $("#notice").textContent = message ?? "";
  $("#notice").hidden = !message;
}

async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status === 409) await attempt(load);
    notify(error.message);
  }
}

/** Do one thing at a time: a click that comes while the server is still answering does nothing. */
async function act(work) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  notify(null);
  await attempt(work).finally(() => (document.body.ariaBusy = busy = false));
}

function layOut() {
  $("#setup").hidden = Boolean(game);
  $("#game").hidden = $("#tools").hidden = !game;
  $("#stepper").hidden = $("#costly").hidden = !review;
  $("#undo").disabled = !game?.can_undo;
  $("#hint").disabled = Boolean(review) || game?.phase === "over";
  $("#where").hidden = !game;
  press($("#review"), Boolean(review));
  press($("#hint"), wantsHints);
}

function draw() {
  layOut();
  drawPanels(game);
  drawBoard(game, { owner: game.id, slot, values: hints?.values, onDie, onMove });
  say(instruction(game, slot));
  $("#legend").textContent = hints ? `Worth to ${hints.adviser}: ${hints.unit}. ★ is its choice.` : "";
  if (game.phase === "over") {
    $("#choices").append(
      element("button", { class: "choice", onclick: () => $("#review").click() }, "Review the game"),
      element("button", { class: "choice", onclick: () => $("#new").click() }, "New game"));
  }
  ($(".spot") ?? $("button.die") ?? $(".choice")).focus({ preventScroll: true });
}

async function show(next) {
  const asks = next && wantsHints && next.phase !== "over";
  hints = asks ? await api(`games/${next.id}/hints?version=${next.version}`) : null;
  review?.close();
  [game, slot, review] = [next, null, null];
  if (game) draw();
  else layOut();
}

async function load() {
  const id = encodeURIComponent(location.hash.slice(1));
  try {
    await show(id ? { id, ...(await api(`games/${id}`)) } : null);
  } catch (error) {
    if (!game || game.id !== id) await show(null);
    throw error;
  }
}

/** Show a new or opened game. One with nothing left to play goes straight to its review. */
async function enter(next) {
  history.pushState(null, "", `#${next.id}`);
  await show(next);
  scrollTo(0, 0);
  if (next.phase === "over") await startReview(true);
}

async function change(route, fields) {
  await show({ id: game.id, ...(await api(`games/${game.id}/${route}`, { version: game.version, ...fields })) });
}

async function startReview(fromTheStart) {
  review = await Review.of(game, attempt);
  layOut();
  await review.show(fromTheStart ? 0 : review.costliest[0]?.step ?? 0);
  $("#step").focus({ preventScroll: true });
}

function onDie(picked) {
  if (busy) return;
  slot = picked;
  draw();
}

function onMove({ action }, event) {
  if (event.detail > 1) notify("That was a double click, so only its first click counted.");
  else act(() => change("move", { action }));
}

async function save() {
  const href = URL.createObjectURL(await (await request(`games/${game.id}/record`)).blob());
  element("a", { href, download: `echt-spitze-${game.id}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function onKey(event) {
  if (!game || $("#rules").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = { h: "#hint", u: "#undo", r: "#review" }[event.key.toLowerCase()];
  const way = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  const moves = [...$("#play").querySelectorAll("button.die, .spot, .choice")];
  const at = moves.indexOf(document.activeElement);
  if (button) $(button).click();
  else if (review && /Left|Right/.test(event.key)) review.jump(review.step + way);
  else if (way && at >= 0) moves.at((at + way) % moves.length).focus();
  else return;
  event.preventDefault();
}

$("#setup").onsubmit = (event) => {
  event.preventDefault();
  act(async () => {
    await enter(await api("games", chosenGame()));
    review?.watch(true);
  });
};
$("#file").onchange = ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) act(async () => enter(await api("records", file)));
};
$("#hint").onclick = () => act(() => ((wantsHints = !wantsHints), show(game)));
$("#undo").onclick = () => act(() => change("undo"));
$("#review").onclick = () => act(() => (review ? show(game) : startReview(false)));
$("#save").onclick = () => act(save);
$("#new").onclick = () => act(() => (history.pushState(null, "", location.pathname), show(null)));
$("#open").onclick = () => $("#file").click();
$("#help").onclick = () => $("#rules").showModal();
$("#notice").onclick = () => notify(null);
addEventListener("keydown", onKey);
addEventListener("popstate", () => attempt(load));

act(async () => {
  buildSetup(await api("menu"));
  await load();
});
