// Association rules: a plot and a table, which the daemon filters, sorts and pages.

import { get } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { field, select } from "../lib/fields.js";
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
const ITEMS_OFFERED = 500;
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
export async function frequentItems(model) {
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
 * @param {Model} model
 * @param {string[]} items
 * @returns {HTMLElement}
 */
function explorer(model, items) {
  const route = path`/v1/models/${refOf(model)}/rules`;
  const alphabetical = [...items].sort((a, b) => a.localeCompare(b));
  const [antecedent, consequent] = [0, 1].map(() => select([["", "anything"], ...alphabetical]));
  const confidence = h("input", { type: "number", min: 0, max: 100, step: "any", placeholder: 0 });
  const lift = h("input", { type: "number", min: 0, step: "any", placeholder: 0 });
  const picture = h("div", { class: "stack" });
  const list = h("div", { class: "stack" });
  /** @type {Measure} */
  let sort = "lift";

  /** @type {(part: { offset?: number, limit: number }) => Promise<Rules>} */
  const fetchRules = (part) =>
    get(route, {
      antecedent: antecedent.value && [antecedent.value],
      consequent: consequent.value && [consequent.value],
      min_confidence: Number(confidence.value) / 100,
      min_lift: lift.value,
      sort,
      ...part,
    });

  /** @type {(rules: Rule[]) => HTMLElement} */
  const ruleTable = (rules) =>
    table("Rules", rules, [
      { head: "If the basket has", cell: (rule) => chips(rule.antecedent) },
      { head: "It also has", cell: (rule) => chips(rule.consequent) },
      ...measures.map(([measure, format]) => ({
        head: button(title(measure), () => refresh(measure), {
          class: "sorter",
          "data-key": measure,
        }),
        cell: (/** @type {Rule} */ rule) => format(rule[measure]),
        numeric: true,
        minor: measure === "count",
        sorted: measure === sort,
      })),
    ]);

  async function plotView() {
    const { rules, total } = await fetchRules({ limit: RULES_PLOTTED });
    const note = `The plot shows the top ${count(rules.length)} of ${count(total)} by ${sort}.`;
    return [
      rules.length > 0 && plot(rules),
      total > rules.length && h("p", { class: "muted" }, note),
    ];
  }

  /** @param {Measure} measure */
  function refresh(measure) {
    sort = measure;
    fill(picture, plotView, { keep: true });
    const none = "No rule matches these filters.";
    paged(
      15,
      async (part) => {
        const { rules, total } = await fetchRules(part);
        return [total > 0 ? ruleTable(rules) : emptyState(none), total];
      },
      { element: list },
    );
  }
  refresh(sort);

  const filters = h(
    "div",
    { class: "filters" },
    field("If the basket has", antecedent),
    field("It also has", consequent),
    field("Least confidence, %", confidence),
    field("Least lift", lift),
  );
  filters.onchange = () => refresh(sort);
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
