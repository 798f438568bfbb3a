// Charts, drawn by Chart.js in the page's own colours.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";

/** @import { ChartConfiguration, ChartDataset, ChartOptions, Chart as ChartType } from "chart.js" */
/** @import { Point } from "../lib/types.js" */

/** @type {typeof ChartType} */
const Chart = Reflect.get(globalThis, "Chart");

// Each stands out from both the light and the dark background.
const palette = [
  "#4c6ef5",
  "#f08c00",
  "#12a594",
  "#e64980",
  "#9c6ade",
  "#5c9e1e",
  "#22a7d6",
  "#b5764a",
  "#e8453c",
  "#7d8799",
];
export const NEUTRAL = "#8b93a3";

/**
 * @param {number} index
 * @returns {string} as #rrggbb
 */
export function colour(index) {
  return palette[index % palette.length];
}

/**
 * @param {number} index
 * @returns {HTMLElement}
 */
export function swatch(index) {
  const element = h("span", { class: "swatch" });
  element.style.background = colour(index);
  return element;
}

function adoptTheme() {
  const style = getComputedStyle(document.documentElement);
  Chart.defaults.color = style.getPropertyValue("--muted");
  Chart.defaults.borderColor = style.getPropertyValue("--line");
  Chart.defaults.font.family = style.fontFamily;
}

Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, locale: "en" });
Object.assign(Chart.defaults.plugins.legend.labels, {
  usePointStyle: true,
  boxWidth: 8,
  boxHeight: 8,
});
Chart.defaults.plugins.legend.position = "bottom";

const darkness = matchMedia("(prefers-color-scheme: dark)");

/** Holds a chart for as long as it is on the page. */
class ChartElement extends HTMLElement {
  #canvas;
  #configure;
  /** @type {ChartType | undefined} */
  #chart;

  /**
   * @param {string} description
   * @param {() => ChartConfiguration} configure
   */
  constructor(description, configure) {
    super();
    this.#canvas = h("canvas", { role: "img", "aria-label": description });
    this.#configure = configure;
  }

  #draw = () => {
    this.#chart?.destroy();
    adoptTheme();
    this.#chart = new Chart(this.#canvas, this.#configure());
  };

  connectedCallback() {
    this.append(this.#canvas);
    this.#draw();
    darkness.addEventListener("change", this.#draw);
  }

  disconnectedCallback() {
    darkness.removeEventListener("change", this.#draw);
    this.#chart?.destroy();
  }
}
customElements.define("fitd-chart", ChartElement);

/**
 * @param {string} description for those who cannot see it
 * @param {() => ChartConfiguration} configure called for each drawing, as Chart.js fills it in
 * @returns {HTMLElement}
 */
export function chart(description, configure) {
  return new ChartElement(description, configure);
}

/**
 * @param {string} text
 * @returns {{ title: { display: true, text: string } }} an axis's title
 */
export function titled(text) {
  return { title: { display: true, text } };
}

export const percentTicks = {
  /** @param {number | string} share */
  callback: (share) => `${number(100 * Number(share))}%`,
};

/**
 * @param {string} label
 * @param {Point[]} points
 * @param {string} tint as #rrggbb
 * @returns {ChartDataset<"scatter">}
 */
export function dots(label, points, tint) {
  const data = points.map(([x, y]) => ({ x, y }));
  return { label, data, backgroundColor: `${tint}99`, borderWidth: 0, pointRadius: 3 };
}

/**
 * @param {string} label
 * @param {Point[]} points
 * @param {string} tint
 * @returns {ChartDataset<"scatter">}
 */
export function curve(label, points, tint) {
  const line = { showLine: true, borderColor: tint, backgroundColor: tint, borderWidth: 2 };
  return { ...dots(label, points, tint), ...line, pointRadius: 0, pointHitRadius: 6 };
}

/**
 * @param {string} label
 * @param {number} from
 * @param {number} to
 * @returns {ChartDataset<"scatter">} the dashed line on which y = x
 */
export function diagonal(label, from, to) {
  const ends = [from, to].map((end) => /** @type {Point} */ ([end, end]));
  return { ...curve(label, ends, NEUTRAL), borderDash: [5, 5], borderWidth: 1.5 };
}

/**
 * @param {string} description
 * @param {ChartDataset<"scatter">[]} datasets
 * @param {ChartOptions<"scatter">["scales"]} scales
 * @param {(dataset: number, point: number) => string} [describe] a point, for its tooltip
 * @returns {HTMLElement}
 */
export function plane(description, datasets, scales, describe) {
  return chart(description, () => ({
    type: "scatter",
    data: { datasets: structuredClone(datasets) },
    options: {
      scales,
      plugins: {
        legend: { display: datasets.length > 1 && datasets.length <= 16 },
        tooltip: {
          callbacks: {
            label: ({ dataset, datasetIndex, dataIndex, parsed }) =>
              describe?.(datasetIndex, dataIndex) ??
              `${dataset.label}: ${number(parsed.x)}, ${number(parsed.y)}`,
          },
        },
      },
    },
  }));
}
