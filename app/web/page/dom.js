// Helpers that build the page. Strings always become text nodes, so a name can never become markup.

export const $ = (selector) => document.querySelector(selector);

/** Return a new element. An attribute whose name starts with "on" adds an event listener. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null) node.setAttribute(name, value);
  }
  fill(node, ...children);
  return node;
}

/** Replace the children of a node. A child that is null, undefined or false is left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter((child) => child != null && child !== false));
}

/** Return one of the server's SVG drawings as a node. */
export function picture(markup) {
  return new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
}

/** Put a node over a part of a drawing. The box gives left, top, width and height in percent. */
export function placed(node, box) {
  const [left, top, width, height] = box.map((length) => `${length}%`);
  Object.assign(node.style, { left, top, width, height });
  return node;
}

/** Give a menu its options, each a value and a text. It selects `chosen`, or else the first. */
export function offer(select, options, chosen) {
  fill(select, options.map(([value, text]) => element("option", { value }, text)));
  select.selectedIndex = Math.max(options.findIndex(([value]) => String(value) === chosen), 0);
  return select;
}

/** Let a button choose a file through a hidden input. */
export function onFile(button, input, open) {
  button.onclick = () => input.click();
  input.onchange = () => {
    const [file] = input.files;
    input.value = ""; // Otherwise the same file could not be chosen again.
    if (file) open(file);
  };
}

/** Move the focus to the heading above the board, where Enter does nothing. */
export const focusPrompt = () => $("#prompt").focus({ preventScroll: true });

/** Run `draw`, which replaces the dice and the moves, and return the focus to the one that had it. */
export function keepingFocus(draw) {
  const { action, slot } = document.activeElement.dataset;
  draw();
  if (action ?? slot) $(action ? `[data-action="${action}"]` : `[data-slot="${slot}"]`)?.focus({ preventScroll: true });
}

export const possessive = (name) => (name === "You" ? "your" : `${name}'s`);
export const press = (button, pressed) => button.setAttribute("aria-pressed", pressed);
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
