// A game as it is being played: whose turn it is, the die in their hand, hints and undo.

import { chosenAdviser, hintBadge, hintLegend } from "./advice.js";
import { about, api } from "./api.js";
import { annotate, coverBoard, drawBoard } from "./board.js";
import { ask } from "./dialogs.js";
import { $, element, possessive, press } from "./dom.js";
import { drawPanels } from "./panels.js";
import { instruction, result, say } from "./prompts.js";
import { act, notify } from "./requests.js";

export class Table {
  slot = null; // the die that has been picked up
  holder = null; // the seat of the person who has the screen
  hints = null;
  wantsHints = false;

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

  /** The position is drawn before hints are asked for, so that it shows even if they fail. */
  async show() {
    this.hints = null;
    this.draw();
    if (!this.wantsHints || this.over || this.handingOver) return;
    this.hints = await about(this.game, "hints", chosenAdviser());
    this.drawHints();
  }

  /** Send a change to the server, and take its answer as the game. */
  async change(route, fields) {
    const { id, version } = this.game;
    this.game = { id, ...(await api(`games/${id}/${route}`, { version, ...fields })) };
    this.slot = null;
  }

  async undo() {
    if (this.slot !== null) return this.pickUp(this.slot);
    const { undo, people, viewer } = this.game;
    const move = this.lastMove();
    const own = people.length === 1 || (!this.over && !this.handingOver && undo.seat === viewer);
    const warning = element("p", {}, "Whatever came after it is taken back too.");
    if (!own && !(await ask(`Take back ${move}?`, warning, "Keep it", "Take it back"))) return;
    await this.change("undo");
    notify(`Took back ${move}.`);
    await this.show();
  }

  lastMove() {
    const { undo, seats } = this.game;
    return `${possessive(seats[undo.seat].name)} ${undo.what}`;
  }

  /** Pick a die up, or put it down again. */
  pickUp(slot) {
    this.slot = slot === this.slot ? null : slot;
    this.draw();
    if (this.slot === null) $(`.die[data-slot="${slot}"]`).focus();
  }

  move({ action }, event) {
    if (event.detail > 1) return notify("That was a double click, so only its first click counted.");
    act(async () => {
      await this.change("move", { action });
      await this.show();
    });
  }

  async takeOver() {
    this.holder = this.game.viewer;
    await this.show().finally(() => $("#prompt").focus()); // not a move, which a second Enter would make
  }

  draw() {
    this.drawTools();
    drawPanels(this.game);
    $("#legend").textContent = "";
    if (this.handingOver) return this.drawHandOver();
    const onDie = (slot) => act(() => this.pickUp(slot));
    drawBoard(this.game, { owner: this.game.id, slot: this.slot, onDie, onMove: this.move.bind(this) });
    if (this.over) {
      say(result(this.game), { text: "Review the game", go: () => $("#review").click() });
      return $("#prompt").focus();
    }
    say(instruction(this.game, this.slot));
    if (this.hints) this.drawHints();
    ($(".spot") ?? $("button.die") ?? $(".choice")).focus({ preventScroll: true });
  }

  drawTools() {
    const possible = this.game.undo && !this.game.vacant.length; // nobody could answer for a missing agent
    const undoes = this.slot !== null ? "Put the die down" : possible ? `Take back ${this.lastMove()}` : null;
    $("#undo").disabled = !undoes;
    $("#undo").title = `${undoes ?? "Undo"} (U)`;
    $("#hint").disabled = this.over;
    press($("#hint"), this.wantsHints);
  }

  drawHints() {
    annotate(this.game, (actions) => hintBadge(this.hints, actions));
    $("#legend").textContent = hintLegend(this.hints);
  }

  drawHandOver() {
    const { seats, viewer, phase } = this.game;
    const { name } = seats[viewer];
    const secret = phase.includes("mark");
    say([`${name} is next`, ""], { text: `I am ${name}`, go: () => act(() => this.takeOver()) });
    coverBoard(
      element("h2", {}, `Pass the screen to ${name}`),
      element("p", {}, secret ? "Everyone else, look away: marks are secret until the round is over." : "Everyone may watch this move."),
      element("p", {}, `${name}, press the button above when you are ready.`));
    $("#prompt").focus();
  }
}
