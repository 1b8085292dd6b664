// A review steps through a game, and shows each move beside the one that the adviser prefers.

import { adviserName, amount, askAdviser, measureName, soloMean, verdict } from "./advice.js";
import { about } from "./api.js";
import { annotate, drawBoard } from "./board.js";
import { $, element, fill, offer, press } from "./dom.js";
import { recall, remember } from "./memory.js";
import { drawPanels } from "./panels.js";
import { result, say } from "./prompts.js";
import { attempt } from "./requests.js";

const COSTLIEST = 5;
const WATCH_MILLISECONDS = 1100;

export class Review {
  step = 0;
  timer = null;
  closed = false;

  /** Ask the adviser for its review of a game. */
  static async of(game) {
    return new Review(game, await askAdviser(game, "review"), await soloMean(game));
  }

  constructor(game, { moves, measure }, mean) {
    Object.assign(this, { game, moves, measure, mean });
  }

  /** Start at `step`, or without one at the costliest move. `whose` is the choice in the players' menu. */
  async open({ step, whose } = {}) {
    this.offerPlayers(whose);
    $("#whose").onchange = () => (this.list(), this.show(this.step));
    $("#step").max = this.moves.length;
    $("#step").oninput = () => this.jump(Number($("#step").value));
    $("#back").onclick = () => this.jump(this.step - 1);
    $("#forward").onclick = () => this.jump(this.step + 1);
    $("#autoplay").onclick = () => this.watch(!this.timer);
    $("#speed").value = recall("tab").speed ?? 1;
    $("#speed").onchange = () => (remember("tab", { speed: $("#speed").value }), this.watch(Boolean(this.timer)));
    $("#undo").disabled = $("#hint").disabled = true;
    press($("#hint"), false);
    const [worst] = this.list();
    await this.show(step ?? worst?.step ?? 0);
  }

  close() {
    this.watch(false);
    this.closed = true;
    remember(this.game.id, { place: null });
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

  /** List the costliest moves of the chosen players, and return them. */
  list() {
    const whose = $("#whose").value;
    const chosen = ({ who, person }) => whose === "all" || whose === `player ${who}` || (whose === "people" && person);
    const faults = this.moves.filter((move) => move.loss > 0 && chosen(move));
    const costliest = faults.sort((a, b) => b.loss - a.loss).slice(0, COSTLIEST);
    fill($("#costly ol"), costliest.map((move) => this.entry(move)));
    $("#costly .note").textContent = costliest.length
      ? `Each cost is the ${measureName(this)} that the move gave up, as ${adviserName()} estimates it from what the player knew.`
      : `${adviserName()} finds no move that lowered the ${measureName(this)}.`;
    return costliest;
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
    this.watch(false);
    return this.show(step);
  }

  /** Start or stop playing the moves by themselves. While they play, the points come before the list. */
  watch(on) {
    clearInterval(this.timer);
    if (on && !this.timer && this.step === this.moves.length) this.show(0);
    const next = () => (this.step < this.moves.length ? this.show(this.step + 1) : this.watch(false));
    this.timer = on ? setInterval(next, WATCH_MILLISECONDS / $("#speed").value) : null;
    $("#autoplay").textContent = on ? "Pause" : "Watch";
    $("#game").dataset.mode = on ? "watch" : "review";
  }

  show(wanted) {
    const step = (this.step = Math.min(Math.max(wanted, 0), this.moves.length));
    remember(this.game.id, { place: { step, whose: $("#whose").value } });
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
