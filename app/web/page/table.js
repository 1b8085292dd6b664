// The table shows a game as it is being played: whose turn it is, the die in their hand, hints and undo.
//
// Whenever the legal moves change, the focus goes to the heading and never to a move. So a repeated
// Enter cannot make a move that the player has not seen.

import { askAdviser, hintBadge, hintLegend, soloMean } from "./advice.js";
import { api } from "./api.js";
import { annotate, coverBoard, drawBoard } from "./board.js";
import { ask } from "./dialogs.js";
import { $, element, focusPrompt, keepingFocus, press } from "./dom.js";
import { recall, remember } from "./memory.js";
import { drawPanels } from "./panels.js";
import { instruction, result, say } from "./prompts.js";
import { act, notify } from "./requests.js";

export class Table {
  slot = null; // The player has picked up the die in this slot.
  holder = null; // The person in this seat has the screen.
  hints = null;
  mean = null; // At the end of a solo game, this is the adviser's mean score.

  /** `game` is the server's last answer, with the game's id. */
  constructor(game) {
    this.game = game;
  }

  get over() {
    return this.game.phase === "over";
  }

  get handingOver() {
    return this.game.people.length > 1 && !this.over && this.holder !== this.game.viewer;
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
    this.update({ id, ...(await api(`games/${id}/${route}`, { version, ...fields })) });
  }

  /** Show a position whose moves the player has not seen yet. */
  open() {
    focusPrompt();
    if (this.over || this.handingOver) $("#prompt").scrollIntoView({ block: "nearest" });
    return this.show();
  }

  /** Draw the position, and then add the advice. So the position shows even if the advice fails. */
  async show() {
    this.hints = this.mean = null;
    this.draw();
    if (this.over) {
      this.mean = await soloMean(this.game);
      this.drawEnd();
    } else if (this.wantsHints && !this.handingOver) {
      this.hints = await askAdviser(this.game, "hints");
      this.drawHints();
    }
  }

  toggleHints() {
    remember(this.game.id, { hints: !this.wantsHints });
    return this.show();
  }

  /** Put down the die in hand, or else take back a move. If other people are affected, ask first. */
  async undo() {
    if (this.slot !== null) return this.putDown();
    const { what, shared } = this.game.undo;
    const warning = element("p", {}, "Whatever came later is taken back too.");
    if (shared && !(await ask(`Take back ${what}?`, warning, "Keep it", "Take it back"))) return;
    await this.change("undo");
    notify(`Took back ${what}.`);
    await this.open();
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
    await this.open();
  }

  takeOver() {
    this.holder = this.game.viewer;
    return this.open();
  }

  draw() {
    this.drawTools();
    drawPanels(this.game);
    $("#legend").textContent = "";
    if (this.handingOver) return this.drawHandOver();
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

  drawEnd() {
    say(result(this.game, this.mean), { text: "Review the game", go: () => $("#review").click() });
  }

  drawHandOver() {
    const { seats, viewer, phase } = this.game;
    const { name } = seats[viewer];
    const secret = phase.includes("mark");
    say([`${name} is next`, ""], { text: `I am ${name}`, go: () => act(() => this.takeOver()) });
    coverBoard(
      element("h2", {}, `Pass the screen to ${name}`),
      element("p", {}, secret ? "Everyone else, look away: marks are secret until the round is over." : "Everyone may watch this move."),
      element("p", {}, `${name}, press the button with your name when you are ready.`));
  }
}
