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
 * A document does not list its rows, so this compares what depends on them: the baseline's loss,
 * which changes with the labels and their split, and the summaries of the columns that both use.
 * @param {Model} a
 * @param {Model} b
 * @returns {boolean}
 */
function scoredAlike(a, b) {
  /** @param {Model} model */
  const trial = ({ rows, weight, metrics: { validation, baseline } }) => [
    [rows, weight, validation?.method, validation?.rows, validation?.folds],
    [baseline?.log_loss, baseline?.rmse],
    Object.entries(validation?.per_class ?? {}).map(([label, { support }]) => [label, support]),
  ];
  /** @type {(model: Model, other: Model) => unknown} */
  const summaries = (model, other) => {
    const types = new Map(other.features.map(({ name, type }) => [name, type]));
    return model.features
      .filter(({ name, type }) => types.get(name) === type)
      .map(({ name, min, max, typical }) => JSON.stringify([name, min, max, typical]))
      .sort();
  };
  return (
    JSON.stringify([trial(a), summaries(a, b)]) === JSON.stringify([trial(b), summaries(b, a)])
  );
}

/**
 * @param {Model[]} models
 * @returns {string | null} why their scores do not mean the same, if they do not
 */
function whyIncomparable(models) {
  const [first] = models;
  if (models.some(({ task, target }) => task !== first.task || target !== first.target)) {
    return "they answer different questions";
  }
  if (models.some(({ metrics }) => !metrics.validation)) {
    return "not all were scored on rows that they had not seen";
  }
  const alike = models.every((a) => models.every((b) => scoredAlike(a, b)));
  return alike ? null : "they were scored on different rows";
}

/**
 * @param {Model[]} models
 * @param {string} name
 * @param {boolean} comparable if so, the best is marked
 * @returns {Line}
 */
function metricLine(models, name, comparable) {
  const values = models.map(({ metrics }) => (metrics.validation ?? metrics.training)?.[name]);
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
 * @returns {Content}
 */
export function comparison(models) {
  const obstacle = whyIncomparable(models);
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
    line("Data", ({ rows, dataset }) =>
      rows ? count(rows, "row") + (dataset ? ` of ${dataset}` : "") : "imported",
    ),
    ...(models.some(({ weight }) => weight)
      ? [line("Weighted by", ({ weight }) => weight ?? "–")]
      : []),
    line("Columns used", ({ features }) => count(features.length)),
    line("Scored on", scoredOn),
    ...[...metrics].map((name) => metricLine(models, name, !obstacle)),
    ...paramLines(models),
    line("Time to fit", ({ timing }) => `${number(timing.fit_seconds)} s`),
    line("Warnings", ({ warnings }) => count(warnings.length)),
  ];
  const listed = table("Comparison", lines, [
    { head: h("span", { class: "unseen" }, "Measure"), cell: ({ label }) => label },
    ...models.map(({ version }, index) => ({
      head: `Version ${version}`,
      cell: (/** @type {Line} */ { cells }) => cells[index],
      numeric: true,
    })),
  ]);
  const note = obstacle
    ? `No version is marked as the best, because ${obstacle}.`
    : "They were scored on the same rows. The best of each score is in bold.";
  return [metrics.size > 0 && h("p", { class: "muted" }, note), listed];
}
