// Where a classifier goes wrong: the confusion matrix, and the curves of ROC, gain and calibration.

import { h } from "../lib/dom.js";
import { count, metric, percent } from "../lib/format.js";
import { card, paged, scroller, table } from "../lib/layout.js";
import { heat } from "./bars.js";
import { colour, curve, diagonal, percentTicks, plane, titled } from "./chart.js";

/** @import { Class, ClassCurve, ClassScore, Content, Model, Plots } from "../lib/types.js" */

const CLASSES_IN_A_MATRIX = 16;
const QUOTED_SHARE = 0.2;

/**
 * @param {Class[]} classes
 * @param {number[][]} confusion
 * @returns {HTMLElement}
 */
function matrix(classes, confusion) {
  const rows = confusion.map((counts, actual) => {
    const total = counts.reduce((sum, amount) => sum + amount, 0);
    const cells = counts.map((amount, predicted) => {
      const share = amount / total || 0;
      const text = [count(amount), classes.length <= 4 && h("small", {}, percent(share))];
      return h("td", {}, heat(text, predicted === actual ? share : -share));
    });
    const side = h(
      "th",
      { scope: "rowgroup", rowspan: classes.length, class: "side" },
      h("span", {}, "Actual"),
    );
    return h(
      "tr",
      {},
      actual === 0 && side,
      h("th", { scope: "row" }, h("span", {}, String(classes[actual]))),
      cells,
    );
  });
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      h("td", { colspan: 2, rowspan: 2 }),
      h("th", { colspan: classes.length }, "Predicted"),
    ),
    h(
      "tr",
      {},
      classes.map((label) => h("th", { scope: "col" }, String(label))),
    ),
  );
  const element = h("table", { class: "matrix" }, head, h("tbody", {}, rows));
  element.style.setProperty("--classes", String(classes.length));
  return scroller("Confusion matrix", element);
}

/**
 * @param {Record<string, ClassScore>} scores
 * @returns {HTMLElement}
 */
function classTable(scores) {
  const worstFirst = Object.entries(scores).sort(([, a], [, b]) => a.recall - b.recall);
  return paged(8, async ({ offset, limit }) => [
    table("Classes", worstFirst.slice(offset, offset + limit), [
      { head: "Class", cell: ([label]) => label },
      { head: "Rows", cell: ([, score]) => count(score.support), numeric: true },
      { head: "Found", cell: ([, score]) => percent(score.recall), numeric: true },
      {
        head: "Right when predicted",
        cell: ([, score]) => percent(score.precision),
        numeric: true,
      },
    ]),
    worstFirst.length,
  ]);
}

/**
 * @param {Model} model
 * @returns {HTMLElement}
 */
export function confusionCard({ classes, metrics }) {
  const { confusion, per_class: scores = {} } = metrics.validation ?? metrics.training;
  if (!classes || !confusion || classes.length > CLASSES_IN_A_MATRIX) {
    return card("Classes", "Those that it misses most come first.", classTable(scores));
  }
  const note = "What each class was taken for. The diagonal is right.";
  return card("Confusion matrix", note, matrix(classes, confusion));
}

/**
 * Draws a curve for each class, between two shares.
 * @param {Model} model
 * @param {(ClassCurve & { auc?: number })[]} curves
 * @param {{ name: string, note: string, x: string, y: string, reference: string, dotted?: boolean }} words
 * @returns {HTMLElement}
 */
function curvesCard({ target, classes }, curves, { name, note, x, y, reference, dotted }) {
  const lines = curves.map(({ class: label, auc, points }, index) => {
    const among = auc === undefined ? String(label) : `${label} (AUC ${metric("auc", auc)})`;
    const line = curve(curves.length > 1 ? among : `${target} = ${label}`, points, colour(index));
    return { ...line, pointRadius: dotted ? 3 : 0, clip: 6 };
  });
  const share = { min: 0, max: 1, ticks: { ...percentTicks, stepSize: 0.2, maxRotation: 0 } };
  const sets = [...lines, diagonal(reference, 0, 1)];
  const picture = plane(
    name,
    sets,
    { x: { ...share, ...titled(x) }, y: { ...share, ...titled(y) } },
    (line, index) => {
      const point = curves[line]?.points[index] ?? [index, index];
      return `${sets[line].label}: ${point.map(percent).join(", ")}`;
    },
  );
  const total = classes?.length ?? 0;
  const cut =
    total > 2 && curves.length < total && ` It shows ${curves.length} of ${total} classes.`;
  return card(name, [note, cut], picture);
}

/**
 * @param {Model} model
 * @param {Plots} plots
 * @returns {Content}
 */
export function rocCard(model, { roc }) {
  if (!roc) return null;
  return curvesCard(model, roc, {
    name: "ROC curve",
    note: "The trade as the threshold moves. Nearer the top left is better.",
    x: "Others flagged",
    y: "Cases found",
    reference: "Chance",
  });
}

/**
 * @param {Model} model
 * @param {Plots} plots
 * @returns {Content}
 */
export function gainCard(model, { cumulative_gain: gains }) {
  if (!gains) return null;
  const [{ points }] = gains;
  const [taken, found] = points.find(([share]) => share >= QUOTED_SHARE) ?? [1, 1];
  const example = ` The top ${percent(taken)} hold ${percent(found)} of them.`;
  return curvesCard(model, gains, {
    name: "Gain curve",
    note: `How many cases you find by taking the likeliest rows first.${gains.length === 1 ? example : ""}`,
    x: "Rows taken",
    y: "Cases found",
    reference: "At random",
  });
}

/**
 * @param {Model} model
 * @param {Plots} plots
 * @returns {Content}
 */
export function calibrationCard(model, { calibration }) {
  if (!calibration) return null;
  const corrected = model.calibrated ? " Training corrected them." : "";
  return curvesCard(model, calibration, {
    name: "Calibration",
    note: `Whether its chances come true. Below the line they are too high, and above it too low.${corrected}`,
    x: "Chance that it gave",
    y: "How often it happened",
    reference: "Exact",
    dotted: true,
  });
}
