// How good a model is and how that was checked: in words, and in figures beside the baseline's.

import { h } from "../lib/dom.js";
import { count, metric, metricName, number, percent, title } from "../lib/format.js";
import { figures, folded } from "../lib/layout.js";

/** @import { Content, Metrics, Model, Summary, Task } from "../lib/types.js" */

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
  average_precision: "1 is perfect",
  brier: "Lower is better",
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
  const name = metricName(score.metric);
  return [metric(score.metric, score.value), h("span", { class: "muted" }, ` ${name}`)];
}

/**
 * @param {Model} model with a target
 * @returns {string} the metric of the lists, or its default if the model was not validated
 */
export function headlineOf({ score, classes }) {
  return score?.metric ?? (!classes ? "r2" : classes.length === 2 ? "auc" : "balanced_accuracy");
}

/**
 * @param {Content} words
 * @returns {HTMLElement}
 */
function strong(words) {
  return h("strong", {}, words);
}

/**
 * @param {Model} model
 * @param {string} name of a metric
 * @param {Metrics} scores
 * @returns {string} what its value comes to
 */
function gloss({ target, positive, metrics }, name, scores) {
  const value = scores[name] ?? 0;
  const hundredths = Math.floor(100 * value);
  if (name === "auc") {
    const kind = positive === undefined ? "of a class" : `with ${target} = ${positive}`;
    return `Given one row ${kind} and one other, it picks the right one ${count(hundredths, "time")} in 100.`;
  }
  if (name === "balanced_accuracy")
    return `On average it recognises ${hundredths} in 100 rows of each class.`;
  if (scores.accuracy !== undefined)
    return `It gets ${Math.floor(100 * scores.accuracy)} in 100 rows right.`;
  return `On average it is off by ${number(scores.mae)}, and always guessing the mean is off by ${number(metrics.baseline?.mae)}.`;
}

/**
 * @param {Model} model
 * @returns {string}
 */
function howChecked({ metrics: { validation, new_groups: newGroups }, score }) {
  if (!validation)
    return "That is on its own training rows, which flatters it. It was not checked on others.";
  const { rows = 0, folds = 1, time, group } = validation;
  const method = time
    ? `, each later by ${time} than those that it learnt from`
    : folds > 1
      ? `, by training it ${folds} times with a different part held back`
      : "";
  const together = group ? ` All the rows of one ${group} were held back together.` : "";
  const unknown = newGroups?.group ? `a new ${newGroups.group}` : "new groups of rows";
  const onNew = newGroups && score ? newGroups[score.metric] : undefined;
  const warning =
    score && onNew !== undefined ? ` For ${unknown}, expect ${metric(score.metric, onNew)}.` : "";
  return `That was checked on ${count(rows, "row")} that it had not seen${method}.${together}${warning}`;
}

/**
 * @param {Model} model
 * @returns {Content}
 */
function verdict(model) {
  const { task, target, metrics, details, features } = model;
  const scores = metrics.validation ?? metrics.training;
  switch (task) {
    case "classification":
    case "regression": {
      const name = headlineOf(model);
      return [
        ["In predicting ", strong(target), ", its "],
        strong(`${metricName(name)} is ${metric(name, scores[name])}`),
        name !== "r2" && `, where guessing gets ${metric(name, metrics.baseline?.[name])}`,
        name === "r2" && ", where 1 is perfect",
        `. ${gloss(model, name, scores)}`,
      ];
    }
    case "clustering":
      return [
        ["It sorts the rows into ", strong(count(details.n_clusters ?? 0, "cluster"))],
        typeof scores.silhouette === "number" && [
          [", with a ", strong(`silhouette of ${metric("silhouette", scores.silhouette)}`)],
          scores.silhouette > 0.5
            ? ": they are well separated"
            : scores.silhouette > 0.25
              ? ": they overlap somewhat"
              : ": they overlap a great deal",
        ],
        ".",
      ];
    case "projection": {
      const shares = details.explained_variance_ratio;
      const kept = strong(count((shares ?? details.eigenvalues ?? []).length, "component"));
      return [
        [`It describes ${count(features.length, "column")} by `, kept],
        shares && [
          ", with ",
          strong(percent(scores.explained_variance_ratio)),
          " of the variation",
        ],
        shares && shares.length > 2 && `. The first two hold ${percent(shares[0] + shares[1])}`,
        ".",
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
 * @param {Content} standing why it is live, if it is
 * @returns {HTMLElement}
 */
export function scoreCard(model, standing) {
  const { training, validation, new_groups: newGroups, baseline } = model.metrics;
  const scores = validation ?? training;
  const names = new Set([
    ...(model.target === null ? [] : [headlineOf(model)]),
    ...metricsOf[model.task],
  ]);
  const tiles = [...names]
    .filter((name) => typeof scores[name] === "number")
    .map((name) => ({
      label: title(name),
      value: metric(name, scores[name]),
      note: [
        baseline && h("span", { class: "baseline" }, `Baseline ${metric(name, baseline[name])}`),
        newGroups?.[name] !== undefined &&
          h("span", { class: "baseline" }, `New groups ${metric(name, newGroups[name])}`),
        meanings[name],
      ],
    }));
  return h(
    "section",
    { class: "card", "aria-label": "Score" },
    h("p", { class: "verdict" }, verdict(model)),
    (model.target !== null || standing) &&
      h("p", {}, model.target !== null && `${howChecked(model)} `, standing),
    tiles.length > 0 && figures(tiles),
    validation?.description &&
      folded("Why it was checked that way", h("p", {}, validation.description)),
  );
}
