// The forms of Try it: one row, or one cart. What is entered stays in the address.

import { kept, recall, remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { field, select, suggestions } from "../lib/fields.js";
import { TIME_OF_DAY, count, measure, span } from "../lib/format.js";
import { folded } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";

/** @import { Content, Feature, Model, Values } from "../lib/types.js" */
/** @typedef {{ element: Content, read: () => Values }} Question */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

const FIELDS_IN_VIEW = 24;
const LEVELS_IN_A_MENU = 20;
const ITEMS_IN_VIEW = 300;

/**
 * @param {number} hours since midnight
 * @returns {string} such as "13:53"
 */
function clock(hours) {
  const minutes = Math.min(Math.round(60 * hours), 24 * 60 - 1);
  return new Date(60000 * minutes).toISOString().slice(11, 16);
}

/**
 * @param {Feature} feature
 * @returns {{ control: Control, help?: Content, list?: Content }} holding a typical value
 */
function controlFor({ type, unit, separator, levels, typical, min, max }) {
  const placeholder = "missing";
  const hasRange = typeof min === "number" && typeof max === "number";
  if (separator) {
    return { control: h("input", { placeholder }), help: `Put ${separator} between tags` };
  }
  if (type === "text") return { control: h("textarea", { rows: 3, placeholder }) };
  if (type === "date") {
    return {
      control: h("input", { value: typical && measure(typical), placeholder: "YYYY-MM-DD" }),
    };
  }
  if (unit === TIME_OF_DAY) {
    return {
      control: h("input", { type: "time", value: typeof typical === "number" && clock(typical) }),
      help: hasRange && `${clock(min)} to ${clock(max)}`,
    };
  }
  if (type === "number") {
    return {
      control: h("input", { type: "number", step: "any", value: typical, placeholder }),
      help: hasRange && span(min, max),
    };
  }
  const value = String(typical ?? levels?.[0] ?? "");
  if (levels && levels.length <= LEVELS_IN_A_MENU) {
    return { control: select([...levels, ["", "(missing)"]], value) };
  }
  const control = h("input", { value, placeholder });
  return { control, list: levels && suggestions(control, levels) };
}

/**
 * @param {Feature} feature
 * @returns {{ element: Content, read: () => string | number | null, isEdited: boolean }}
 */
function featureField(feature) {
  const { name, unit } = feature;
  const { control, help, list } = controlFor(feature);
  const key = `row.${name}`;
  const label = [name, unit && unit !== TIME_OF_DAY && h("span", { class: "muted" }, ` (${unit})`)];
  return {
    element: [field(label, kept(key, control), help), list],
    read: () =>
      control.value === "" ? null : control.type === "number" ? +control.value : control.value,
    isEdited: recall(key) !== null,
  };
}

/**
 * @param {Model} model
 * @returns {Question}
 */
export function rowQuestion(model) {
  // Prose takes a whole line, so it comes after the small fields.
  /** @type {(feature: Feature) => number} */
  const isProse = ({ type, separator }) => Number(type === "text" && !separator);
  const features = [...model.features].sort((a, b) => isProse(a) - isProse(b));
  const fields = features.map(featureField);
  /** @type {(part: typeof fields) => HTMLElement} */
  const grid = (part) =>
    h("div", { class: "fields narrow" }, ...part.map(({ element }) => element));
  const rest = fields.slice(FIELDS_IN_VIEW);
  const more = folded(count(rest.length, "more column"), grid(rest));
  more.open = rest.some(({ isEdited }) => isEdited);
  return {
    element: [grid(fields.slice(0, FIELDS_IN_VIEW)), rest.length > 0 && more],
    read: () => Object.fromEntries(features.map(({ name }, at) => [name, fields[at].read()])),
  };
}

/** @returns {string[]} the cart in the address, which anyone may have edited */
function recallCart() {
  try {
    return JSON.parse(recall("cart") ?? "[]").map(String);
  } catch {
    return [];
  }
}

/**
 * @param {Model} model
 * @returns {Promise<Question>}
 */
export async function cartQuestion(model) {
  /** @type {{ items: { item: string, support: number | null }[] }} */
  const { items } = await get(path`/v1/models/${refOf(model)}/items`, {
    limit: Number.MAX_SAFE_INTEGER,
  });
  items.sort((a, b) => (b.support ?? 0) - (a.support ?? 0));
  const cart = new Set(recallCart());
  const search = kept("search", h("input", { type: "search", autocomplete: "off" }));
  const list = h("div", { class: "checks" });
  const tally = h("p", { class: "muted", role: "status" });
  const chosen = h("div", { class: "actions cart" });

  /** @param {string} item put in the cart, or taken out */
  function toggle(item) {
    if (!cart.delete(item)) cart.add(item);
    remember({ cart: cart.size > 0 ? [...cart] : null });
    showCart();
  }

  function showCart() {
    /** @param {string} item */
    const remove = (item) => {
      toggle(item);
      showItems();
      for (const type of ["input", "change"]) {
        chosen.dispatchEvent(new Event(type, { bubbles: true }));
      }
    };
    chosen.replaceChildren(
      ...[...cart].map((item) =>
        button(`${item} ×`, () => remove(item), { "aria-label": `Remove ${item}` }),
      ),
    );
  }

  function showItems() {
    const wanted = search.value.trim().toLowerCase();
    const found = items.filter(({ item }) => item.toLowerCase().includes(wanted));
    const shown = found.slice(0, ITEMS_IN_VIEW);
    list.replaceChildren(
      ...shown.map(({ item, support }) => {
        const box = h("input", { type: "checkbox", checked: cart.has(item) });
        box.oninput = () => toggle(item);
        return h("label", {}, box, h("span", {}, item, !support && h("small", {}, " (rare)")));
      }),
    );
    tally.textContent = [
      `${wanted && `${count(found.length)} of `}${count(items.length, "item")}, the commonest first.`,
      found.length > shown.length && `The first ${shown.length} are shown: search for the others.`,
      shown.some(({ support }) => !support) && "A rare item is in too few baskets to have a rule.",
    ]
      .filter(Boolean)
      .join(" ");
  }

  search.addEventListener("input", showItems);
  showItems();
  showCart();
  return {
    element: [field("Find an item", search), tally, list, chosen],
    read: () => ({ items: [...cart] }),
  };
}
