// How good a model is: in a sentence, and in figures beside the baseline's.

import { h } from "../lib/dom.js";
import { count, metric, number, percent, title } from "../lib/format.js";
import { figures } from "../lib/layout.js";

/** @import { Content, Model, Summary, Task } from "../lib/types.js" */

/** @type {Record<Task, string[]>} */
export const metricsOf = {
  classification: ["accuracy", "balanced_accuracy", "f1_macro", "auc", "log_loss"],
  regression: ["r2", "mae", "rmse"],
  clustering: ["silhouette", "inertia"],
  projection: ["explained_variance_ratio"],
  association: [],
  anomaly_detection: [],
};

/** @type {Record<string, string>} */
const meanings = {
  accuracy: "Rows it gets right",
  balanced_accuracy: "Each class counts alike",
  f1_macro: "1 is perfect",
  auc: "1 ranks perfectly",
  log_loss: "Lower is better",
  r2: "1 is perfect",
  mae: "The average miss",
  rmse: "Large misses count more",
  silhouette: "Above 0.5 is well separated",
  inertia: "Spread within the clusters",
  explained_variance_ratio: "By the components kept",
};

/**
 * @param {Summary} summary
 * @returns {Content} for a table's cell
 */
export function shortScore({ score }) {
  if (!score) return "–";
  const name = title(score.metric).replace(/^[A-Z][a-z]/, (start) => start.toLowerCase());
  return [metric(score.metric, score.value), h("span", { class: "muted" }, ` ${name}`)];
}

/**
 * @param {Model} model
 * @returns {Content}
 */
function verdict({ task, target, metrics, details, features }) {
  const scores = metrics.validation ?? metrics.training;
  const rows = metrics.validation
    ? "rows that it had not seen"
    : "its own training rows, which flatters it";
  /** @param {Content} words */
  const strong = (words) => h("strong", {}, words);
  switch (task) {
    case "classification":
      return [
        ["It predicts ", strong(target), " correctly for ", strong(percent(scores.accuracy))],
        ` of ${rows}. Always guessing the commonest class gets ${percent(metrics.baseline?.accuracy)}.`,
      ];
    case "regression":
      return [
        ["It predicts ", strong(target), " with an average miss of ", strong(number(scores.mae))],
        ` on ${rows}. Always guessing the mean misses by ${number(metrics.baseline?.mae)}.`,
      ];
    case "clustering":
      return ["It sorts the rows into ", strong(count(details.n_clusters ?? 0, "cluster")), "."];
    case "projection": {
      const shares = details.explained_variance_ratio;
      const kept = strong(count((shares ?? details.eigenvalues ?? []).length, "component"));
      const lead = shares && shares.length > 2 && strong(percent(shares[0] + shares[1]));
      return [
        [`It describes ${count(features.length, "column")} by `, kept, "."],
        lead && [" The first two hold ", lead, " of the variation."],
      ];
    }
    case "anomaly_detection":
      return [
        ["It flags ", strong(percent(scores.anomaly_fraction)), " of its training rows"],
        ` as anomalies: those that score above ${details.threshold?.toFixed(3)}.`,
      ];
    case "association":
      return [
        ["It found ", strong(count(details.rules ?? 0, "rule"))],
        ` among ${count(details.itemsets ?? 0, "frequent itemset")}`,
        ` in ${count(details.baskets ?? 0, "basket")}.`,
      ];
  }
}

/**
 * @param {Model} model
 * @returns {HTMLElement}
 */
export function scoreCard(model) {
  const { training, validation, new_groups: newGroups, baseline } = model.metrics;
  const scores = validation ?? training;
  const tiles = metricsOf[model.task]
    .filter((name) => typeof scores[name] === "number")
    .map((name) => ({
      label: title(name),
      value: metric(name, scores[name]),
      note: [
        baseline && h("span", { class: "baseline" }, `Baseline ${metric(name, baseline[name])}`),
        newGroups &&
          h("span", { class: "baseline" }, `New groups ${metric(name, newGroups[name])}`),
        meanings[name],
      ],
    }));
  return h(
    "section",
    { class: "card", "aria-label": "Score" },
    h("p", { class: "verdict" }, verdict(model)),
    validation?.description && h("p", { class: "muted" }, validation.description),
    tiles.length > 0 && figures(tiles),
  );
}
