// A game as it is being played: whose turn it is, the die in their hand, hints and undo.
//
// Whenever the legal moves change, the focus goes to the heading and never to a move. So a repeated
// Enter cannot make a move that the player has not seen.

import { askAdviser, hintBadge, hintLegend, soloMean } from "./advice.js";
import { api } from "./api.js";
import { annotate, coverBoard, drawBoard } from "./board.js";
import { ask } from "./dialogs.js";
import { $, element, focusPrompt, keepingFocus, press } from "./dom.js";
import { HandOver } from "./handover.js";
import { recall, remember } from "./memory.js";
import { drawPanels } from "./panels.js";
import { instruction, result, say } from "./prompts.js";
import { act, attempt, notify } from "./requests.js";

export class Table {
  slot = null; // The slot of the die in hand.
  handOver = new HandOver();
  hints = null;
  asking = null; // The request for advice that is still wanted.

  /** `game` is the server's last answer, with the game's id. */
  constructor(game) {
    this.game = game;
  }

  get over() {
    return this.game.phase === "over";
  }

  get covered() {
    return this.handOver.covers(this.game);
  }

  get wantsHints() {
    return recall(this.game.id).hints ?? false;
  }

  /** Take a newer answer from the server as the game. */
  update(game) {
    Object.assign(this, { game, slot: null });
  }

  /** Send a change to the server, and take its answer as the game. */
  async change(route, fields) {
    const { id, version } = this.game;
    this.dropAdvice();
    this.update({ id, ...(await api(`games/${id}/${route}`, { version, ...fields })) });
  }

  /** Show a position whose moves the player has not seen yet. */
  open() {
    focusPrompt();
    if (this.over || this.covered) $("#prompt").scrollIntoView({ block: "nearest" });
    this.show();
  }

  /** Give the page up to a review or another game. Anyone may be looking when play goes on. */
  close() {
    this.dropAdvice();
    this.handOver.cover();
  }

  /** Draw the position. The advice follows when it is ready, and no move has to wait for it. */
  show() {
    this.dropAdvice();
    this.hints = null;
    this.draw();
    if (this.over) {
      this.advise(soloMean(this.game), (mean) => this.drawEnd(mean));
    } else if (this.wantsHints && !this.covered) {
      this.advise(askAdviser(this.game, "hints"), (hints) => ((this.hints = hints), this.drawHints()));
    }
  }

  /** Draw the answer to a request, or report its failure, unless it has been dropped by then. */
  async advise(request, draw) {
    this.asking = request;
    $("#legend").ariaBusy = true;
    await Promise.allSettled([request]);
    if (request !== this.asking) return;
    this.dropAdvice();
    attempt(() => request.then(draw));
  }

  dropAdvice() {
    this.asking = null;
    $("#legend").ariaBusy = false;
  }

  toggleHints() {
    remember(this.game.id, { hints: !this.wantsHints });
    this.show();
  }

  /** Put down the die in hand, or else take back a move. If other people are affected, ask first. */
  async undo() {
    if (this.slot !== null) return this.putDown();
    const { what, shared } = this.game.undo;
    const warning = element("p", {}, "Whatever came later is taken back too.");
    if (shared && !(await ask(`Take back ${what}?`, warning, "Keep it", "Take it back"))) return;
    await this.change("undo");
    notify(`Took back ${what}.`);
    this.open();
  }

  /** Pick a die up. A second click on it leaves it in hand, because that may be a double click. */
  pickUp(slot) {
    this.slot = slot;
    focusPrompt();
    this.draw();
  }

  putDown() {
    const { slot } = this;
    this.slot = null;
    this.draw();
    $(`.die[data-slot="${slot}"]`).focus();
  }

  async move(action) {
    await this.change("move", { action });
    this.open();
  }

  takeOver() {
    this.handOver.lift(this.game);
    this.open();
  }

  draw() {
    this.drawTools();
    drawPanels(this.game);
    $("#legend").textContent = "";
    if (this.covered) return this.drawCover();
    const onDie = (slot) => act(() => this.pickUp(slot));
    const onMove = (action) => act(() => this.move(action));
    keepingFocus(() => drawBoard(this.game, { owner: this.game.id, slot: this.slot, onDie, onMove }));
    if (this.over) return this.drawEnd();
    say(instruction(this.game, this.slot));
    if (this.hints) this.drawHints();
  }

  drawTools() {
    const possible = this.game.undo && !this.game.vacant.length; // Nobody could answer for a missing agent.
    const undoes = this.slot !== null ? "Put the die down" : possible ? `Take back ${this.game.undo.what}` : null;
    $("#undo").disabled = !undoes;
    $("#undo").title = `${undoes ?? "Undo"} (U)`;
    $("#hint").disabled = this.over;
    press($("#hint"), this.wantsHints);
  }

  drawHints() {
    annotate(this.game, (actions) => hintBadge(this.hints, actions));
    $("#legend").textContent = hintLegend(this.hints);
  }

  /** `mean` is the adviser's mean score in a solo game. */
  drawEnd(mean = null) {
    const [heading, line] = result(this.game, mean);
    const look = this.handOver.othersAway ? "Everyone may look again. " : "";
    say([heading, look + line], { text: "Review the game", go: () => $("#review").click() });
  }

  drawCover() {
    const { name } = this.game.seats[this.game.viewer];
    this.handOver.cover();
    say([`${name} is next`, ""], { text: `I am ${name}`, go: () => act(() => this.takeOver()) });
    coverBoard(...this.handOver.message(this.game));
  }
}
