// Move between the start page, a game and its review. The game's id is in the address, so a reload
// keeps the game.

import { api, request, upload } from "./api.js";
import { ask, askWhoPlays, showRules } from "./dialogs.js";
import { $, element, offer, onFile, press } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { recall, remember } from "./memory.js";
import { ignoreRepeats } from "./repeats.js";
import { act, interrupt, notify } from "./requests.js";
import { Review } from "./review.js";
import { buildSetup, chosenGame, chosenSheet } from "./setup.js";
import { Table } from "./table.js";

let table = null;
let review = null;

/** Lay the page out for a review. With null, lay it out for the game or the start page. */
function setReview(next) {
  review?.close();
  review = next;
  $("#setup").hidden = Boolean(table);
  $("#game").hidden = $("#tools").hidden = $("#where").hidden = !table;
  $("#stepper").hidden = $("#costly").hidden = !review;
  $("#game").dataset.mode = review ? "review" : "play";
  $(table ? "#say" : "#setup").append($("#notice"));
  press($("#review"), Boolean(review));
}

/** Take the server's answer as the game on the page. With null, show the start page. */
function setGame(game) {
  table?.close();
  if (game && game.id === table?.game.id) table.update(game);
  else table = game && new Table(game);
  if (game) offer($("#adviser"), game.advisers, recall(game.id).adviser);
  $("#advisers").hidden = $("#adviser").length < 2;
  setReview(null);
  if (!game) $(".lead").focus({ preventScroll: true }); // Not a control, where a repeated Enter would start a game.
}

/** Let the people play. If a record's agent is missing, first ask who takes its seat. */
async function play() {
  if (table.game.vacant.length && !table.over) {
    await startReview({ step: Infinity }); // The review is behind the question, and stays after a "no".
    const seats = await askWhoPlays(await api(`games/${table.game.id}/seats`));
    if (!seats) return;
    await table.change("seats", { seats });
  }
  setReview(null);
  remember(table.game.id, { place: null });
  table.open();
}

async function startReview(place) {
  const next = await Review.of(table.game);
  table.close();
  setReview(next);
  await review.open(place);
  $("#step").focus({ preventScroll: true });
}

/** Show the game that the address names, where this tab left it. */
async function load() {
  const id = encodeURIComponent(location.hash.slice(1));
  const { place } = recall(id);
  if (id !== table?.game.id) setGame(null);
  if (!id) return;
  setGame({ id, ...(await api(`games/${id}`)) });
  await (place ? startReview(place) : play());
}

/** Show a new or opened game. A game that is over goes straight to its review. */
async function enter(game) {
  history.pushState(null, "", `#${game.id}`);
  setGame(game);
  scrollTo(0, 0);
  await (table.over ? startReview({ step: 0 }) : play());
}

/** Return whether the game may be left. The player is asked unless it is over and saved. */
async function mayLeave() {
  if (!table) return true;
  const saved = table.game.version === recall(table.game.id).savedVersion;
  if (table.over && saved) return true;
  const state = element("p", {}, saved ? "It is not over yet." : "It has not been saved as it stands.");
  return ask("Leave this game?", state, "Stay", "Leave");
}

async function save() {
  const { id, version, round, holds_secrets: holdsSecrets } = table.game;
  const href = URL.createObjectURL(await (await request(`games/${id}/record`)).blob());
  element("a", { href, download: `echt-spitze-${id}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  remember(id, { savedVersion: version });
  if (holdsSecrets) notify(`Saved without the marks of round ${round}, which are still secret. When the file is opened, everyone marks again.`);
}

$("#setup").onsubmit = (event) => {
  event.preventDefault();
  act(async () => {
    await enter(await api("games", await chosenGame()));
    review?.watch();
  });
};
onFile($("#open"), $("#file"), (file) => act(async () => {
  review?.pause();
  const game = await upload("records", file);
  remember(game.id, { savedVersion: game.version });
  if (await mayLeave()) await enter(game);
}));
$("#new").onclick = () => act(async () => {
  review?.pause();
  if (!(await mayLeave())) return;
  history.pushState(null, "", location.pathname);
  setGame(null);
});
$("#adviser").onchange = () => {
  remember(table.game.id, { adviser: $("#adviser").value });
  interrupt(() => table && (review ? startReview(recall(table.game.id).place) : table.show()));
};
$("#hint").onclick = () => act(() => table.toggleHints());
$("#undo").onclick = () => act(() => table.undo());
$("#review").onclick = () => act(() => (review ? play() : startReview()));
$("#save").onclick = () => act(save);
$("#help").onclick = () => act(async () => showRules(table ? { ...table.game, name: table.game.sheet } : await chosenSheet()));
$("#notice").onclick = () => notify(null);
addEventListener("stale", () => interrupt(load));
addEventListener("popstate", () => interrupt(() => (notify(null), load())));
ignoreRepeats();
listenToKeys();

act(async () => {
  buildSetup(await api("menu"));
  await load();
});
