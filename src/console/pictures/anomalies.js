// What an isolation forest finds: how its training rows score, and which rows are the strangest.

import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, measure, percent } from "../lib/format.js";
import { badge, card, chips, table } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { chart, colour, titled } from "./chart.js";
import { fromDataset } from "./source.js";

/** @import { Content, Label, Model, Profile } from "../lib/types.js" */

/**
 * @typedef {object} TopRows
 * @property {number[]} positions
 * @property {number[]} scores
 * @property {boolean[]} predictions
 * @property {{ feature: string, value: Label | null, contribution: number }[][]} reasons
 */

const ROWS_LISTED = 10;
const REASONS_GIVEN = 3;

/**
 * @param {Model} model
 * @returns {Content}
 */
export function anomalyScoresCard({ details: { score_histogram: fractions = [], threshold = 0 } }) {
  const bins = fractions.map((fraction, bin) => ({
    fraction,
    score: (bin + 0.5) / fractions.length,
  }));
  const filled = bins.filter(({ fraction }) => fraction > 0);
  const shown = bins.slice(bins.indexOf(filled[0]), bins.indexOf(filled[filled.length - 1]) + 1);
  const picture = chart("Histogram of the training rows' scores", () => ({
    type: "bar",
    data: {
      labels: shown.map(({ score }) => score.toFixed(2)),
      datasets: [
        {
          data: shown.map(({ fraction }) => 100 * fraction),
          backgroundColor: shown.map(({ score }) => colour(score > threshold ? 1 : 0)),
        },
      ],
    },
    options: {
      interaction: { intersect: false, mode: "index" },
      scales: { x: titled("Score"), y: titled("% of the rows") },
      plugins: {
        legend: { display: false },
        tooltip: { callbacks: { label: ({ dataIndex }) => percent(shown[dataIndex].fraction) } },
      },
    },
  }));
  const note = `How the training rows score. Higher is stranger, and those above ${threshold.toFixed(3)} are anomalies, in orange.`;
  return card("Anomaly scores", note, picture);
}

/**
 * @param {Model} model
 * @param {Profile} dataset
 * @returns {Promise<Content>}
 */
async function strangestView(model, { name }) {
  /** @type {TopRows} */
  const top = await call("POST", path`/v1/models/${refOf(model)}/predict`, {
    query: { dataset: name, top: ROWS_LISTED, reasons: REASONS_GIVEN, record: false },
  });
  /** @param {number} rank */
  const oddities = (rank) =>
    top.reasons[rank]
      .filter(({ contribution }) => contribution > 0)
      .map(({ feature, value }) =>
        value === null ? `no ${feature}` : `${feature} = ${measure(value)}`,
      );
  return table("Strangest rows", top.positions, [
    { head: "Row", cell: (position) => h("span", { class: "unbroken" }, count(position + 1)) },
    {
      head: "Score",
      cell: (_, rank) => [
        h("span", { class: "spaced" }, top.scores[rank].toFixed(3)),
        " ",
        top.predictions[rank] && badge("anomaly", "bad"),
      ],
      sorted: true,
    },
    { head: "What is unusual", cell: (_, rank) => chips(oddities(rank)) },
  ]);
}

/**
 * @param {Model} model
 * @returns {HTMLElement}
 */
export function strangestCard(model) {
  return card(
    "Strangest rows",
    `The ${ROWS_LISTED} rows of a data set that score highest, and the values that make them stand out.`,
    fromDataset(model, { key: "strangest", view: (dataset) => strangestView(model, dataset) }),
  );
}
