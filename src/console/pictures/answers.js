// A model's answer about one row or cart, and its reasons.

import { h } from "../lib/dom.js";
import { ABSENT, number, percent, sentence, signed } from "../lib/format.js";
import { card, chips, table } from "../lib/layout.js";
import { emptyState } from "../lib/states.js";
import { bars, largest } from "./bars.js";
import { clusterName } from "./clusters.js";

/** @import { Class, Content, Model, Point, Warning } from "../lib/types.js" */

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
 *
 * @typedef {object} Explanation
 * @property {Class} [class]
 * @property {number} base
 * @property {number} output
 * @property {Record<string, number>} contributions
 *
 * @typedef {{ explains: string, estimated?: boolean, explanations: Explanation[] }} Explanations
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
  return bars(items.sort((a, b) => b.value - a.value).slice(0, SHOWN), 1);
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
        popular ? `popular: in ${percent(support)} of all baskets` : chips(because),
    },
    { head: "Confidence", cell: ({ confidence }) => percent(confidence), numeric: true },
    { head: "Lift", cell: ({ lift }) => lift?.toFixed(2) ?? ABSENT, numeric: true },
  ]);
}

/**
 * @param {Model} model
 * @param {Answer} answer
 * @returns {Content}
 */
export function answerView({ task, target, details, metrics }, answer) {
  switch (task) {
    case "classification":
      return [headline(target, String(answer.predictions[0])), chances(answer)];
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
    case "projection":
      return bars(
        answer.projections[0]
          .slice(0, SHOWN)
          .map((value, index) => ({ label: `Component ${index + 1}`, value, text: signed(value) })),
      );
    case "anomaly_detection": {
      const [score, threshold] = [answer.scores[0], details.threshold].map((n) => n?.toFixed(3));
      return [
        headline("This row is", answer.predictions[0] ? "an anomaly" : "ordinary"),
        h("p", {}, `It scores ${score}, and an anomaly scores above ${threshold}.`),
      ];
    }
    case "association":
      return recommendations(answer.recommendations);
  }
}

/**
 * @param {Model} model
 * @param {Explanations} reply
 * @returns {HTMLElement}
 */
export function explanationView({ target }, { explains, estimated, explanations: [explanation] }) {
  const { base, output, contributions } = explanation;
  const shown = largest(contributions, SHOWN);
  const largestMove = Math.abs(shown[0][1]);
  const isShare = explains === "probability";
  const [level, change] = isShare
    ? [percent, (/** @type {number} */ value) => (value > 0 ? "+" : "") + percent(value)]
    : [(/** @type {number} */ value) => number(value, largestMove), signed];
  const rest = shown.reduce((left, [, value]) => left - value, output - base);
  if (Object.keys(contributions).length > SHOWN) shown.push(["all others", rest]);

  const subject =
    "class" in explanation ? `${target} = ${explanation.class}` : (target ?? "the row");
  /** @type {Record<string, string>} */
  const scales = { log_target: "logarithm", sqrt_target: "square root" };
  const scale = scales[explains] ?? explains.replace("_", " ");
  const quantity = explains === "target" ? target : `the ${scale} of ${subject}`;
  return card(
    "Why",
    [
      `How each column moves ${quantity} from its usual ${level(base)} to ${level(output)}.`,
      explains === "log_target" &&
        ` That takes ${target} from ${number(Math.exp(base))} to ${number(Math.exp(output))}.`,
      estimated && " The parts are estimated by sampling, though their sum is exact.",
    ],
    bars(shown.map(([label, value]) => ({ label, value, text: change(value) }))),
  );
}
