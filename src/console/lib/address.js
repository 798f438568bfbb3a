// Values kept in the page's address, so that Back, a reload and a shared link all restore them.

import { queryString } from "./links.js";

/** @import { Values } from "./types.js" */

/** @returns {{ path: string, query: URLSearchParams }} the parts of what follows the # */
export function address() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/);
  return { path, query: new URLSearchParams(query) };
}

/** @param {string} next takes the place of the address, without a new visit */
export function rewrite(next) {
  history.replaceState(null, "", next);
}

/**
 * @param {string} name
 * @returns {string | null} a list or an object comes back as JSON
 */
export function recall(name) {
  return address().query.get(name);
}

/** @param {Values} values added to those in the address. An empty or absent one is removed. */
export function remember(values) {
  const { path, query } = address();
  rewrite(`#${path}${queryString({ ...Object.fromEntries(query), ...values })}`);
}

/**
 * Gives a control the value that the address holds, and keeps each edit there. The value that it
 * has now is its default, which is left out of the address.
 * @template {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control
 * @param {string} name
 * @param {Control} control a field, a menu or a checkbox
 * @returns {Control}
 */
export function kept(name, control) {
  const box = control instanceof HTMLInputElement && control.type === "checkbox" ? control : null;
  // The address cannot hold an empty value, so a space stands for a field that was emptied.
  const read = () => (box ? String(box.checked) : control.value || " ");
  const initial = read();
  const held = recall(name);
  if (held !== null) {
    const value = held === " " ? "" : held;
    const isOffered =
      !(control instanceof HTMLSelectElement) ||
      [...control.options].some((option) => option.value === value);
    if (box) box.checked = value === "true";
    else if (isOffered) control.value = value;
  }
  control.addEventListener("input", () => remember({ [name]: read() === initial ? null : read() }));
  return control;
}
