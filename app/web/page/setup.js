// Choosing a sheet and who sits where.

import { $, element, fill, picture } from "./dom.js";

const ABOUT = {
  person: "a person",
  "best-v0": "best-v0 (the strongest)",
  "ppo-v0": "ppo-v0 (a trained policy)",
  "greedy-v0": "greedy-v0 (thinks one round ahead)",
  random: "random (the easiest)",
};

export function buildSetup(menu) {
  const radio = (name, value, checked, ...label) =>
    element("label", {}, element("input", { type: "radio", name, value, checked: checked ? "" : null }), ...label);
  const sheet = ({ id, name, picture: front }, index) =>
    radio("sheet", id, index === 0, element("span", { "aria-hidden": true }, picture(front)), element("span", {}, name));
  fill($("#sheets"), menu.sheets.map(sheet));
  fill($("#counts"), [1, 2, 3, 4].map((n) => radio("players", n, n === menu.players, String(n))));
  for (const choice of ["#sheets", "#counts"]) $(choice).onchange = () => offerSeats(menu);
  offerSeats(menu);
}

export function chosenGame() {
  const form = new FormData($("#setup"));
  return { sheet: form.get("sheet"), seats: form.getAll("seat") };
}

function offerSeats(menu) {
  const { sheet, seats } = chosenGame();
  const players = Number(new FormData($("#setup")).get("players"));
  const agents = menu.sheets.find(({ id }) => id === sheet).agents[players - 1];
  const names = ["person", ...agents];
  const seat = (_, index) => {
    const options = names.map((name) => element("option", { value: name }, Object.hasOwn(ABOUT, name) ? ABOUT[name] : name));
    const select = element("select", { name: "seat" }, options);
    select.value = names.includes(seats[index]) ? seats[index] : index ? agents[0] : "person";
    return element("label", {}, `Seat ${index + 1}`, select);
  };
  fill($("#seats"), Array.from({ length: players }, seat));
}
