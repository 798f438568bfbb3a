// Association rules: a plot and a table, which the daemon filters, sorts and pages.

import { kept, remember } from "../lib/address.js";
import { get } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { field, select, suggestions } from "../lib/fields.js";
import { count, number, percent, title } from "../lib/format.js";
import { card, chips, paged, table } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { emptyState, fill, panel } from "../lib/states.js";
import { colour, dots, percentTicks, plane, titled } from "./chart.js";

/** @import { Content, Model, Point } from "../lib/types.js" */
/** @typedef {"support" | "confidence" | "lift" | "count"} Measure */
/** @typedef {{ antecedent: string[], consequent: string[] } & Record<Measure, number>} Rule */
/** @typedef {{ rules: Rule[], total: number }} Rules */

const RULES_PLOTTED = 600;
const ITEMS_OFFERED = 100000;
const MATCHES_OFFERED = 12;
const LIFT_BANDS = 4;

/** @type {[Measure, (value: number) => string][]} */
const measures = [
  ["support", percent],
  ["confidence", percent],
  ["lift", (lift) => lift.toFixed(2)],
  ["count", count],
];

/**
 * @param {Model} model
 * @returns {Promise<string[]>} from the commonest down
 */
async function frequentItems(model) {
  const query = { max_len: 1, limit: ITEMS_OFFERED };
  /** @type {{ itemsets: { items: string[] }[] }} */
  const { itemsets } = await get(path`/v1/models/${refOf(model)}/itemsets`, query);
  return itemsets.map(({ items }) => items[0]);
}

/**
 * Lift sets each dot's size and colour, in bands of about equal numbers of rules.
 * @param {Rule[]} rules
 * @returns {HTMLElement}
 */
function plot(rules) {
  const rising = [...rules].sort((a, b) => a.lift - b.lift);
  const size = Math.ceil(rising.length / LIFT_BANDS);
  const tints = [colour(9), colour(6), colour(0), colour(3)];
  const bands = tints
    .map((_, band) => rising.slice(band * size, (band + 1) * size))
    .filter((band) => band.length > 0);
  const datasets = bands.map((band, index) => {
    const points = band.map((rule) => /** @type {Point} */ ([rule.support, rule.confidence]));
    const label = `Lift ${band[0].lift.toFixed(2)} to ${band[band.length - 1].lift.toFixed(2)}`;
    return {
      ...dots(label, points, tints[index]),
      pointRadius: 3 + index,
      pointHoverRadius: 8,
      order: -index,
    };
  });
  return plane(
    "Support, confidence and lift of the rules",
    datasets,
    {
      x: { ...titled("Support"), ticks: percentTicks },
      y: { ...titled("Confidence"), ticks: percentTicks },
    },
    (band, index) => {
      const { antecedent, consequent, lift } = bands[band][index];
      return `${antecedent.join(", ")} → ${consequent.join(", ")} (lift ${number(lift)})`;
    },
  );
}

/**
 * @param {number} value
 * @returns {number} without the rounding error of a step between shares and percentages
 */
function tidy(value) {
  return Number(value.toPrecision(12));
}

/**
 * A search among the items. It settles on an item that has the typed name, or alone contains it.
 * @param {string} name in the address
 * @param {string} label
 * @param {string[]} items
 * @returns {{ element: Content, read: () => { item?: string, unsettled?: Content } }}
 */
function itemFilter(name, label, items) {
  const attributes = { type: "search", placeholder: "any item", autocomplete: "off" };
  const input = kept(name, h("input", attributes));
  /** @param {string} item */
  const choose = (item) => {
    input.value = item;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    input.focus();
  };
  const read = () => {
    const typed = input.value.trim();
    if (!typed) return {};
    const matches = items.includes(input.value)
      ? [input.value]
      : items.filter((item) => item.toLowerCase().includes(typed.toLowerCase()));
    if (matches.length === 1) return { item: matches[0] };
    const offers = matches
      .slice(0, MATCHES_OFFERED)
      .map((item) => button(item, () => choose(item)));
    const message =
      matches.length > 0
        ? `${count(matches.length, "item")} match “${typed}”. Choose one, or type more.`
        : `None of the ${count(items.length, "item")} common enough to have rules matches “${typed}”.`;
    return { unsettled: emptyState(message, offers) };
  };
  return { element: [field(label, input), suggestions(input, items)], read };
}

/**
 * A least value of a measure. It starts from training's own, below which the model has no rules.
 * @param {Model} model
 * @param {"support" | "confidence" | "lift"} measure
 * @returns {{ element: Content, read: () => [string, number] }}
 */
function leastFilter({ params }, measure) {
  const name = `min_${measure}`;
  const [scale, unit] = measure === "lift" ? [1, ""] : [100, "%"];
  const applied = tidy(Number(params[name] ?? 0) * scale);
  const attributes = { type: "number", min: applied, step: "any", value: applied };
  const input = kept(name, h("input", attributes));
  const help = [
    unit && "In percent. ",
    applied > 0 && `Training kept none below ${applied}${unit}.`,
  ];
  const read = () => {
    const least = tidy(Math.max(Number(input.value), 0) / scale);
    return /** @type {[string, number]} */ ([name, unit ? Math.min(least, 1) : least]);
  };
  return { element: field(`Least ${measure}`, input, help), read };
}

/**
 * @param {Model} model
 * @param {string[]} items
 * @returns {HTMLElement}
 */
function explorer(model, items) {
  const route = path`/v1/models/${refOf(model)}/rules`;
  const sides = [
    itemFilter("antecedent", "If the basket has", items),
    itemFilter("consequent", "It also has", items),
  ];
  const floors = [
    leastFilter(model, "support"),
    leastFilter(model, "confidence"),
    leastFilter(model, "lift"),
  ];
  const sort = kept(
    "sort",
    select(
      measures.map(([name]) => [name, title(name)]),
      "lift",
    ),
  );
  const picture = h("div", { class: "stack" });
  const list = h("div", { class: "stack" });

  /** @type {(part: { offset?: number, limit: number }) => Promise<Rules>} */
  const fetchRules = (part) => {
    const [antecedent, consequent] = sides.map((side) => side.read().item);
    return get(route, {
      antecedent: antecedent && [antecedent],
      consequent: consequent && [consequent],
      ...Object.fromEntries(floors.map((floor) => floor.read())),
      sort: sort.value,
      ...part,
    });
  };

  /** @param {Measure} measure */
  function sortBy(measure) {
    sort.value = measure;
    sort.dispatchEvent(new Event("input", { bubbles: true }));
  }

  /** @type {(rules: Rule[]) => HTMLElement} */
  const ruleTable = (rules) =>
    table("Rules", rules, [
      { head: "If the basket has", cell: (rule) => chips(rule.antecedent) },
      { head: "It also has", cell: (rule) => chips(rule.consequent) },
      ...measures.map(([measure, format]) => ({
        head: button(title(measure), () => sortBy(measure), {
          class: "sorter",
          "data-key": measure,
        }),
        cell: (/** @type {Rule} */ rule) => format(rule[measure]),
        numeric: true,
        minor: measure !== sort.value,
        sorted: measure === sort.value,
      })),
    ]);

  async function plotView() {
    const { rules, total } = await fetchRules({ limit: RULES_PLOTTED });
    const note = `The plot shows the top ${count(rules.length)} of ${count(total)} by ${sort.value}.`;
    return [
      rules.length > 0 && plot(rules),
      total > rules.length && h("p", { class: "muted" }, note),
    ];
  }

  function draw() {
    const unsettled = sides.map((side) => side.read().unsettled).find(Boolean);
    fill(picture, async () => !unsettled && plotView(), { keep: true });
    /** @type {(part: { offset: number, limit: number }) => Promise<[Content, number]>} */
    const view = async (part) => {
      if (unsettled) return [unsettled, 0];
      const { rules, total } = await fetchRules(part);
      return [total > 0 ? ruleTable(rules) : emptyState("No rule matches these filters."), total];
    };
    paged(15, view, { key: "rules_from", element: list });
  }
  draw();

  const filters = h(
    "div",
    { class: "filters" },
    [...sides, ...floors].map(({ element }) => element),
    field("Sort by", sort),
  );
  filters.oninput = () => {
    remember({ rules_from: null });
    draw();
  };
  return h("div", { class: "stack" }, filters, picture, list);
}

/**
 * @param {Model} model
 * @returns {Content}
 */
export function rulesCard(model) {
  if (!model.details.rules) return null; // a warning says what to lower
  const note =
    "Support is the share of baskets with both sides. Confidence is how often the rule holds. " +
    "Lift is how many times likelier the first side makes the second.";
  return card(
    "Rules",
    note,
    panel(async () => explorer(model, await frequentItems(model))),
  );
}
