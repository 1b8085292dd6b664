// The player's choices, kept in the tab's session storage so that they survive a reload.

/** Return what was remembered under a key, which is a game's id or "tab". */
export const recall = (key) => JSON.parse(sessionStorage.getItem(key)) ?? {};

/** Add these fields to what is remembered under a key. */
export function remember(key, fields) {
  sessionStorage.setItem(key, JSON.stringify({ ...recall(key), ...fields }));
}
