// What PCA found: how much each component holds, and what the axes are made of.

import { kept } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, select } from "../lib/fields.js";
import { count, percent } from "../lib/format.js";
import { card, paged, table } from "../lib/layout.js";
import { path, refOf } from "../lib/links.js";
import { fill } from "../lib/states.js";
import { heat } from "./bars.js";
import { NEUTRAL, chart, colour, percentTicks, titled } from "./chart.js";

/** @import { Content, Model, Plots, Projection } from "../lib/types.js" */

const COMPONENTS_IN_THE_SCREE = 30;
const COMPONENTS_IN_THE_TABLE = 3;
const FEATURES_IN_THE_TABLE = 12;

/**
 * @param {Projection} projection
 * @returns {Record<"x" | "y", ReturnType<typeof titled>>}
 */
export function axesOf({ explained_variance_ratio: shares }) {
  const [x, y] = [0, 1].map((axis) =>
    titled(`Component ${axis + 1}` + (shares?.[axis] ? ` (${percent(shares[axis])})` : "")),
  );
  return { x, y };
}

/**
 * @param {number[]} values
 * @returns {number}
 */
function sumOf(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/**
 * @param {Model} model
 * @param {number[]} drawn
 * @returns {Content} what was kept and dropped, and what the plot has no room for
 */
function screeNote({ rows, details }, drawn) {
  const { explained_variance_ratio: shares, eigenvalues = [], columns = [] } = details;
  if (!shares) {
    const cut = eigenvalues.length > drawn.length && ` The first ${drawn.length} are drawn.`;
    return [`It keeps ${count(eigenvalues.length, "component")}, and finds no others.`, cut];
  }
  const total = Math.min(rows ?? Infinity, columns.length);
  const rest = percent(Math.max(1 - sumOf(drawn), 0));
  return [
    shares.length < total
      ? `It keeps ${count(shares.length)} of ${count(total, "component")}, with ${percent(sumOf(shares))} of the variation.`
      : `It keeps all ${count(total, "component")}.`,
    drawn.length < total && ` Not drawn: the last ${count(total - drawn.length)}, with ${rest}.`,
  ];
}

/**
 * @param {Model} model
 * @param {Plots} plots
 * @returns {HTMLElement}
 */
export function screeCard(model, { projection }) {
  const { explained_variance_ratio: shares, eigenvalues = [] } = model.details;
  const own = shares ?? eigenvalues;
  const dropped = projection?.dropped_variance_ratio ?? [];
  const values = [...own, ...dropped].slice(0, COMPONENTS_IN_THE_SCREE);
  /** @type {(label: string, isKept: boolean) => import("chart.js").ChartDataset<"bar">} */
  const columns = (label, isKept) => ({
    label,
    data: values.map((value, index) => (index < own.length === isKept ? value : NaN)),
    backgroundColor: isKept ? colour(0) : NEUTRAL,
    maxBarThickness: 64,
    order: 1,
  });
  const description = `Scree plot, with ${values.length - dropped.length} kept and ${dropped.length} dropped`;
  const picture = chart(description, () => {
    const together = {
      type: /** @type {const} */ ("line"),
      label: "So far",
      data: values.map((_, index) => sumOf(values.slice(0, index + 1))),
      borderColor: colour(1),
      backgroundColor: colour(1),
      borderWidth: 2,
      clip: 8,
    };
    return {
      type: "bar",
      data: {
        labels: values.map((_, index) => index + 1),
        datasets: [
          columns("Kept", true),
          ...(dropped.length > 0 ? [columns("Dropped", false)] : []),
          ...(shares ? [together] : []),
        ],
      },
      options: {
        scales: {
          x: {
            ...titled("Component"),
            stacked: true,
            grid: { display: false },
            ticks: { maxRotation: 0 },
          },
          y: shares
            ? { ...titled("Share of the variation"), max: 1, ticks: percentTicks }
            : titled("Eigenvalue"),
        },
        plugins: { legend: { display: Boolean(shares) } },
      },
    };
  });
  const note = ["How much of the variation each component holds. ", screeNote(model, values)];
  return card("Scree plot", note, picture);
}

/**
 * @param {Model} model
 * @param {number} first component
 * @returns {Promise<Content>}
 */
async function loadingsView(model, first) {
  const { columns = [] } = model.details;
  /** @type {{ items: number[][] }} */
  const { items: axes } = await get(path`/v1/models/${refOf(model)}/details`, {
    path: "/components",
    offset: first,
    limit: COMPONENTS_IN_THE_TABLE,
  });
  const weights = columns.map((_, feature) => Math.hypot(...axes.map((axis) => axis[feature])));
  const features = [...columns.keys()].sort((a, b) => weights[b] - weights[a]);
  return paged(FEATURES_IN_THE_TABLE, async ({ offset, limit }) => [
    table("Loadings", features.slice(offset, offset + limit), [
      { head: "Feature", cell: (feature) => h("span", { class: "name" }, columns[feature]) },
      ...axes.map((axis, index) => ({
        head: [h("span", { class: "minor" }, "Component "), first + index + 1],
        cell: (/** @type {number} */ feature) => heat(axis[feature].toFixed(3), axis[feature]),
        numeric: true,
      })),
    ]),
    features.length,
  ]);
}

/**
 * @param {Model} model
 * @returns {Content}
 */
export function loadingsCard(model) {
  const total = model.details.explained_variance_ratio?.length;
  if (!total) return null;
  /** @type {[string, string][]} */
  const ranges = [];
  for (let first = 1; first <= total; first += COMPONENTS_IN_THE_TABLE) {
    const last = Math.min(first + COMPONENTS_IN_THE_TABLE - 1, total);
    ranges.push([String(first), `${first}${last > first ? `–${last}` : ""} of ${total}`]);
  }
  const menu = kept("components", select(ranges));
  const shown = h("div");
  const draw = () => fill(shown, () => loadingsView(model, Number(menu.value) - 1), { keep: true });
  menu.onchange = draw;
  draw();
  return card(
    "Loadings",
    "What each component is made of. The features that weigh most come first.",
    ranges.length > 1 && h("div", { class: "filters" }, field("Components", menu)),
    shown,
  );
}
