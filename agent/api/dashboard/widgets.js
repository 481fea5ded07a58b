// The small pieces that the views are made of.

import { h } from "./dom.js";

const OVERLOADED = 0.87; // As the agent counts it.

/** @param {Content} title @param {Content} aside Beside the title. @param {Content[]} body */
export function panel(title, aside, ...body) {
  return h(
    "section",
    { class: "panel" },
    h("header", {}, h("h2", {}, title), h("div", { class: "aside" }, aside)),
    body,
  );
}

/** @param {string} label @param {Content} value @param {Content} detail @param {string} [tone] */
export function tile(label, value, detail, tone = "") {
  return h(
    "div",
    { class: `tile ${tone}` },
    h("h2", {}, label),
    h("strong", {}, value),
    h("div", { class: "soft" }, detail),
  );
}

/** @param {string} text @param {string} [tone] "good", "warn", "bad" or "busy". */
export function badge(text, tone = "") {
  return h("span", { class: `badge ${tone}` }, text);
}

/** @param {string} tone @param {Content[]} content */
export function notice(tone, ...content) {
  return h("div", { class: `notice ${tone}` }, content);
}

/** @param {Content[]} content */
export function soft(...content) {
  return h("span", { class: "soft" }, content);
}

/** @param {Content[]} content */
export function empty(...content) {
  return h("p", { class: "empty" }, content);
}

/** @param {number | undefined} share From 0 to 1. */
export function gauge(share) {
  if (share === undefined) return soft("–");
  const percent = `${Math.round(share * 100)}%`;
  const bar = h("i", { style: `--share: ${percent}` });
  return h("span", { class: share > OVERLOADED ? "gauge warn" : "gauge" }, bar, h("span", {}, percent));
}

/**
 * Leaves out those with no value.
 * @param {[string, Content][]} pairs
 */
export function facts(pairs) {
  const shown = pairs.filter(([, value]) => value);
  return h(
    "dl",
    { class: "facts" },
    shown.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** @param {string} name */
export function nodeLink(name) {
  return h("a", { href: `#fleet/${encodeURIComponent(name)}` }, name);
}

/** @param {string} label @param {() => void} onclick @param {Attributes} [attributes] */
export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => void} set */
export function checkbox(label, checked, set) {
  const box = h("input", { type: "checkbox", checked, oninput: (event) => set(event.currentTarget.checked) });
  return h("label", {}, box, label);
}

/**
 * @template Value
 * @param {string} label
 * @param {[Value, string][]} options Each with its name.
 * @param {Value} chosen
 * @param {(chosen: Value) => void} set
 */
export function choice(label, options, chosen, set) {
  const list = h(
    "select",
    { oninput: (event) => set(options[Number(event.currentTarget.value)][0]) },
    options.map(([value, name], place) => h("option", { value: String(place), selected: value === chosen }, name)),
  );
  return h("label", {}, soft(label), list);
}

/** @param {string} label @param {string} value @param {(value: string) => void} set */
export function search(label, value, set) {
  return h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    value,
    oninput: (event) => set(event.currentTarget.value),
  });
}
