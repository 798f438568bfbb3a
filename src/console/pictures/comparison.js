// Versions of a model side by side.

import { h } from "../lib/dom.js";
import { count, metric, number, setting, title } from "../lib/format.js";
import { table } from "../lib/layout.js";
import { blendFormula } from "./blend.js";
import { metricsOf } from "./scores.js";

/** @import { Content, Model } from "../lib/types.js" */
/** @typedef {{ label: Content, cells: Content[] }} Line */

const LOWER_IS_BETTER = ["log_loss", "rmse", "mae", "inertia"];

/**
 * @param {Model} model
 * @returns {string}
 */
function scoredOn({ metrics: { validation }, imported_from: library }) {
  if (library) return "no rows";
  if (!validation) return "training rows";
  const { method, folds } = validation;
  return method === "folds"
    ? `${folds} shuffled folds`
    : method === "time"
      ? "later rows"
      : "held-out rows";
}

/**
 * The best is marked only among scores that mean the same: of one target, weighted and validated
 * alike.
 * @param {Model[]} models
 * @param {string} name
 * @returns {Line}
 */
function metricLine(models, name) {
  const values = models.map(({ metrics }) => (metrics.validation ?? metrics.training)[name]);
  const trials = models.map(
    (model) => `${scoredOn(model)} ${model.task} ${model.dataset} ${model.target} ${model.weight}`,
  );
  const comparable = models[0].metrics.validation && new Set(trials).size === 1;
  const known = values.filter((value) => typeof value === "number");
  const best = LOWER_IS_BETTER.includes(name) ? Math.min(...known) : Math.max(...known);
  const hasWinner = comparable && known.some((value) => value !== best);
  const cells = values.map((value) =>
    hasWinner && value === best
      ? h("strong", { class: "best", title: "The best" }, metric(name, value))
      : metric(name, value),
  );
  return { label: title(name), cells };
}

/**
 * @param {Model[]} models
 * @returns {Line[]} the parameters that differ among the versions that have them
 */
function paramLines(models) {
  const names = new Set(models.flatMap(({ params }) => Object.keys(params)));
  names.delete("members"); // the line for the algorithm names them
  return [...names].flatMap((name) => {
    const cells = models.map(({ params }) => (name in params ? setting(params[name]) : null));
    const differs = new Set(cells.filter((cell) => cell !== null)).size > 1;
    return differs ? [{ label: h("code", {}, name), cells: cells.map((cell) => cell ?? "–") }] : [];
  });
}

/**
 * @param {Model[]} models
 * @returns {HTMLElement}
 */
export function comparison(models) {
  /** @type {(label: string, cell: (model: Model) => Content) => Line} */
  const line = (label, cell) => ({ label, cells: models.map(cell) });
  const metrics = new Set(models.flatMap(({ task }) => metricsOf[task]));
  const lines = [
    line("Algorithm", ({ algorithm, details: { members } }) =>
      h(
        "span",
        { class: "prose" },
        title(algorithm),
        members && h("small", {}, blendFormula(members)),
      ),
    ),
    line("Predicts", ({ target }) => target ?? "–"),
    line("Data", ({ rows, dataset }) => count(rows, "row") + (dataset ? ` of ${dataset}` : "")),
    ...(models.some(({ weight }) => weight)
      ? [line("Weighted by", ({ weight }) => weight ?? "–")]
      : []),
    line("Columns used", ({ features }) => count(features.length)),
    line("Scored on", scoredOn),
    ...[...metrics].map((name) => metricLine(models, name)),
    ...paramLines(models),
    line("Time to fit", ({ timing }) => `${number(timing.fit_seconds)} s`),
    line("Warnings", ({ warnings }) => count(warnings.length)),
  ];
  return table("Comparison", lines, [
    { head: h("span", { class: "unseen" }, "Measure"), cell: ({ label }) => label },
    ...models.map(({ version }, index) => ({
      head: `Version ${version}`,
      cell: (/** @type {Line} */ { cells }) => cells[index],
      numeric: true,
    })),
  ]);
}
