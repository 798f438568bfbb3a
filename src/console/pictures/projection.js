// Rows on a model's first two components: plain, or coloured by a column.

import { call, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, span } from "../lib/format.js";
import { card } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { NEUTRAL, colour, dots, plane } from "./chart.js";
import { axesOf } from "./components.js";
import { fromDataset } from "./source.js";

/** @import { Content, Label, Model, Plots, Point, Profile, Projection } from "../lib/types.js" */
/** @typedef {{ columns: string[], rows: (Label | null)[][] }} Rows */
/** @typedef {{ label: string, tint: string, holds: (value: Label | null) => boolean }} Group */

const STRETCHES = 10;
const ROWS_IN_A_STRETCH = 100;
const LEVELS_COLOURED = 9;
const RAMP = ["#3b5bdb", "#22a7d6", "#5c9e1e", "#f08c00", "#e8453c"];

/**
 * @param {Profile} dataset
 * @returns {Promise<Rows>} from stretches all along it, as it may be sorted
 */
async function sampleOf({ name, rows }) {
  const step = Math.max(Math.ceil(rows / STRETCHES), ROWS_IN_A_STRETCH);
  /** @type {Rows[]} */
  const parts = await Promise.all(
    Array.from({ length: Math.ceil(rows / step) }, (_, index) =>
      get(path`/v1/datasets/${name}/rows`, { offset: index * step, limit: ROWS_IN_A_STRETCH }),
    ),
  );
  return { columns: parts[0].columns, rows: parts.flatMap((part) => part.rows) };
}

/**
 * @param {Label[]} values
 * @param {boolean} isOrdered
 * @returns {Group[]} the commonest values or, of many ordered ones, ranges with as many rows each
 */
function groupsOf(values, isOrdered) {
  const sorted = [...values].sort((a, b) => Number(a > b) - Number(a < b));
  /** @type {Map<Label, number>} */
  const counts = new Map();
  for (const value of sorted) counts.set(value, (counts.get(value) ?? 0) + 1);
  if (!isOrdered || counts.size <= LEVELS_COLOURED) {
    const commonest = [...counts].sort(([, a], [, b]) => b - a).slice(0, LEVELS_COLOURED);
    return [...counts.keys()]
      .filter((level) => commonest.some(([common]) => common === level))
      .map((level, index) => ({
        label: String(level),
        tint: colour(index),
        holds: (value) => value === level,
      }));
  }
  const ends = [
    ...new Set(
      RAMP.map((_, band) => sorted[Math.ceil(((band + 1) * sorted.length) / RAMP.length) - 1]),
    ),
  ];
  return ends.map((high, band) => {
    const low = sorted.find((value) => band === 0 || value > ends[band - 1]) ?? high;
    return {
      label: span(low, high),
      tint: RAMP[band],
      holds: (value) => value !== null && value >= low && value <= high,
    };
  });
}

/**
 * @param {Model} model
 * @param {Projection} projection
 * @param {Profile} dataset
 * @param {string} column
 * @returns {Promise<Content>}
 */
async function colouredView(model, projection, dataset, column) {
  const sample = await sampleOf(dataset);
  /** @type {{ projections: number[][] }} */
  const { projections } = await call("POST", path`/v1/models/${refOf(model)}/transform`, {
    json: sample,
    query: { record: false },
  });
  const values = sample.rows.map((row) => row[sample.columns.indexOf(column)]);
  const isOrdered = dataset.columns.some(
    ({ name, type }) => name === column && type !== "category",
  );
  /** @type {Group[]} */
  const groups = [
    ...groupsOf(
      values.filter((value) => value !== null),
      isOrdered,
    ),
    { label: "Other or missing", tint: NEUTRAL, holds: () => true },
  ];
  const groupOf = values.map((value) => groups.findIndex(({ holds }) => holds(value)));
  const sets = groups
    .map(({ label, tint }, group) =>
      dots(label, projections.filter((_, row) => groupOf[row] === group).map(pointOf), tint),
    )
    .filter(({ data }) => data.length > 0);
  const key = sets.map(({ label, data }) => `${label}: ${count(data.length, "row")}`).join("; ");
  return [
    plane(`Rows coloured by ${column}. ${key}`, sets, axesOf(projection)),
    h(
      "p",
      { class: "muted" },
      `${count(values.length)} of the ${count(dataset.rows, "row")} of ${dataset.name}.`,
    ),
  ];
}

/**
 * @param {number[]} components
 * @returns {Point}
 */
function pointOf([x, y = 0]) {
  return [x, y];
}

/**
 * @param {Model} model
 * @param {Plots} plots
 * @returns {Content}
 */
export function projectionCard(model, { projection }) {
  if (!projection) return null;
  const { points } = projection;
  return card(
    "Projection",
    "The rows on the first two components. Those that lie close together are alike.",
    fromDataset(model, {
      key: "colour",
      column: { label: "Colour by", suits: ({ type }) => type !== "text" && type !== "basket" },
      view: (dataset, column) => colouredView(model, projection, dataset, column),
      idle: () => [
        plane(
          "Rows on the first two components",
          [dots("Row", points, colour(0))],
          axesOf(projection),
        ),
        h(
          "p",
          { class: "muted" },
          `${count(points.length)} of the ${count(model.rows ?? 0, "training row")}.`,
        ),
      ],
    }),
  );
}
