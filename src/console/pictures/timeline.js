// Lines over days, weeks or months, beside a level to compare them with.

import { chart } from "./chart.js";

/** @import { ChartDataset } from "chart.js" */

/**
 * @typedef {object} Timeline
 * @property {string[]} periods
 * @property {{ label: string, values: (number | null)[], tint: string }[]} lines
 * @property {{ label: string, value: number | null | undefined }} level drawn dashed
 * @property {object} axis the options of the vertical one
 * @property {(value: number) => string} format
 */

const GREY = "#8b93a3";

/**
 * @param {string} description
 * @param {Timeline} content
 * @returns {HTMLElement}
 */
export function timeline(description, { periods, lines, level, axis, format }) {
  /** @type {(line: Timeline["lines"][0]) => ChartDataset<"line", (number | null)[]>} */
  const dataset = ({ label, values, tint }) => ({
    label,
    data: [...values],
    borderColor: tint,
    backgroundColor: tint,
    borderWidth: 2,
    spanGaps: true,
    clip: 8,
  });
  const flat = { label: level.label, values: periods.map(() => level.value ?? null), tint: GREY };
  return chart(description, () => ({
    type: "line",
    data: {
      labels: [...periods],
      datasets: [
        ...lines.map(dataset),
        ...(typeof level.value === "number"
          ? [{ ...dataset(flat), borderDash: [5, 5], pointRadius: 0 }]
          : []),
      ],
    },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 16 } },
        y: { ...axis, ticks: { callback: (value) => format(Number(value)) } },
      },
      plugins: {
        tooltip: {
          callbacks: { label: ({ dataset, parsed }) => `${dataset.label}: ${format(parsed.y)}` },
        },
      },
    },
  }));
}
