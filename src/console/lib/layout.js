// The furniture of a page: headings, cards, figures, tables and paging.

import { recall, remember } from "./address.js";
import { button, h, nodes, uniqueId } from "./dom.js";
import { count } from "./format.js";
import { fill } from "./states.js";

/** @import { Content } from "./types.js" */

/**
 * @param {string} title
 * @param {Content} subtitle
 * @param {Content[]} actions
 * @returns {HTMLElement}
 */
export function pageHeading(title, subtitle, ...actions) {
  return h(
    "div",
    { class: "heading" },
    h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, subtitle)),
    h("div", { class: "actions" }, ...actions),
  );
}

/**
 * @param {string} title
 * @param {Content} note how to read it
 * @param {Content[]} content
 * @returns {HTMLElement}
 */
export function card(title, note, ...content) {
  const id = uniqueId();
  return h(
    "section",
    { class: "card", "aria-labelledby": id },
    h("div", {}, h("h2", { id }, title), note ? h("p", { class: "muted" }, note) : null),
    ...content,
  );
}

/**
 * @param {Content[]} cards side by side, where there is room
 * @returns {Content}
 */
export function row(...cards) {
  return nodes(...cards).length > 0 && h("div", { class: "row" }, ...cards);
}

/**
 * @param {string} label
 * @param {"good" | "bad" | "accent"} [tone]
 * @returns {HTMLElement}
 */
export function badge(label, tone) {
  return h("span", { class: `badge ${tone ?? ""}` }, label);
}

/**
 * @param {string[]} items
 * @returns {HTMLElement}
 */
export function chips(items) {
  return h(
    "span",
    { class: "chips" },
    items.map((item) => h("span", {}, item)),
  );
}

/**
 * @param {{ label: string, value: string, note?: Content }[]} items
 * @returns {HTMLElement}
 */
export function figures(items) {
  const tiles = items.map(({ label, value, note }) =>
    h(
      "div",
      {},
      h("dt", {}, label),
      h("dd", { class: "value" }, value),
      note && h("dd", { class: "muted" }, note),
    ),
  );
  return h("dl", { class: "figures" }, tiles);
}

/**
 * @param {string} summary
 * @param {Content[]} content
 * @returns {HTMLDetailsElement}
 */
export function folded(summary, ...content) {
  return h("details", {}, h("summary", {}, summary), h("div", { class: "stack" }, ...content));
}

/**
 * @param {string} label
 * @param {Content} content which may be wider than the screen
 * @returns {HTMLElement}
 */
export function scroller(label, content) {
  return h("div", { class: "scroller", role: "group", "aria-label": label, tabindex: 0 }, content);
}

/**
 * @template Item
 * @typedef {object} TableColumn
 * @property {Content} head
 * @property {(item: Item, index: number) => Content} cell
 * @property {boolean} [numeric]
 * @property {boolean} [minor] left out on a phone
 * @property {boolean} [sorted] the rows fall by this column
 */

/**
 * @template Item
 * @param {string} label
 * @param {Item[]} items
 * @param {TableColumn<Item>[]} columns
 * @returns {HTMLElement}
 */
export function table(label, items, columns) {
  const styles = columns.map(({ numeric, minor }) =>
    nodes(numeric && "numeric", minor && "minor").join(" "),
  );
  const heads = columns.map(({ head, sorted }, at) =>
    h("th", { scope: "col", class: styles[at], "aria-sort": sorted && "descending" }, head),
  );
  const rows = items.map((item, index) =>
    h(
      "tr",
      {},
      columns.map(({ cell }, at) => h("td", { class: styles[at] }, cell(item, index))),
    ),
  );
  return scroller(label, h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows)));
}

/**
 * Shows a long list a part at a time.
 * @param {number} limit
 * @param {(part: { offset: number, limit: number }) => Promise<[Content, number]>} view gives the
 *   part and the length of the whole list
 * @param {{ key?: string, element?: HTMLElement }} [options] `key` keeps the place in the address
 *   under that name. `element` is an earlier list, to replace.
 * @returns {HTMLElement}
 */
export function paged(limit, view, { key, element = h("div", { class: "stack" }) } = {}) {
  /** @param {number} offset */
  function turnTo(offset) {
    const part = async () => {
      let [content, total] = await view({ offset, limit });
      if (offset > 0 && offset >= total) {
        offset = 0; // the list has shrunk
        [content, total] = await view({ offset, limit });
      }
      /** @type {(label: string, to: number) => HTMLElement} */
      const turner = (label, to) => {
        const possible = to !== offset && to < total;
        const attributes = { "data-key": label, "aria-disabled": String(!possible) };
        const turn = () => {
          if (key) remember({ [key]: to || null });
          turnTo(to);
        };
        return button(label, () => possible && turn(), attributes);
      };
      const range = `${count(offset + 1)}–${count(Math.min(offset + limit, total))}`;
      const pager = h(
        "div",
        { class: "actions end" },
        h("span", { class: "muted" }, `${range} of ${count(total)}`),
        turner("Previous", Math.max(offset - limit, 0)),
        turner("Next", offset + limit),
      );
      return nodes(content, total > limit && pager);
    };
    fill(element, part, { keep: true });
  }
  turnTo(Math.max(Math.trunc(Number(key && recall(key))) || 0, 0));
  return element;
}
