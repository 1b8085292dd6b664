// Stepping through a game, with each move beside the better one.

import { amount, chosenAdviser, measureName, verdict } from "./advice.js";
import { about } from "./api.js";
import { annotate, drawBoard } from "./board.js";
import { $, element, fill, offer, press } from "./dom.js";
import { drawPanels } from "./panels.js";
import { result, say } from "./prompts.js";
import { attempt } from "./requests.js";

const COSTLIEST = 5;
const WATCH_MILLISECONDS = 1100;

export class Review {
  step = 0;
  timer = null;
  closed = false;

  static async of(game) {
    return new Review(game, await about(game, "review", chosenAdviser()));
  }

  /** Where this tab was in its review of a game, if it was in one. It outlasts a reload. */
  static placeIn(game) {
    return JSON.parse(sessionStorage.getItem(game.id));
  }

  constructor(game, { moves, adviser, measure }) {
    Object.assign(this, { game, moves, adviser, measure });
  }

  /** Without a `step`, it starts at the costliest move. `whose` is a seat, "people" or "all". */
  async open({ step, whose } = {}) {
    const { seats } = this.game;
    const people = [...seats.keys()].filter((seat) => seats[seat].person);
    const groups = [["all", "all seats"], ...(people.length > 1 && people.length < seats.length ? [["people", "people"]] : [])];
    const usual = people.length === 1 ? String(people[0]) : "people"; // "all" where that is not on offer
    offer($("#whose"), [...groups, ...seats.map(({ name }, seat) => [seat, name])], whose ?? usual);
    $("#whose").hidden = seats.length === 1;
    $("#whose").onchange = () => (this.list(), this.show(this.step));
    $("#step").max = this.moves.length;
    $("#step").oninput = () => this.jump(Number($("#step").value));
    $("#back").onclick = () => this.jump(this.step - 1);
    $("#forward").onclick = () => this.jump(this.step + 1);
    $("#autoplay").onclick = () => this.watch(!this.timer);
    $("#speed").onchange = () => this.watch(Boolean(this.timer));
    $("#undo").disabled = $("#hint").disabled = true;
    press($("#hint"), false);
    const [worst] = this.list();
    await this.show(step ?? worst?.step ?? 0);
  }

  close() {
    this.watch(false);
    this.closed = true;
    sessionStorage.removeItem(this.game.id);
  }

  /** List the costliest moves of the chosen seats, and return them. */
  list() {
    const whose = $("#whose").value;
    const chosen = (seat) => whose === "all" || whose === String(seat) || (whose === "people" && this.game.seats[seat].person);
    const faults = this.moves.filter(({ seat, loss }) => loss > 0 && chosen(seat));
    const costliest = faults.sort((a, b) => b.loss - a.loss).slice(0, COSTLIEST);
    fill($("#costly ol"), costliest.map((move) => this.entry(move)));
    $("#costly .note").textContent = costliest.length
      ? `Each cost is the ${measureName(this)} that the move gave up, as ${this.adviser} estimates it from what the player knew.`
      : `${this.adviser} finds no move that lowered the ${measureName(this)}.`;
    return costliest;
  }

  entry(move) {
    const who = `Round ${move.round}, ${this.game.seats[move.seat].name}`;
    return element("li", {}, element("button", { "data-step": move.step, onclick: () => this.jump(move.step) },
      element("b", {}, who), element("b", { class: "cost" }, `−${amount(this, move.loss)}`),
      element("div", {}, element("span", {}, move.played_text), element("span", {}, `better: ${move.better_text}`))));
  }

  jump(step) {
    this.watch(false);
    return this.show(step);
  }

  watch(on) {
    clearInterval(this.timer);
    if (on && !this.timer && this.step === this.moves.length) this.show(0);
    const next = () => (this.step < this.moves.length ? this.show(this.step + 1) : this.watch(false));
    this.timer = on ? setInterval(next, WATCH_MILLISECONDS / $("#speed").value) : null;
    $("#autoplay").textContent = on ? "Pause" : "Watch";
  }

  show(wanted) {
    const step = (this.step = Math.min(Math.max(wanted, 0), this.moves.length));
    sessionStorage.setItem(this.game.id, JSON.stringify({ step, whose: $("#whose").value }));
    return attempt(async () => {
      const position = await about(this.game, `positions/${step}`);
      if (step === this.step && !this.closed) this.draw(position, this.moves[step]);
    });
  }

  draw(position, move) {
    $("#step").value = this.step;
    $("#legend").textContent = `${this.step} of ${this.moves.length} moves played`;
    for (const button of $("#costly").querySelectorAll("button")) {
      button.setAttribute("aria-current", Number(button.dataset.step) === this.step);
    }
    drawPanels(position, true);
    drawBoard(position, { owner: this.game.id, also: move ? [move.played, move.better] : [] });
    if (!move) {
      return say(position.phase === "over" ? result(position) : ["The game goes on from here", "Press Review again to play on."]);
    }
    const tags = { [move.better]: "better", [move.played]: "played" };
    annotate(position, (actions) => {
      const words = actions.map((action) => tags[action]).filter(Boolean);
      return words.length > 0 && element("span", { class: "tags" }, words.map((word) => element("span", { class: word }, word)));
    });
    say([`${position.seats[move.seat].name}: ${move.played_text}`, verdict(this, move)]);
  }
}
