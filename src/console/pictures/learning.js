// How a boosted model's loss falls, round by round.

import { count, number, title } from "../lib/format.js";
import { card } from "../lib/layout.js";
import { colour, curve, plane, titled } from "./chart.js";

/** @import { Content, Plots, Point } from "../lib/types.js" */

/**
 * @param {string} label
 * @param {number[]} losses
 * @param {number} index of its colour
 * @returns {ReturnType<typeof curve>}
 */
function lossCurve(label, losses, index) {
  const points = losses.map((loss, round) => /** @type {Point} */ ([round + 1, loss]));
  // One round makes no line, so it is drawn as a dot.
  return { ...curve(label, points, colour(index)), pointRadius: losses.length === 1 ? 4 : 0 };
}

/**
 * @param {Plots} plots
 * @returns {Content}
 */
export function learningCurveCard({ learning_curve: losses }) {
  if (!losses) return null;
  const { loss, training, validation } = losses;
  const curves = [lossCurve("Training rows", training, 0)];
  if (validation) curves.push(lossCurve("Held-out rows", validation, 1));
  const picture = plane(
    "The loss after each round",
    curves,
    { x: { ...titled("Round"), min: 0, ticks: { precision: 0 } }, y: titled(title(loss)) },
    (line, round) =>
      `${curves[line].label}, round ${round + 1}: ${number((line ? validation : training)?.[round])}`,
  );
  const reading = validation
    ? "Once the held-out loss stops falling, more rounds do not help."
    : "The loss is on its own training rows, which flatters it.";
  return card(
    "Learning curve",
    `It was built in ${count(training.length, "round")}, each adding trees that correct the mistakes so far. The loss measures those mistakes. ${reading}`,
    picture,
  );
}
