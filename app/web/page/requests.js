// Running what the player asks for, and saying so when it is refused.

import { Refusal } from "./api.js";
import { $ } from "./dom.js";

let busy = false;

export function notify(message) {
  $("#notice").textContent = message ?? "";
  $("#notice").hidden = !message;
}

/** A refusal becomes a notice. If it means that the page is out of date, a "stale" event follows. */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    notify(error.message);
    if (error.status === 409) dispatchEvent(new Event("stale"));
  }
}

/** Do one thing at a time: a click that comes while the server is still answering does nothing. */
export async function act(work) {
  if (busy) return;
  document.body.ariaBusy = busy = true;
  notify(null);
  await attempt(work).finally(() => (document.body.ariaBusy = busy = false));
}
