// What drives a model with a target: its columns in order, each opening to its dependence curve.

import { ApiError, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { ABSENT, day, metric, metricName, number, percent } from "../lib/format.js";
import { card, paged } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { fill, panel } from "../lib/states.js";
import { bars, largest, track } from "./bars.js";
import { colour, curve, percentTicks, plane, titled } from "./chart.js";

/** @import { Class, Content, Feature, Label, Model, Point } from "../lib/types.js" */

/**
 * @typedef {object} Importance
 * @property {string} name
 * @property {number | null} importance
 * @property {number | null} std
 * @property {"up" | "down" | "mixed" | { highest: string | null, lowest: string | null } | null} direction
 * @property {Class} [class]
 *
 * @typedef {{ metric: string, total: number, features: Importance[] }} Ranking
 *
 * @typedef {object} Dependence
 * @property {"target" | "probability" | "score"} averages
 * @property {Class} [class]
 * @property {{ value: Label | null, prediction: number }[]} points
 *
 * @typedef {{ name: string, note: Content, length: number, text: string, class?: Class }} Entry
 */

const SHOWN = 8;
const DAY_MILLISECONDS = 86400000;

/**
 * @param {Label | null} value
 * @returns {string}
 */
function levelName(value) {
  return value === null || value === "" ? "(missing)" : String(value);
}

/**
 * @param {Model} model
 * @param {string} name
 * @returns {Partial<Feature>}
 */
function featureOf({ features }, name) {
  return features.find((feature) => feature.name === name) ?? {};
}

/**
 * @param {Importance} column
 * @returns {boolean}
 */
function mayBeLuck({ importance, std }) {
  return importance !== null && importance > 0 && importance <= (std ?? 0);
}

/**
 * @param {Model} model
 * @param {Importance} column
 * @returns {string}
 */
function directionOf(model, { name, importance, direction, class: followed }) {
  if (importance === null) return "Not measured";
  if (importance <= 0) return "No effect was found";
  if (direction === null) return "Its words count";
  const subject =
    followed === undefined ? model.target : `the chance of ${model.target} = ${followed}`;
  if (typeof direction === "object") {
    return `“${levelName(direction.highest)}” raises ${subject} most, and “${levelName(direction.lowest)}” lowers it most`;
  }
  const values = featureOf(model, name).type === "date" ? "Later dates" : "Higher values";
  const verb = { up: "raise", down: "lower", mixed: "sometimes raise and sometimes lower" }[
    direction
  ];
  return `${values} ${verb} ${subject}`;
}

/**
 * @param {Model} model
 * @param {Entry} entry
 * @returns {Promise<Content>}
 */
async function dependenceView(model, { name, class: followed }) {
  const { type, unit } = featureOf(model, name);
  if (type === "text") return h("p", { class: "muted" }, "Text has no curve.");
  /** @type {Dependence} */
  const reply = await get(path`/v1/models/${refOf(model)}/dependence`, {
    feature: name,
    class: followed,
  });
  const { averages, points } = reply;
  const isChance = averages === "probability";
  const format = isChance ? percent : number;
  const quantity =
    averages === "target"
      ? `predicted ${model.target}`
      : `${isChance ? "chance" : "score"} of ${model.target} = ${reply.class}`;
  const note = `The average ${quantity}, if every row had this ${name} and nothing else changed.`;
  if (type === "category") {
    const items = points.map(({ value, prediction }) => ({
      label: levelName(value),
      value: prediction,
      text: format(prediction),
    }));
    return [h("p", { class: "muted" }, note), bars(items.sort((a, b) => b.value - a.value))];
  }

  /** @type {Point[]} */
  const line = points.flatMap(({ value, prediction }) => {
    if (value === null) return [];
    return [[typeof value === "string" ? Date.parse(value) / DAY_MILLISECONDS : value, prediction]];
  });
  const spread = line.length > 0 ? line[line.length - 1][0] - line[0][0] : 0;
  /** @param {number | string} value */
  const position = (value) => (type === "date" ? day(+value) : number(+value, spread));
  const gap = points.find(({ value }) => value === null);
  const picture = plane(
    `The ${quantity}, along ${name}`,
    [{ ...curve(name, line, colour(0)), pointRadius: 3 }],
    {
      x: {
        ...titled(unit ? `${name} (${unit})` : name),
        ticks: { callback: position, maxRotation: 0, autoSkipPadding: 12 },
      },
      y: isChance ? { min: 0, ticks: percentTicks } : {},
    },
    (_, point) => `${position(line[point][0])}: ${format(line[point][1])}`,
  );
  return [
    h("p", { class: "muted" }, note, gap && ` With no ${name}, it is ${format(gap.prediction)}.`),
    picture,
  ];
}

/**
 * @param {Model} model
 * @param {Entry[]} entries whose lengths run from 0 to 1
 * @returns {HTMLElement}
 */
function ranking(model, entries) {
  const items = entries.map((entry) => {
    const inside = h("div", { class: "stack" });
    const summary = h(
      "summary",
      {},
      h("span", {}, h("strong", {}, entry.name), h("small", {}, entry.note)),
      entry.text ? [track(0, entry.length), h("span", { class: "numeric" }, entry.text)] : null,
    );
    const element = h("details", {}, summary, inside);
    const load = () => fill(inside, () => dependenceView(model, entry));
    element.addEventListener("toggle", load, { once: true });
    return h("li", {}, element);
  });
  return h("ul", { class: "ranking" }, items);
}

/**
 * Without held-out rows there is only what a tree's splits gained, or no order at all.
 * @param {Model} model
 * @returns {Content}
 */
function unmeasured(model) {
  const { importances } = model.details;
  const shares = largest(importances ?? {}, Infinity);
  /** @type {Entry[]} */
  const entries = importances
    ? shares.map(([name, share]) => ({
        name,
        note: null,
        length: share / shares[0][1] || 0,
        text: percent(share),
      }))
    : model.features.map(({ name }) => ({ name, note: null, length: 0, text: "" }));
  const order = importances
    ? "A bar is the column's share of what the splits gained in training, which flatters columns with many values."
    : "So they are in the table's order.";
  return [
    h(
      "p",
      { class: "muted" },
      `This version's columns were not measured on rows that it had not seen. ${order}`,
    ),
    paged(SHOWN, async ({ offset, limit }) => [
      ranking(model, entries.slice(offset, offset + limit)),
      entries.length,
    ]),
  ];
}

/**
 * @param {Model} model
 * @returns {Promise<Content>}
 */
async function measured(model) {
  /** @type {(offset: number) => Promise<Ranking>} */
  const read = (offset) =>
    get(path`/v1/models/${refOf(model)}/importance`, { offset, limit: SHOWN });
  const first = await read(0);
  const greatest = first.features[0].importance ?? 0;
  const list = paged(SHOWN, async ({ offset }) => {
    const { features, total } = offset > 0 ? await read(offset) : first;
    const entries = features.map((column) => ({
      ...column,
      note: [directionOf(model, column), mayBeLuck(column) && ", though that may be luck"],
      length: greatest > 0 ? Math.max(column.importance ?? 0, 0) / greatest : 0,
      text:
        column.importance === null ? ABSENT : metric(first.metric, Math.max(column.importance, 0)),
    }));
    return [ranking(model, entries), total];
  });
  const note = `A bar is how much worse the ${metricName(first.metric)} gets when that column is shuffled. Open a column to see its effect.`;
  return [h("p", { class: "muted" }, note), list];
}

/**
 * @param {Model} model
 * @returns {HTMLElement}
 */
export function importanceCard(model) {
  const view = async () => {
    if (!model.metrics.validation) return unmeasured(model);
    return measured(model).catch((error) => {
      // An old release stored no importances.
      if (error instanceof ApiError && error.code === "invalid") return unmeasured(model);
      throw error;
    });
  };
  return card("What matters", null, panel(view));
}
