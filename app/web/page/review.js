// Step through a game or watch it, and show each move beside the one that the adviser prefers.

import { adviserName, amount, askAdviser, measureName, soloMean, verdict } from "./advice.js";
import { about } from "./api.js";
import { annotate, drawBoard } from "./board.js";
import { $, element, fill, offer, press } from "./dom.js";
import { recall, remember } from "./memory.js";
import { drawPanels } from "./panels.js";
import { result, say } from "./prompts.js";
import { attempt, notify } from "./requests.js";

const COSTLIEST = 5;
const WATCH_MILLISECONDS = 1100;

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Review {
  step = 0; // The step that is wanted.
  drawn = null; // The step on the page, which lags while a position is on its way.
  watched = null; // The furthest step that has been shown since Watch was first pressed.
  playing = null; // A token for the loop that plays the moves by themselves.
  loading = null; // The promise of the position on its way.
  listed = null; // The moves in the list, as a key.
  closed = false;

  /** Ask the adviser for its review of a game. */
  static async of(game) {
    return new Review(game, await askAdviser(game, "review"), await soloMean(game));
  }

  constructor(game, { moves, measure }, mean) {
    Object.assign(this, { game, moves, measure, mean });
  }

  /** Start at a place that `show` remembered, or without one at the costliest move. */
  async open({ step, whose, watched = null } = {}) {
    this.watched = watched;
    this.offerPlayers(whose);
    $("#whose").onchange = () => (this.list(), this.show(this.step));
    $("#step").max = this.moves.length;
    $("#step").oninput = () => this.jump(Number($("#step").value));
    $("#back").onclick = () => this.jump(this.step - 1);
    $("#forward").onclick = () => this.jump(this.step + 1);
    $("#autoplay").onclick = () => (this.playing ? this.pause() : this.watch());
    $("#speed").value = recall("tab").speed ?? 1;
    $("#speed").onchange = () => remember("tab", { speed: $("#speed").value });
    $("#undo").disabled = $("#hint").disabled = true;
    press($("#hint"), false);
    this.list();
    await this.show(step ?? this.costliest()[0]?.step ?? 0);
  }

  close() {
    this.pause();
    this.closed = true;
  }

  /** Fill the menu of whose moves to list. It includes any agent that was replaced during the game. */
  offerPlayers(whose) {
    const { seats } = this.game;
    const names = [...new Set([...seats.map(({ name }) => name), ...this.moves.map(({ who }) => who)])];
    const people = seats.filter(({ person }) => person);
    const groups = [["all", "all seats"], ...(people.length > 1 && people.length < names.length ? [["people", "people"]] : [])];
    const usual = people.length === 1 ? `player ${people[0].name}` : "people"; // Without that option, "all" is chosen.
    offer($("#whose"), [...groups, ...names.map((name) => [`player ${name}`, name])], whose ?? usual);
    $("#whose").hidden = names.length === 1;
  }

  /** Return the costliest moves of the chosen players. Someone who watches gets none from the future. */
  costliest() {
    const whose = $("#whose").value;
    const chosen = ({ who, person }) => whose === "all" || whose === `player ${who}` || (whose === "people" && person);
    const known = this.moves.filter(({ step }) => step <= (this.watched ?? Infinity));
    return known.filter((move) => move.loss > 0 && chosen(move)).sort((a, b) => b.loss - a.loss).slice(0, COSTLIEST);
  }

  /** Draw the list. Its buttons are replaced only if it changes, or they would lose clicks and the focus. */
  list() {
    const costliest = this.costliest();
    const key = String(costliest.map(({ step }) => step));
    if (key !== this.listed) fill($("#costly ol"), costliest.map((move) => this.entry(move)));
    this.listed = key;
    const partial = this.watched !== null && this.watched < this.moves.length;
    $("#costly h2 span").textContent = partial ? "Costliest so far" : "Costliest moves";
    $("#costly .note").textContent = costliest.length
      ? `Each cost is the ${measureName(this)} that the move gave up, as ${adviserName()} estimates it from what the player knew.`
      : `${adviserName()} finds no move that lowered the ${measureName(this)}.`;
    for (const button of $("#costly").querySelectorAll("button")) {
      button.setAttribute("aria-current", Number(button.dataset.step) === this.drawn);
    }
    $("#game").dataset.mode = this.watched === null ? "review" : "watch";
  }

  entry(move) {
    const who = `Round ${move.round}, ${move.who}`;
    return element("li", {}, element("button", { "data-step": move.step, onclick: () => this.reveal(move.step) },
      element("b", {}, who), element("b", { class: "cost" }, `−${amount(this, move.loss)}`),
      element("div", {}, element("span", {}, move.played_text), element("span", {}, `better: ${move.better_text}`))));
  }

  /** Go to a step, and scroll to the board, which on a small screen may be far from the list. */
  async reveal(step) {
    await this.jump(step);
    for (const part of ["#play", "#board"]) $(part).scrollIntoView({ block: "nearest" });
  }

  jump(step) {
    this.pause();
    notify(null); // A notice would hide the verdict.
    return this.show(step);
  }

  /** Play the moves by themselves. Each waits for the one before, so a slow server skips none. */
  async watch() {
    const last = this.moves.length;
    this.watched ??= this.step;
    this.jump(this.step === last ? 0 : this.step);
    this.list();
    const token = (this.playing = Symbol());
    $("#autoplay").textContent = "Pause";
    while (this.playing === token) {
      await Promise.all([this.loading, sleep(WATCH_MILLISECONDS / $("#speed").value)]);
      if (this.playing !== token) return;
      if (this.step < last) this.show(this.step + 1);
      else this.pause();
    }
  }

  pause() {
    this.playing = null;
    $("#autoplay").textContent = "Watch";
  }

  /** Go to a step, and remember the place for a reload and for the browser's Back and Forward. */
  show(wanted) {
    const step = ($("#step").value = this.step = Math.min(Math.max(wanted, 0), this.moves.length));
    if (this.watched !== null) this.watched = Math.max(this.watched, step);
    remember(this.game.id, { place: { step, whose: $("#whose").value, watched: this.watched } });
    return (this.loading ??= attempt(() => this.load()).finally(() => (this.loading = null)));
  }

  /** Fetch and draw positions, one at a time, until the wanted one shows. A failure stops the watching. */
  async load() {
    try {
      while (this.drawn !== this.step && !this.closed) {
        const { step } = this;
        const position = await about(this.game, `positions/${step}`);
        if (!this.closed) this.draw(position, step);
      }
    } catch (error) {
      if (this.closed) return;
      this.pause();
      throw error;
    }
  }

  draw(position, step) {
    const move = this.moves[step];
    $("#legend").textContent = `${step} of ${this.moves.length} moves played`;
    this.drawn = step;
    this.list();
    drawPanels(position, true);
    drawBoard(position, { owner: this.game.id, also: move ? [move.played, move.better] : [] });
    if (!move) {
      return say(position.phase === "over" ? result(position, this.mean) : ["The game goes on from here", "Press Review again to play on."]);
    }
    const tags = { [move.better]: "better", [move.played]: "played" };
    annotate(position, (actions) => {
      const words = actions.map((action) => tags[action]).filter(Boolean);
      return words.length > 0 && element("span", { class: "tags" }, words.map((word) => element("span", { class: word }, word)));
    });
    say([`${move.who}: ${move.played_text}`, verdict(move)]);
  }
}
