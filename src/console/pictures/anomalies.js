// How an isolation forest's training rows score, on each side of its threshold.

import { percent } from "../lib/format.js";
import { card } from "../lib/layout.js";
import { chart, colour, titled } from "./chart.js";

/** @import { Content, Model } from "../lib/types.js" */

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
  const note = `Higher is stranger. The colour changes at the threshold, ${threshold.toFixed(3)}.`;
  return card("Anomaly scores", note, picture);
}
