// Labelled bars. They are text and boxes, so that screen readers get the values too.

import { h } from "../lib/dom.js";

/** @import { Content } from "../lib/types.js" */

/**
 * @param {number} start
 * @param {number} length both as shares of the whole width
 * @param {string} [tone]
 * @returns {HTMLElement} one bar
 */
export function track(start, length, tone = "") {
  const bar = h("span", { class: `bar ${tone}` });
  bar.style.marginInlineStart = `${100 * start}%`;
  bar.style.width = `${100 * length}%`;
  return h("span", { class: "track" }, bar);
}

/**
 * Bars grow from a common zero, to the left for a negative value.
 * @param {{ label: Content, value: number, text: Content, tone?: "faint" | "bad" }[]} items
 * @param {number} [full] a value that would fill the width; by default, the largest
 * @returns {HTMLElement}
 */
export function bars(items, full = 0) {
  const values = items.map(({ value }) => value);
  const low = Math.min(0, ...values);
  const span = Math.max(full, ...values) - low || 1;
  const rows = items.map(({ label, value, text, tone }) =>
    h(
      "li",
      {},
      h("span", { class: "label" }, label),
      track(
        (Math.min(value, 0) - low) / span,
        Math.abs(value) / span,
        tone ?? (value < 0 ? "negative" : ""),
      ),
      h("span", { class: "numeric" }, text),
    ),
  );
  return h("ul", { class: "bars" }, rows);
}

/**
 * @param {Record<string, number>} values
 * @param {number} most
 * @returns {[string, number][]} those furthest from zero, from the furthest down
 */
export function largest(values, most) {
  return Object.entries(values)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .slice(0, most);
}

/**
 * @param {Content} content
 * @param {number} strength from -1 to 1
 * @returns {HTMLElement} a cell that is tinted by it
 */
export function heat(content, strength) {
  const element = h("span", { class: strength < 0 ? "heat negative" : "heat" }, content);
  element.style.setProperty("--strength", String(Math.abs(strength) || 0));
  return element;
}
