// How near a regression's predictions come.

import { count } from "../lib/format.js";
import { card } from "../lib/layout.js";
import { colour, diagonal, dots, plane, titled } from "./chart.js";

/** @import { Content, Model, Plots } from "../lib/types.js" */

/**
 * @param {Model} model
 * @param {Plots} plots
 * @returns {Content}
 */
export function predictedAgainstActualCard({ target }, plots) {
  const points = plots.predicted_against_actual;
  if (!points) return null;
  const actual = points.map(([value]) => value);
  const ideal = diagonal("Perfect", Math.min(...actual), Math.max(...actual));
  const picture = plane(
    "Predicted against actual values",
    [dots("Rows", points, colour(0)), ideal],
    {
      x: { ...titled(`Actual ${target}`), ticks: { maxRotation: 0, autoSkipPadding: 12 } },
      y: titled("Predicted"),
    },
  );
  const kind = plots.scored_on === "validation" ? "held-out row" : "training row";
  const note = `${count(points.length, kind)}. Nearer the line is better.`;
  return card("Predicted against actual", note, picture);
}
