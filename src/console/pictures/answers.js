// A model's answer about one row or cart.

import { h } from "../lib/dom.js";
import { ABSENT, number, percent, sentence, signed } from "../lib/format.js";
import { chips, table } from "../lib/layout.js";
import { emptyState } from "../lib/states.js";
import { colour, dots, plane } from "./chart.js";
import { clusterName } from "./clusters.js";
import { axesOf } from "./components.js";
import { foldedBars } from "./folded.js";

/** @import { Class, Content, Model, Plots, Point, Projection, Warning } from "../lib/types.js" */

/**
 * @typedef {object} Answer
 * @property {Class[]} predictions
 * @property {Class[]} classes
 * @property {number[][]} [probabilities]
 * @property {Point[]} [intervals]
 * @property {number[]} scores
 * @property {number[]} distances
 * @property {number[][]} projections
 * @property {Recommendation[]} recommendations
 * @property {Warning[]} warnings
 *
 * @typedef {object} Recommendation
 * @property {string} item
 * @property {boolean} popular
 * @property {number} support
 * @property {number | null} confidence
 * @property {number | null} lift
 * @property {string[]} because
 */

const SHOWN = 10;

/**
 * @param {Content} label
 * @param {Content} value
 * @returns {HTMLElement}
 */
function headline(label, value) {
  return h("p", { class: "answer" }, h("span", { class: "muted" }, label), h("output", {}, value));
}

/**
 * @param {Answer} answer
 * @returns {Content}
 */
function chances({ classes, probabilities, predictions }) {
  if (!probabilities) return null;
  const items = classes.map((label, index) => ({
    label: String(label),
    value: probabilities[0][index],
    text: percent(probabilities[0][index]),
    tone: label === predictions[0] ? undefined : /** @type {const} */ ("faint"),
  }));
  items.sort((a, b) => b.value - a.value);
  return foldedBars(items, SHOWN, "other answer", 1);
}

/**
 * @param {Projection} projection of the training rows
 * @param {number[]} components of one row
 * @returns {HTMLElement}
 */
function amongOthers(projection, [x, y = 0]) {
  const mark = { backgroundColor: colour(3), pointRadius: 8, pointHoverRadius: 9, order: -1 };
  return plane(
    "This row among the training rows, on the first two components",
    [
      dots("Training rows", projection.points, colour(9)),
      { ...dots("This row", [[x, y]], colour(3)), ...mark },
    ],
    axesOf(projection),
  );
}

/**
 * @param {Recommendation[]} items
 * @returns {HTMLElement}
 */
function recommendations(items) {
  if (items.length === 0) return emptyState("There is nothing more to recommend.");
  return table("Recommendations", items, [
    { head: "Item", cell: ({ item }) => h("strong", {}, item) },
    {
      head: "Because of",
      cell: ({ popular, support, because }) =>
        popular
          ? h("span", { class: "prose muted" }, `popular: in ${percent(support)} of baskets`)
          : chips(because),
    },
    { head: "Confidence", cell: ({ confidence }) => percent(confidence), numeric: true },
    { head: "Lift", cell: ({ lift }) => lift?.toFixed(2) ?? ABSENT, numeric: true },
  ]);
}

/**
 * @param {Model} model
 * @param {Answer} answer
 * @param {Plots | null} plots of a projection
 * @returns {Content}
 */
export function answerView({ task, target, details, metrics, positive, threshold }, answer, plots) {
  switch (task) {
    case "classification":
      return [
        headline(target, String(answer.predictions[0])),
        chances(answer),
        answer.probabilities &&
          typeof threshold === "number" &&
          h("p", {}, `It answers ${positive} from a chance of ${percent(threshold)} up.`),
      ];
    case "regression": {
      const { mae } = metrics.validation ?? metrics.training;
      const range = answer.intervals?.[0].map((end) => number(end, mae)).join(" and ");
      return [
        headline(target, number(Number(answer.predictions[0]), mae)),
        range && h("p", {}, `Nine times in ten, the truth is between ${range}.`),
      ];
    }
    case "clustering": {
      const cluster = Number(answer.predictions[0]);
      const description = details.profiles?.[cluster].description;
      return [
        headline(`${number(answer.distances[0])} from the centre of`, clusterName(cluster)),
        description && h("p", {}, sentence(description)),
      ];
    }
    case "projection": {
      const [components] = answer.projections;
      const items = components.map((value, index) => ({
        label: `Component ${index + 1}`,
        value,
        text: signed(value),
      }));
      return [
        plots?.projection && amongOthers(plots.projection, components),
        foldedBars(items, SHOWN, "further component"),
      ];
    }
    case "anomaly_detection": {
      const [score, limit] = [answer.scores[0], details.threshold].map((n) => n?.toFixed(3));
      return [
        headline("This row is", answer.predictions[0] ? "an anomaly" : "ordinary"),
        h("p", {}, `It scores ${score}, and an anomaly scores above ${limit}.`),
      ];
    }
    case "association":
      return recommendations(answer.recommendations);
  }
}
