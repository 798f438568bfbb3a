// Places for the outcome of work that may outlast one drawing of its page.

import { h } from "./dom.js";

// Only the latest is held, since it may hold a whole file.
let latest = { key: "", element: h("div") };

/**
 * @param {string} key
 * @returns {HTMLElement} the same element as last time, if that was for the same key
 */
export function lastingOutlet(key) {
  if (latest.key !== key) latest = { key, element: h("div", { class: "stack" }) };
  return latest.element;
}
