// The mover's dice and sheet, with a button for each legal move that the server listed.

import { $, counted, element, fill, picture, placed, possessive } from "./dom.js";

let lastDice = []; // Dice that are not among these have just been rolled.
let paperOf = null; // Whose sheet is on the board. Turning over is animated only for the same sheet.

/**
 * Draw a position. `owner` is the game's id, and `slot` is the die that was picked up. The actions in
 * `also` are shown even if they belong to another die. Without `onMove`, the moves cannot be clicked.
 */
export function drawBoard(position, { owner, slot, also = [], onDie, onMove }) {
  const button = (move, kind, ...children) => {
    const attributes = {
      class: `move ${kind}`,
      "data-action": move.action,
      "aria-label": move.text,
      disabled: onMove ? null : "",
      onclick: () => onMove(move.action),
    };
    return element("button", attributes, ...children);
  };

  const thrown = position.dice.map((die) => [owner, position.round, die.slot, die.text].join());
  fill($("#dice"), position.dice.map((die, index) => {
    const kind = lastDice.includes(thrown[index]) ? "die" : "die rolled";
    if (position.phase !== "draft") return element("span", { class: kind }, picture(die.picture));
    const attributes = {
      class: kind,
      "data-slot": die.slot,
      "aria-label": `take the die ${die.text}`,
      "aria-pressed": die.slot === slot,
      disabled: onMove ? null : "",
      onclick: () => onDie(die.slot),
    };
    return element("button", attributes, picture(die.picture));
  }));
  lastDice = thrown;

  const plain = position.moves.filter((move) => !move.box);
  fill($("#choices"), plain.map((move) => button(move, "choice", element("span", {}, move.text))));
  if (position.phase === "over") {
    fill($("#choices"), element("p", { id: "owner" }, `This is ${possessive(position.seats[position.viewer].name)} sheet.`));
  }

  const preview = element("div", {}, rings(position.reach));
  const shown = (move) => move.slot === undefined || move.slot === slot || also.includes(move.action);
  const spots = position.moves.filter((move) => move.box && shown(move)).map((move) => {
    const extras = move.extras > 0 && element("span", { class: "extras", title: counted(move.extras, "extra mark") }, `+${move.extras}`);
    const kind = !move.line ? "space" : move.box[1] === 0 ? "column-number" : "row-number";
    const spot = placed(button(move, `spot ${kind}`, extras), move.box);
    if (move.line) previewLine(spot, move, preview);
    return spot;
  });
  drawPaper(position.seats[position.viewer], `${owner}/${position.viewer}`, [preview, ...spots]);
}

/** Show a message in place of the dice and the sheet. */
export function coverBoard(...message) {
  paperOf = null;
  fill($("#dice"));
  fill($("#choices"));
  fill($("#board"), element("div", { id: "cover" }, ...message));
}

/** Pin a badge on each die and move. `badge` makes it from the actions that the button leads to. */
export function annotate(position, badge) {
  for (const button of $("#play").querySelectorAll("button.die, .move")) {
    const { slot, action } = button.dataset;
    const moves = position.moves.filter((move) => (slot ? move.slot === Number(slot) : move.action === Number(action)));
    const made = badge(moves.map((move) => move.action));
    if (!made) continue;
    button.append(made);
    button.ariaLabel += `, ${made.textContent}`;
  }
}

function rings(boxes) {
  return boxes.map((box) => placed(element("div", { class: "reach" }), box));
}

/** While a die's place is pointed at or focused, show its line and the spaces it could reach. */
function previewLine(spot, move, preview) {
  const show = () => fill(preview, placed(element("div", { class: "line" }), move.line), rings(move.reach));
  spot.onpointerenter = spot.onfocus = show;
  spot.onpointerleave = spot.onblur = () => fill(preview);
}

/** Draw both sides of a seat's sheet, with the nodes of `overlay` on the side that faces up. */
function drawPaper(seat, whose, overlay) {
  if (whose !== paperOf) fill($("#board"), element("div", { class: "paper" }));
  paperOf = whose;
  const face = (markup, side) => {
    const up = side === seat.side;
    return element("div", { class: "face", "aria-hidden": !up }, picture(markup), ...(up ? overlay : []));
  };
  $(".paper").dataset.side = seat.side;
  fill($(".paper"), seat.sides.map(face));
}
