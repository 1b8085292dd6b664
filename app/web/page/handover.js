// Several people at one screen: cover the sheet whenever the mover changes, or the others must look
// away or may look again.

import { element } from "./dom.js";

const isSecret = ({ phase }) => phase.endsWith("mark");

export class HandOver {
  holder = null; // The seat of the person who lifted the cover, or null until someone does.
  othersAway = false;

  /** Cover the sheet. Even if Undo then leads back, the screen may have changed hands. */
  cover() {
    this.holder = null;
  }

  lift(game) {
    this.holder = game.viewer;
    this.othersAway = isSecret(game);
  }

  covers(game) {
    if (game.people.length < 2 || game.phase === "over") return false;
    return this.holder !== game.viewer || this.othersAway !== isSecret(game);
  }

  /** Return the heading and the lines of the cover. */
  message(game) {
    const { name } = game.seats[game.viewer];
    const [heading, why] = isSecret(game)
      ? [`Only ${name} may look`, "Everyone else, look away until you are told to look again. Marks are secret."]
      : this.othersAway
        ? ["Everyone may look again", "Tell the others: nothing is secret now."]
        : [`Pass the screen to ${name}`, "Everyone may watch this move."];
    const how = `${name}, take the screen and press the button with your name.`;
    return [element("h2", {}, heading), element("p", {}, why), element("p", {}, how)];
  }
}
