// Where a classifier goes wrong: the confusion matrix and the ROC curve.

import { h } from "../lib/dom.js";
import { count, metric, percent } from "../lib/format.js";
import { card, paged, scroller, table } from "../lib/layout.js";
import { heat } from "./bars.js";
import { colour, curve, diagonal, percentTicks, plane, titled } from "./chart.js";

/** @import { Class, ClassScore, Content, Model, Plots } from "../lib/types.js" */

const CLASSES_IN_A_MATRIX = 16;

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
 * @param {Model} model
 * @param {Plots} plots
 * @returns {Content}
 */
export function rocCard({ target, classes }, { roc }) {
  if (!roc) return null;
  const curves = roc.map(({ class: name, auc, points }, index) => {
    const label = roc.length > 1 ? `${name} (AUC ${metric("auc", auc)})` : `${target} = ${name}`;
    return curve(label, points, colour(index));
  });
  const share = { min: 0, max: 1, ticks: { ...percentTicks, stepSize: 0.2 } };
  const picture = plane("ROC curve", [...curves, diagonal("Chance", 0, 1)], {
    x: { ...share, ...titled("False alarms") },
    y: { ...share, ...titled("Cases found") },
  });
  const total = classes?.length ?? 0;
  const cut = total > 2 && roc.length < total ? ` It shows ${roc.length} of ${total} classes.` : "";
  const note = `The trade as the threshold moves. Nearer the top left is better.${cut}`;
  return card("ROC curve", note, picture);
}
