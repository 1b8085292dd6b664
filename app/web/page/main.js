// Moving between the start page, a game and its review. The game's id is in the address, so a
// reload keeps the game.

import { api, request, upload } from "./api.js";
import { ask, askWhoPlays, showRules } from "./dialogs.js";
import { $, element, offer, onFile, press } from "./dom.js";
import { onKey } from "./keys.js";
import { act, attempt, notify } from "./requests.js";
import { Review } from "./review.js";
import { buildSetup, chosenGame, chosenSheet } from "./setup.js";
import { Table } from "./table.js";

let table = null;
let review = null;
let savedVersion = 0; // of the game, when it was last saved, opened or started

/** Lay the page out for a review, or with null for the game or the start page. */
function setReview(next) {
  review?.close();
  review = next;
  $("#setup").hidden = Boolean(table);
  $("#game").hidden = $("#tools").hidden = $("#where").hidden = !table;
  $("#stepper").hidden = $("#costly").hidden = !review;
  $("#game").dataset.mode = !review ? "play" : table.game.seats.some(({ person }) => person) ? "review" : "watch";
  press($("#review"), Boolean(review));
}

function setGame(game) {
  if (game && game.id === table?.game.id) Object.assign(table, { game, slot: null });
  else [table, savedVersion] = [game && new Table(game), 0];
  offer($("#adviser"), (game?.advisers ?? []).map((name) => [name, name]));
  $("#advisers").hidden = $("#adviser").length < 2;
  setReview(null);
}

async function play() {
  if (table.game.vacant.length && !table.over) {
    await startReview({ step: Infinity }); // to be seen behind the question, and after a "no"
    const seats = await askWhoPlays(await api(`games/${table.game.id}/seats`));
    if (!seats) return;
    await table.change("seats", { seats });
  }
  setReview(null);
  await table.show();
}

async function startReview(place) {
  setReview(await Review.of(table.game));
  await review.open(place);
  $("#step").focus({ preventScroll: true });
}

/** Show the game that the address names, where this tab left it. */
async function load() {
  const id = encodeURIComponent(location.hash.slice(1));
  if (id !== table?.game.id) setGame(null);
  if (!id) return;
  const game = { id, ...(await api(`games/${id}`)) };
  const place = Review.placeIn(game);
  setGame(game);
  await (place ? startReview(place) : play());
}

/** Show a new or opened game. One with nothing left to play goes straight to its review. */
async function enter(game) {
  history.pushState(null, "", `#${game.id}`);
  setGame(game);
  scrollTo(0, 0);
  await (table.over ? startReview({ step: 0 }) : play());
}

async function mayLeave() {
  const saved = table?.game.version === savedVersion;
  if (!table || (table.over && saved)) return true;
  const state = element("p", {}, saved ? "It is not over yet." : "Its last moves have not been saved.");
  return ask("Leave this game?", state, "Stay", "Leave");
}

async function save() {
  const { id, version, round, holds_secrets: holdsSecrets } = table.game;
  const href = URL.createObjectURL(await (await request(`games/${id}/record`)).blob());
  element("a", { href, download: `echt-spitze-${id}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  savedVersion = version;
  if (holdsSecrets) notify(`Saved without the marks of round ${round}, which are still secret. When the file is opened, everyone marks again.`);
}

$("#setup").onsubmit = (event) => {
  event.preventDefault();
  act(async () => {
    await enter(await api("games", await chosenGame()));
    review?.watch(true);
  });
};
onFile($("#open"), $("#file"), (file) => act(async () => {
  const game = await upload("records", file);
  if (await mayLeave()) await enter(game);
}));
$("#new").onclick = () => act(async () => {
  if (!(await mayLeave())) return;
  history.pushState(null, "", location.pathname);
  setGame(null);
});
$("#hint").onclick = () => act(() => ((table.wantsHints = !table.wantsHints), table.show()));
$("#adviser").onchange = () => act(() => (review ? startReview(Review.placeIn(table.game)) : table.show()));
$("#undo").onclick = () => act(() => table.undo());
$("#review").onclick = () => act(() => (review ? play() : startReview()));
$("#save").onclick = () => act(save);
$("#help").onclick = () => (table ? showRules(table.game.sheet, table.game.rules) : showRules(chosenSheet().name, chosenSheet().rules));
$("#notice").onclick = () => notify(null);
addEventListener("keydown", onKey);
for (const change of ["popstate", "stale"]) addEventListener(change, () => attempt(load));

act(async () => {
  buildSetup(await api("menu"));
  await load();
});
