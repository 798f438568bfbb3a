// The console's own addresses. Each page has one, after the # so that it works under any path.

import { h } from "./dom.js";

/** @import { Content, Request, Values } from "./types.js" */

/**
 * @param {Values} values lists and objects are written as JSON, as the API reads them
 * @returns {string} "?a=1", or nothing
 */
export function queryString(values) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    if (value !== undefined && value !== null && value !== "") {
      query.set(name, typeof value === "object" ? JSON.stringify(value) : String(value));
    }
  }
  return query.size > 0 ? `?${query}` : "";
}

/**
 * A template tag that keeps each value to one segment of a path.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} values
 * @returns {string}
 */
export function path(parts, ...values) {
  const segments = values.map((value) => encodeURIComponent(value).replace("%40", "@"));
  return String.raw(parts, ...segments);
}

/**
 * @param {{ name: string, version: number }} model
 * @returns {string} the reference to that very version
 */
export function refOf({ name, version }) {
  return `${name}@${version}`;
}

/**
 * @param {Request} request
 * @param {string} [name] of the model
 * @returns {string} the training form, filled in
 */
export function trainingAddress(request, name) {
  return `#/train${queryString({ name, ...request })}`;
}

/**
 * @param {Content} label
 * @param {string} href
 * @param {string} [style] classes, such as "button primary"
 * @returns {HTMLAnchorElement}
 */
export function link(label, href, style) {
  return h("a", { href, class: style }, label);
}

/** @param {string} address shown afresh, even if it is the present one */
export function go(address) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}
