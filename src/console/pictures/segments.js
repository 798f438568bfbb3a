// A model's scores for each value of a column, since it may be good overall and poor for some rows.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, metric, percent, title } from "../lib/format.js";
import { card, paged, table } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { headlineOf } from "./scores.js";
import { fromDataset } from "./source.js";

/** @import { Content, Label, Metrics, Model } from "../lib/types.js" */
/** @typedef {{ value?: Label | null, rows: number, metrics: Metrics }} Segment */

const MOST_SEGMENTS = 60;

/**
 * @param {Model} model
 * @param {string} column
 * @returns {import("../lib/layout.js").TableColumn<Segment>[]}
 */
function columnsOf(model, column) {
  const headline = headlineOf(model);
  /** @param {string} name */
  const score = (name) => ({
    head: title(name),
    cell: (/** @type {Segment} */ { metrics }) => metric(name, metrics[name]),
    numeric: true,
  });
  /** @type {(head: string, name: string, minor?: boolean) => ReturnType<typeof columnsOf>[0]} */
  const rate = (head, name, minor) => ({
    head,
    cell: ({ metrics }) => percent(metrics[name]),
    numeric: true,
    minor,
  });
  const other = model.classes ? "accuracy" : "mae";
  return [
    {
      head: column,
      cell: ({ value }) => (value === undefined ? h("strong", {}, "All") : (value ?? "(missing)")),
    },
    { head: "Rows", cell: ({ rows }) => count(rows), numeric: true },
    score(headline),
    ...(model.classes?.length === 2
      ? [
          rate("Flagged", "selection_rate", true),
          rate("Cases missed", "false_negative_rate"),
          rate("Others flagged", "false_positive_rate", true),
        ]
      : [other].filter((name) => name !== headline).map(score)),
  ];
}

/**
 * @param {Model} model
 * @param {string} dataset
 * @param {string} by
 * @returns {Promise<Content>}
 */
async function segmentsView(model, dataset, by) {
  /** @type {Segment & { groups: Segment[] }} */
  const all = await call("POST", path`/v1/models/${refOf(model)}/evaluate`, {
    query: { dataset, by },
  });
  const caution = `It was trained on ${dataset}, which flatters these scores. Compare them with each other, or choose rows that it has not seen.`;
  return [
    dataset === model.dataset && h("p", { class: "caution" }, caution),
    paged(12, async ({ offset, limit }) => [
      table("Segments", [all, ...all.groups.slice(offset, offset + limit)], columnsOf(model, by)),
      all.groups.length,
    ]),
  ];
}

/**
 * @param {Model} model
 * @returns {HTMLElement}
 */
export function segmentsCard(model) {
  return card(
    "Scores by segment",
    "A model can be good overall and poor for one kind of row. Choose a column to see each of its values apart.",
    fromDataset(model, {
      key: "segment",
      column: {
        label: "Split by",
        suits: ({ name, type, distinct }) =>
          name !== model.target && type !== "basket" && distinct > 1 && distinct <= MOST_SEGMENTS,
      },
      view: ({ name }, by) => segmentsView(model, name, by),
    }),
  );
}
