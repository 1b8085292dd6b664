// Run what the player asks for, one thing at a time, and report the server's refusals.

import { Refusal } from "./api.js";
import { $ } from "./dom.js";

let running = null; // The promise of the work in progress.
export let finishedAt = -Infinity; // When the last work ended, on the clock of `Event.timeStamp`.

/** Show a notice, or hide the notice if the message is null. */
export function notify(message) {
  $("#notice").textContent = message ?? "";
  $("#notice").hidden = !message;
}

/** Run `work`, and show a refusal as a notice. If the page is out of date, a "stale" event follows. */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    notify(error.message);
    $("#notice").scrollIntoView({ block: "nearest" });
    if (error.status === 409) dispatchEvent(new Event("stale"));
  }
}

/** Run `work`, unless the page is busy: a click then belongs to a position that is on its way out. */
export function act(work) {
  if (running) return;
  notify(null);
  begin(work);
}

/** Close any dialog, wait for the work in progress to end, and then run `work`. */
export async function interrupt(work) {
  while (running || $("dialog[open]")) {
    $("dialog[open]")?.close();
    await running;
  }
  begin(work);
}

function begin(work) {
  document.body.ariaBusy = true;
  running = attempt(work).finally(() => {
    running = null;
    finishedAt = performance.now();
    document.body.ariaBusy = false;
  });
}
