// Stepping through a game, with each move beside the better one.

import { api } from "./api.js";
import { drawBoard } from "./board.js";
import { $, element, fill, press } from "./dom.js";
import { drawPanels, result, say } from "./panels.js";

const COSTLIEST = 5;
const WATCH_MILLISECONDS = 1100;

export class Review {
  /** `attempt` runs a request, and reports it if it fails. */
  static async of(game, attempt) {
    const verdicts = await api(`games/${game.id}/review?version=${game.version}`);
    return new Review(game, verdicts, attempt);
  }

  constructor(game, { moves, adviser, unit }, attempt) {
    Object.assign(this, { game, moves, adviser, attempt, step: 0, timer: null, closed: false });
    const judged = moves.filter(({ seat, cost }) => cost > 0 && (!game.people.length || game.people.includes(seat)));
    this.costliest = judged.sort((a, b) => b.cost - a.cost).slice(0, COSTLIEST);
    fill($("#costly ol"), this.costliest.map((move) => this.entry(move)));
    const found = judged.length ? "Judged by" : "None, as judged by";
    $("#costly .note").textContent = `${found} ${adviser} on what the player knew. Costs are in ${unit}.`;
    $("#step").max = moves.length;
    $("#step").oninput = () => this.jump(Number($("#step").value));
    $("#back").onclick = () => this.jump(this.step - 1);
    $("#forward").onclick = () => this.jump(this.step + 1);
    $("#autoplay").onclick = () => this.watch(!this.timer);
  }

  entry(move) {
    const who = `Round ${move.round}, ${this.game.seats[move.seat].name}`;
    return element("li", {}, element("button", { "data-step": move.step, onclick: () => this.jump(move.step) },
      element("b", {}, who), element("b", { class: "cost" }, `−${move.cost.toFixed(2)}`),
      element("span", {}, move.played_text), element("span", {}, `better: ${move.better_text}`)));
  }

  jump(step) {
    this.watch(false);
    return this.show(step);
  }

  watch(on) {
    clearInterval(this.timer);
    const next = () => (this.step < this.moves.length ? this.show(this.step + 1) : this.watch(false));
    this.timer = on ? setInterval(next, WATCH_MILLISECONDS) : null;
    press($("#autoplay"), on);
  }

  close() {
    this.watch(false);
    this.closed = true;
  }

  show(wanted) {
    const step = (this.step = Math.min(Math.max(wanted, 0), this.moves.length));
    return this.attempt(async () => {
      const position = await api(`games/${this.game.id}/positions/${step}?version=${this.game.version}`);
      if (step === this.step && !this.closed) this.draw(position, this.moves[step]);
    });
  }

  draw(position, move) {
    $("#step").value = this.step;
    $("#legend").textContent = `${this.step} of ${this.moves.length} moves played`;
    for (const button of $("#costly").querySelectorAll("button")) {
      button.setAttribute("aria-current", Number(button.dataset.step) === this.step);
    }
    drawPanels(position);
    drawBoard(position, { owner: this.game.id, tags: move ? { [move.better]: "better", [move.played]: "played" } : {} });
    if (move) {
      const verdict = move.cost ? `This cost ${move.cost.toFixed(2)}. Better: ${move.better_text}.` : `${this.adviser} sees nothing better.`;
      say([`${position.seats[move.seat].name}: ${move.played_text}`, verdict]);
    } else {
      say(position.phase === "over" ? result(position) : ["The game goes on from here", "Press Review again to play on."]);
    }
  }
}
